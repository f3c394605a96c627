package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/sandbox"
)

// trial is one run of the checks, in a view of its own that holds the state after setup plus a change,
// and nothing else. Its owner closes the view.
type trial struct {
	*site
	checks []session.Check
	green  bool
}

// try runs the checks on a change. If they pass while the user was editing the checkout, whose files
// show through, they run again with those edits undone.
func (j *job) try(ctx context.Context, stage session.Stage, change *gitrepo.Change) (*trial, error) {
	if _, err := j.refetch(ctx, change); err != nil {
		return nil, err
	}
	files, err := j.repo.AsCommitted(ctx, change)
	if err != nil {
		return nil, err
	}
	const mostTries = 4
	for range mostTries {
		site, err := j.open(ctx, sandbox.Access{}, files)
		if err != nil {
			return nil, err
		}
		t := &trial{site: site}
		drifted, err := t.run(ctx, stage)
		if err == nil && !drifted {
			j.journal.Record("", session.Checked{Iteration: j.iteration, Stage: stage, Tree: change.Tree.String(), Green: t.green, Checks: t.checks})
			return t, nil
		}
		if err := errors.Join(err, site.view.Close()); err != nil {
			return nil, err
		}
	}
	return nil, session.Stopf(session.Environment, "the checkout keeps changing while the checks run; leave it alone, or run on a clone")
}

func (t *trial) run(ctx context.Context, stage session.Stage) (drifted bool, err error) {
	j := t.job
	t.checks = []session.Check{}
	if j.task.Unchecked() {
		t.green = true
		return false, nil
	}
	for _, command := range j.task.Verify {
		check, err := checks.Run(ctx, t.site, j.logs, string(stage), command)
		if err != nil {
			return false, err
		}
		t.checks = append(t.checks, check)
	}
	before := t.checks
	if j.baseline != nil {
		before = j.baseline.checks
	}
	if t.green = j.guard.Green(before, t.checks); !t.green {
		return false, nil
	}
	return j.pinDrift(ctx)
}

// pinDrift makes later views undo the user's edits, and reports whether it found any new ones.
func (j *job) pinDrift(ctx context.Context) (bool, error) {
	drifted, err := j.repo.Drift(ctx, j.start)
	known := map[string]bool{}
	for _, pin := range j.pins {
		known[pin.Path] = true
	}
	out := j.repo.Relative(j.Out) + "/"
	drifted = slices.DeleteFunc(drifted, func(path string) bool { return known[path] || strings.HasPrefix(path, out) })
	if err != nil || len(drifted) == 0 {
		return false, err
	}
	j.journal.Notef("the checkout changed during the run, so the checks run again without that: %s", plain.Clip(strings.Join(drifted, ", "), 300))
	pins, err := j.repo.Files(ctx, j.start.Tree, drifted)
	j.pins = append(j.pins, pins...)
	return true, err
}

// unchanged is the change that changes nothing.
func (j *job) unchanged() *gitrepo.Change {
	return &gitrepo.Change{Base: j.start.Tree, Tree: j.start.Tree}
}
