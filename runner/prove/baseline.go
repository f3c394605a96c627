package prove

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/runner/guard"
	"powermode/runner/workspace"
)

// Open makes a task's workspace, in which only what the guard allows may change.
func Open(
	c *workspace.Checkout, task config.Task, landing workspace.Landing, journal *session.Journal,
) (*workspace.Workspace, error) {
	return c.Open(task, landing, journal, new(guardOf(c, task)).Writable)
}

func guardOf(c *workspace.Checkout, task config.Task) guard.Guard {
	return guard.Guard{Task: task, Dir: c.Repo.Prefix, TaskFiles: c.TaskFiles, Source: c.Repo, Start: c.Start}
}

// Applies reports whether the task's `if` holds. One that cannot run is an error, not an answer.
func Applies(ctx context.Context, ws *workspace.Workspace) (holds bool, err error) {
	if ws.Task.If == "" {
		return true, nil
	}
	err = ws.With(ctx, nil, func(view *workspace.View) error {
		// Without pipefail, a `grep -q` that has found its line does not fail the command before it.
		check, err := checks.Exec(ctx, view, ws.Logs, "if", `[ -z "$BASH" ] || set +o pipefail; `+ws.Task.If, nil)
		check.Command, holds = ws.Task.If, check.Green()
		if err != nil || holds {
			return err
		}
		return whyNoAnswer(check, surroundings(ws, view))
	})
	return holds, err
}

// whyNoAnswer is nil if a failing `if` means no.
func whyNoAnswer(check session.Check, around checks.Surroundings) error {
	const no, notFound = 1, 127
	if strings.Contains(check.Excerpt, ": command not found") { // in any stage of a pipe
		check.ExitCode = notFound
	}
	switch advice := checks.Triage(check, around); {
	case advice != "":
		return session.Stopf(session.Environment, "the task's `if` %s", advice)
	case check.TimedOut:
		return session.Stopf(session.Environment, "the task's `if` timed out")
	case check.ExitCode != no:
		return session.Stopf(session.Environment, "the task's `if` exited %d, and only 0 and 1 are answers: %s",
			check.ExitCode, plain.Line(check.Excerpt, 600))
	}
	return nil
}

// New runs setup and the baseline checks, whose caches later views inherit. With no `setup`, dependencies
// are fetched only once they prove to be missing, so a warm cache costs nothing. detected means that nobody named
// the checks.
func New(ctx context.Context, ws *workspace.Workspace, detected bool) (*Prover, error) {
	if err := ws.SetUp(ctx); err != nil {
		return nil, err
	}
	b := baseline{Prover: &Prover{workspace: ws, guard: guardOf(ws.Checkout, ws.Task), detected: detected}}
	if ws.Task.Setup == nil {
		b.missing = ws.Project().Absent()
	}
	for {
		if err := b.take(ctx); err != nil {
			return nil, err
		}
		if len(b.missing) == 0 {
			return b.Prover, nil
		}
	}
}

// baseline is a prover in the making.
type baseline struct {
	*Prover
	missing, fetched []toolchain.Fetch
	// fetchFailure describes the first fetch that failed.
	fetchFailure string
}

// take fetches what is missing and runs the checks. Unless more proves to be missing, that is the baseline.
func (b *baseline) take(ctx context.Context) error {
	ws := b.workspace
	failure, err := ws.Fetch(ctx, b.missing, b.fetched == nil)
	if err != nil {
		return err
	}
	b.fetched, b.fetchFailure = append(b.fetched, b.missing...), cmp.Or(b.fetchFailure, failure)
	start, rerunApart := ws.Start.Unchanged(), false
	offer := lending{offered: ws.Lendable()}
	err = b.runChecks(ctx, start, session.Baseline, offer, func(clone *workspace.Clone, run checkRun) (err error) {
		confirmed, err := b.record(ctx, clone, run)
		switch {
		case err != nil, len(b.missing) > 0, b.AlreadyGreen:
			return err
		case run.green:
			return ws.KeepCaches(clone)
		}
		if advice := triage(ws, clone.View, run.checks); advice != "" {
			return session.Stopf(session.Environment, "%s", plain.Paragraphs(b.fetchFailure, advice))
		}
		// A rerun needs a view of its own if the checks changed files, as a hook that repairs them does.
		rerunApart = !confirmed && (!run.rewrite.Empty() || clone.HasNewFiles(ctx))
		if !confirmed && !rerunApart {
			err = b.ruleOutFlakes(ctx, clone.View)
		}
		return errors.Join(err, ws.KeepCaches(clone))
	})
	if err != nil || !rerunApart {
		return err
	}
	return ws.WithClone(ctx, start, b.lending.lent, func(clone *workspace.Clone) error { return b.ruleOutFlakes(ctx, clone.View) })
}

// record makes a run the baseline. It reports whether the checks have failed in the same way twice.
func (b *baseline) record(ctx context.Context, clone *workspace.Clone, run checkRun) (confirmed bool, err error) {
	ws := b.workspace
	t := b.newTrial(Candidate{Change: ws.Start.Unchanged(), Stage: session.Baseline})
	t.recordRun(run)
	b.Baseline, b.baseRewrite = t.Result, run.rewrite
	b.lending, confirmed = run.lending.fromBaseline(run)
	writable := slices.DeleteFunc(run.rewrite.Paths(), func(name string) bool { return ws.Writable(name) != nil })
	b.baseRepair, err = b.rewritten(ctx, clone, t.Change, writable)
	if err != nil {
		return false, err
	}
	b.missing, b.AlreadyGreen = b.stillMissing(), run.green && !b.Repairs() && ws.Task.When == config.Failing
	return confirmed, nil
}

// stillMissing returns the fetches, not yet done, that may mend the baseline.
func (b *baseline) stillMissing() []toolchain.Fetch {
	ws := b.workspace
	if b.Baseline.Green || ws.Task.Setup != nil {
		return nil
	}
	var output strings.Builder
	for _, check := range b.Baseline.Checks {
		output.WriteString(check.Excerpt + "\n")
	}
	return slices.DeleteFunc(ws.Project().Missing(output.String()), func(fetch toolchain.Fetch) bool {
		return slices.Contains(b.fetched, fetch) || !ws.MayFetch(fetch)
	})
}

// ruleOutFlakes runs the baseline's failures again. What passes now is flaky, and counts as having passed, so
// that no change gets the credit for it.
func (b *baseline) ruleOutFlakes(ctx context.Context, view *workspace.View) error {
	ws, results := b.workspace, slices.Clone(b.Baseline.Checks)
	var flaky []string
	prepared := 0
	for i, check := range results {
		if check.Green() || check.TimedOut {
			continue
		}
		// A check may need what an earlier one built, or may fail because of it.
		for _, earlier := range results[prepared:i] {
			if _, err := checks.Exec(ctx, view, ws.Logs, "rerun", earlier.Command, nil); err != nil {
				return err
			}
		}
		again, names, err := checks.Rerun(ctx, view, ws.Logs, check)
		if err != nil {
			return err
		}
		results[i], flaky, prepared = again, append(flaky, names...), i+1
	}
	if len(flaky) == 0 {
		return nil
	}
	names := plain.Line(strings.Join(flaky, ", "), 600)
	b.Baseline.Checks, b.Baseline.Green = results, b.guard.Green(results, results)
	if b.Baseline.Green && ws.Task.Goal == "" {
		return session.Stopf(session.Flaky, "what failed passed on a rerun, with no change: %s", names)
	}
	ws.Journal.Notef("flaky, so not counted as failing: %s", names)
	return nil
}
