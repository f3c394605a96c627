package attempt

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/prove"
)

func section(heading, text string) string {
	text = strings.TrimRight(text, " \n")
	if text == "" {
		return ""
	}
	return "## " + heading + "\n" + text
}

// briefing tells a new session the goal, the task's rules, and where things stand.
func (s *solver) briefing(now prove.Result) string {
	state := section("Failing checks", s.digest(now.Checks))
	switch {
	case s.Task.Unchecked():
		state = ""
	case now.Green:
		state = section("Checks", "These pass now, and must still pass: "+s.Task.CheckList())
	}
	return plain.Paragraphs(section("Goal", s.Task.GoalText()), section("Rules", rules(s.Prover)), state)
}

func (a *Attempt) digest(now []session.Check, earlier ...[]session.Check) string {
	return checks.Digest(now, earlier, a.draft.Root(), a.draft.Dir(), a.config.Context.Ignore.Match, a.Private)
}

func rules(prover *prove.Prover) string {
	var rules strings.Builder
	rule := func(count int, format string, value any) {
		if count > 0 {
			fmt.Fprintf(&rules, "- "+format+"\n", value)
		}
	}
	guard := prover.Guard()
	t := guard.Task
	rule(len(t.Scope), "Only these paths may change: %q", t.Scope)
	rule(len(t.Protect), "These paths may not change: %q", t.Protect)
	rule(len(t.AllowTestEdits.Globs), "For this task, existing tests may be rewritten in: %q", t.AllowTestEdits.Globs)
	rule(len(t.RemoveTests), "For this task, these tests may be removed or renamed: %q", t.RemoveTests)
	rule(len(t.KnownFailures), "These tests may go on failing: %q", t.KnownFailures)
	rule(len(t.Fix), "These commands run after each of your turns: %q", t.Fix)
	if guard.AsksForRename() {
		rules.WriteString("- Existing tests may follow the rename that the goal asks for, but keep their own names.\n")
	}
	if t.RequireEvidence != session.Review && prover.Baseline.Green {
		rules.WriteString("- Add a test that fails without the change and passes with it.\n")
	}
	return rules.String()
}

// rewritten tells the Editor that the files which were judged are not quite its own.
func rewritten(now prove.Result) string {
	return section("The checks rewrite these files, and were run again on the result", plain.List(slices.Sorted(slices.Values(now.Rewritten)), 2000))
}

// feedback tells the Editor why its change did not pass.
func (s *solver) feedback(now, before prove.Result) string {
	const mostRefusals = 20
	if now.Refusals == nil {
		return section("The checks fail", s.digest(now.Checks, s.Prover.Baseline.Checks, before.Checks))
	}
	var reasons strings.Builder
	for _, refusal := range now.Refusals[:min(len(now.Refusals), mostRefusals)] {
		reasons.WriteString("- " + plain.Clip(refusal.Reason, 4000) + "\n")
	}
	if more := len(now.Refusals) - mostRefusals; more > 0 {
		fmt.Fprintf(&reasons, "- and %d more like these\n", more)
	}
	return section("The "+now.Refusals[0].By+" refused the change, which is still in the workspace", reasons.String())
}

func (a *Attempt) showDiff(ctx context.Context, change *gitrepo.Change) (string, error) {
	const limit = 32 << 10
	if change.Empty() {
		return section("Diff", "None: nothing was changed."), nil
	}
	diff, err := a.Repo.Diff(ctx, change)
	hidden := slices.DeleteFunc(change.Paths(), func(path string) bool { return !a.config.Context.Ignore.Match(path) })
	patch := withoutFiles(diff.Patch, hidden)
	if err != nil || len(patch) <= limit {
		return section("Diff", plain.Text(string(patch))), err
	}
	log, err := a.Logs.Save("diff", patch)
	shown := plain.Text(string(patch[:limit]))
	return section("Diff", fmt.Sprintf("%s\n[read path %q from line %d for the rest. It changes: %s]",
		shown, checks.LogPrefix+log, 1+strings.Count(shown, "\n"), plain.List(change.Paths(), 4000))), err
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
			kept = append(kept, line...)
			if hidden {
				kept = append(kept, "[hidden by context.ignore]\n"...)
			}
		} else if !hidden {
			kept = append(kept, line...)
		}
	}
	return kept
}
