package prove

import (
	"context"
	"slices"
	"strings"

	"powermode/internal/session"
	"powermode/runner/guard"
)

// Attainable says why no change could pass, if none could, so that nothing is spent on one.
func (p *Prover) Attainable() error {
	switch task := p.guard.Task; {
	case task.Unchecked() && task.RequireEvidence != session.Review:
		return session.Stopf(session.Blocked, "`requireEvidence: %s` needs checks, and the task has none", task.RequireEvidence)
	case p.Baseline.Green && task.RequireEvidence == session.RedToGreen:
		return session.Stopf(session.Blocked, "the checks already pass, so no change can turn them from red to green; "+
			"add a failing test first, or set `requireEvidence: new_tests`")
	}
	if err := p.guard.Unexcusable(p.Baseline.Checks); err != nil {
		return &session.Stop{Reason: session.Blocked, Err: err}
	}
	return p.workspace.Repo.CheckWritable()
}

// weighEvidence says what the pass of a green change would rest on. It refuses the change if that is less than
// the task requires, or if the existing tests pass only thanks to added test code.
func (t *trial) weighEvidence(ctx context.Context) (session.Evidence, error) {
	task, baseline := t.guard.Task, t.Baseline
	if task.Unchecked() {
		return session.Review, nil
	}
	if err := t.demandNewTest(ctx); err != nil || t.Refusals != nil {
		return "", err
	}
	experiments, err := t.guard.Experiments(t.Change, t.candidate.Edited)
	if err != nil {
		return "", err
	}
	if experiments.WithoutTests != nil && (!experiments.OnlyTests || !baseline.Green) {
		if err := t.takeRuling(t.withoutNewTests(ctx, experiments)); err != nil || t.Refusals != nil {
			return "", err
		}
	}
	if !baseline.Green {
		return session.RedToGreen, nil
	}
	if experiments.TestsAlone != nil {
		results, err := t.experiment(ctx, "new-tests-alone", experiments.TestsAlone)
		t.failOnBase = experiments.FailingOnBase(baseline.Checks, results, t.Checks)
		if err != nil || t.failOnBase != nil {
			return session.NewTests, err
		}
	}
	if task.RequireEvidence != session.Review && !t.Change.Empty() {
		t.refuse("requireEvidence", "", "the checks passed before this change too, and the task's `requireEvidence` asks "+
			"for more: add a test that the checks run, and that fails without the rest of the change")
	}
	return session.Review, nil
}

// withoutNewTests runs the checks without the added test code. They must fail twice, as one failure may be a flake.
func (t *trial) withoutNewTests(ctx context.Context, experiments *guard.Experiments) (ruling guard.Ruling, err error) {
	for range 2 {
		results, err := t.experiment(ctx, "without-new-tests", experiments.WithoutTests)
		if err != nil {
			return guard.Ruling{}, err
		}
		ruling = experiments.Propped(t.Baseline.Checks, results)
		if ruling.Refusals == nil {
			break
		}
	}
	return ruling, nil
}

// demandNewTest holds a candidate to its MustAddTest.
func (t *trial) demandNewTest(ctx context.Context) error {
	if !t.candidate.MustAddTest || passesNewTest(t.Baseline.Checks, t.Checks) {
		return nil
	}
	seen, err := t.loadsChangedTest(ctx)
	if err == nil && !seen {
		t.refuse("new_tests", "", "no new test was seen to run and pass; add one where "+t.guard.Task.CheckList()+" will run it")
	}
	return err
}

func passesNewTest(before, after []session.Check) bool {
	known := map[string]bool{}
	for _, check := range before {
		for _, test := range check.Tests {
			known[test.ID()] = true
		}
	}
	return slices.ContainsFunc(after, func(check session.Check) bool {
		return slices.ContainsFunc(passedTests(check), func(test session.Test) bool { return !known[test.ID()] })
	})
}

// loadsChangedTest is for checks that name no tests, such as shell scripts. They run the changed test files
// if they fail once those are spoilt.
func (t *trial) loadsChangedTest(ctx context.Context) (seen bool, err error) {
	// Beside a test runner, any other check is taken for a linter, which fails on a spoilt file without running it.
	if slices.ContainsFunc(t.Checks, func(check session.Check) bool { return len(check.Runners)+len(check.Tests) > 0 }) {
		return false, nil
	}
	files, spoilt := slices.Clone(t.Change.Files), false
	for i, file := range files {
		name := strings.ToLower(file.Path)
		if !file.Deleted() && (strings.Contains(name, "test") || strings.Contains(name, "spec")) {
			files[i].Data, spoilt = []byte("exit 1\n)( this parses in no language\n"), true
		}
	}
	if !spoilt {
		return false, nil
	}
	results, err := t.experiment(ctx, "spoilt", files)
	return !session.Green(results), err
}
