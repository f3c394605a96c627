package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/sandbox"
)

// review has the Verifier read a change that is green and has passed the guard. The Verifier can withhold a
// pass, and can never grant one that the checks and the guard did not.
func (j *job) review(ctx context.Context, t *trial, a *attempt, account string) error {
	if err := j.demandNewTests(ctx, a); err != nil || a.refusals != nil {
		return err
	}
	evidence, err := j.evidenceFor(ctx, a)
	if err != nil || a.refusals != nil {
		return err
	}
	diff, err := j.showDiff(ctx, a.change)
	if err != nil {
		return err
	}
	// Without the failure, the Verifier could not tell a fix from a special case for it.
	state := sections("The checks failed before this change, and pass now: "+j.checkList(), section("The failure before", checks.Gist(j.baseline.checks)))
	switch {
	case j.task.Unchecked():
		state = "This task has no checks, so your verdict decides."
	case j.baseline.green:
		state = "The checks passed before this change too, so they do not show that the goal is met: " + j.checkList()
	}
	verifier := j.team.Start(roles.Verifier, t.forTools(), fmt.Sprintf("Review iteration %d", j.iteration))
	reply, err := verifier.Turn(ctx, sections(section("Goal", j.task.GoalText()), section("Rules", j.rules()), state, diff))
	mustAgree := evidence != session.RedToGreen || reply.VerdictFailed
	if err == nil && reply.Verdict == nil && mustAgree {
		reply, err = verifier.Turn(ctx, "Call verdict now. Without it the change cannot pass.")
	}
	switch {
	case err != nil:
	case reply.Verdict != nil && !reply.Verdict.Met:
		j.refuse(a, session.Refused{By: byVerifier, Reason: reply.Verdict.Reason})
	case reply.Verdict == nil && mustAgree:
		j.refuse(a, session.Refused{By: byVerifier, Reason: "it did not confirm that the goal is met. " + reply.Text})
	default:
		a.passed = j.pass(a, evidence, account)
	}
	return err
}

// diagnose has the Verifier look, with its shell, into a failure that keeps coming back.
func (j *job) diagnose(ctx context.Context, a attempt) (diagnosis string, err error) {
	diff, err := j.showDiff(ctx, a.change)
	if err != nil {
		return "", err
	}
	site, err := j.open(ctx, sandbox.Access{}, a.change.Files)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, site.view.Close()) }()
	verifier := j.team.Start(roles.Verifier, site.forTools(), fmt.Sprintf("Diagnose iteration %d", j.iteration))
	reply, err := verifier.Turn(ctx, sections(j.briefing(a), diff, "This failure keeps coming back. Find its cause."))
	if reply.Verdict != nil {
		reply.Text = reply.Verdict.Reason
	}
	return section("The Verifier's diagnosis", reply.Text), err
}

func (j *job) diff(ctx context.Context, change *gitrepo.Change) (gitrepo.Diff, error) {
	if last := &j.diffed; last.base != change.Base || last.tree != change.Tree {
		diff, err := j.repo.Diff(ctx, change.Base, change.Tree)
		if err != nil {
			return diff, err
		}
		last.base, last.tree, last.Diff = change.Base, change.Tree, diff
	}
	return j.diffed.Diff, nil
}

func (j *job) showDiff(ctx context.Context, change *gitrepo.Change) (string, error) {
	const limit = 32 << 10
	if change.Empty() {
		return section("Diff", "None: nothing was changed."), nil
	}
	diff, err := j.diff(ctx, change)
	diff.Patch = withoutFiles(diff.Patch, slices.DeleteFunc(change.Paths(), func(path string) bool { return !j.config.Context.Ignore.Match(path) }))
	if err != nil || len(diff.Patch) <= limit {
		return section("Diff", plain.Text(string(diff.Patch))), err
	}
	log, err := j.logs.Save("diff", diff.Patch)
	shown := plain.Text(string(diff.Patch[:limit]))
	return section("Diff", fmt.Sprintf("%s\n[read path %q from line %d for the rest. It changes: %s]",
		shown, checks.LogPrefix+log, 1+strings.Count(shown, "\n"), plain.Clip(strings.Join(change.Paths(), ", "), 4000))), err
}

// withoutFiles leaves only the headers of a patch's sections on paths.
func withoutFiles(patch []byte, paths []string) (kept []byte) {
	if len(paths) == 0 {
		return patch
	}
	hidden := false
	for line := range bytes.Lines(patch) {
		if header, ok := strings.CutPrefix(string(line), "diff --git "); ok {
			// Git quotes some names, and those are left out unread.
			hidden = strings.Contains(header, `"`) || slices.ContainsFunc(paths, func(path string) bool {
				return strings.HasPrefix(header, "a/"+path+" ") || strings.HasSuffix(header, " b/"+path+"\n")
			})
			if kept = append(kept, line...); hidden {
				kept = append(kept, "[hidden by context.ignore]\n"...)
			}
		} else if !hidden {
			kept = append(kept, line...)
		}
	}
	return kept
}
