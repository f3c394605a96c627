package runner

import (
	"context"
	"errors"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/guard"
	"powermode/sandbox"
)

// attainable ends a task that no change could pass, before anything is spent on it.
func (j *job) attainable() error {
	required := j.task.RequireEvidence
	switch {
	case j.task.Unchecked() && required != session.Review:
		return session.Stopf(session.Blocked, "`requireEvidence: %s` needs checks, and the task has none", required)
	case j.baseline.green && required == session.RedToGreen:
		return session.Stopf(session.Blocked, "the checks already pass, so no change can turn them from red to green; add a failing test first, or set `requireEvidence: new_tests`")
	}
	if err := j.guard.Unexcusable(j.baseline.checks); err != nil {
		return &session.Stop{Reason: session.Blocked, Err: err}
	}
	return nil
}

// evidenceFor says what the pass of a green attempt would rest on. It refuses the attempt if that is less
// than the task requires, or if the existing tests pass only thanks to added test code.
func (j *job) evidenceFor(ctx context.Context, a *attempt) (session.Evidence, error) {
	if j.task.Unchecked() {
		return session.Review, nil
	}
	experiments, err := j.guard.Experiments(a.change, j.edited)
	if err != nil {
		return "", err
	}
	if experiments.WithoutTests != nil && (!experiments.OnlyTests || !j.baseline.green) {
		if err := j.refusePropped(ctx, a, experiments); err != nil {
			return "", err
		}
	}
	if !j.baseline.green || a.refusals != nil {
		return session.RedToGreen, nil
	}
	if experiments.TestsAlone != nil {
		results, err := j.experiment(ctx, "new-tests-alone", experiments.TestsAlone)
		if err != nil || experiments.NewTestsFail(j.baseline.checks, results, a.checks) {
			return session.NewTests, err
		}
	}
	if j.task.RequireEvidence != session.Review && !a.change.Empty() {
		j.refuse(a, session.Refused{By: byGuard, Rule: "requireEvidence", Reason: "the checks passed before this change too, and the task's `requireEvidence` asks for more: " +
			"add a test that the checks run, and that fails without the rest of the change"})
	}
	return session.Review, nil
}

// refusePropped runs the checks without the added test code. They must fail twice, as one failure may be a flake.
func (j *job) refusePropped(ctx context.Context, a *attempt, experiments *guard.Experiments) error {
	var ruling guard.Ruling
	for range 2 {
		results, err := j.experiment(ctx, "without-new-tests", experiments.WithoutTests)
		if err != nil {
			return err
		}
		if ruling = experiments.Propped(j.baseline.checks, results); ruling.Refusals == nil {
			break
		}
	}
	j.accept(a, ruling)
	return nil
}

// experiment runs the checks on a part of a change. Its results are logged, and are not the task's own.
func (j *job) experiment(ctx context.Context, label session.Stage, files []gitrepo.File) ([]session.Check, error) {
	site, err := j.open(ctx, sandbox.Access{}, files)
	if err != nil {
		return nil, err
	}
	t := &trial{site: site}
	_, err = t.run(ctx, label)
	return t.checks, errors.Join(err, site.view.Close())
}
