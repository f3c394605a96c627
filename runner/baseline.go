package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/session"
	"powermode/sandbox"
)

// survey does all that comes before a change: `if`, setup, and the baseline checks. It returns an outcome
// if there is nothing to do. Otherwise j.baseline is set, and later views inherit its build caches.
func (j *job) survey(ctx context.Context) (*outcome, error) {
	if j.task.detected {
		j.journal.Notef("no `verify` was given, so these checks were detected: %s", strings.Join(j.task.Verify, "; "))
	}
	if holds, err := j.condition(ctx); err != nil || !holds {
		return &outcome{status: session.Unchanged, detail: "the task's `if` does not hold"}, err
	}
	if err := j.setUp(ctx); err != nil {
		return nil, err
	}
	baseline, err := j.try(ctx, session.Baseline, j.unchanged())
	if err != nil {
		return nil, err
	}
	j.baseline = baseline
	if baseline.green && j.task.When == config.Failing {
		return &outcome{status: session.Unchanged, detail: "the checks already pass"}, baseline.view.Close()
	}
	return nil, baseline.keep(ctx, func(string) bool { return true })
}

func (j *job) condition(ctx context.Context) (bool, error) {
	if j.task.If == "" {
		return true, nil
	}
	site, err := j.open(ctx, sandbox.Access{}, nil)
	if err != nil {
		return false, err
	}
	check, err := checks.Run(ctx, site, j.logs, "if", j.task.If)
	return check.Green(), errors.Join(err, site.view.Close())
}

func (j *job) setUp(ctx context.Context) error {
	if len(j.task.Setup) == 0 {
		return nil
	}
	site, err := j.open(ctx, sandbox.Access{Network: true}, nil)
	if err != nil {
		return err
	}
	for _, command := range j.task.Setup {
		check, err := checks.Run(ctx, site, j.logs, "setup", command)
		if err == nil && !check.Green() {
			err = session.Stopf(session.Environment, "setup failed: %s\n%s", command, check.Excerpt)
		}
		if err != nil {
			return errors.Join(err, site.view.Close())
		}
	}
	// New files stay, since they may be dependencies that nobody ignored. They are in no diff.
	return site.keep(ctx, j.tracked)
}

// keep closes the site and makes its state the base of later views, less its changes to the paths to undo.
// Ignored files always stay.
func (s *site) keep(ctx context.Context, undo func(path string) bool) error {
	change, err := s.snapshot(ctx)
	if err == nil {
		err = s.restore(ctx, change.Base, slices.DeleteFunc(change.Paths(), func(path string) bool { return !undo(path) }))
	}
	if err != nil {
		return errors.Join(err, s.view.Close())
	}
	return s.view.Keep()
}

func (s *site) Tracked() []string { return s.job.start.Tracked }
