package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/sandbox"
)

// demandNewTests refuses a Tester's green attempt unless the checks were seen to run a test that it added.
func (j *job) demandNewTests(ctx context.Context, a *attempt) error {
	if j.seat().Name != roles.Tester.Name || j.task.Goal == "" || passesNewTest(j.baseline.checks, a.checks) {
		return nil
	}
	seen, err := j.loadsChangedTest(ctx, a)
	if err == nil && !seen {
		j.refuse(a, session.Refused{By: byGuard, Rule: "new_tests", Reason: "no new test was seen to run and pass; add one where " + j.checkList() + " will run it"})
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
		return slices.ContainsFunc(check.Tests, func(test session.Test) bool { return test.Outcome == session.TestPassed && !known[test.ID()] })
	})
}

// loadsChangedTest is for checks that name no tests, such as shell scripts. They run the changed test files
// if they fail once those are spoilt.
func (j *job) loadsChangedTest(ctx context.Context, a *attempt) (seen bool, err error) {
	// Beside a test runner, any other check is taken for a linter, which fails on a spoilt file without running it.
	if slices.ContainsFunc(a.checks, func(check session.Check) bool { return len(check.Runners)+len(check.Tests) > 0 }) {
		return false, nil
	}
	files, spoilt := slices.Clone(a.change.Files), false
	for i, file := range files {
		if name := strings.ToLower(file.Path); !file.Deleted() && (strings.Contains(name, "test") || strings.Contains(name, "spec")) {
			files[i].Data, spoilt = []byte("exit 1\n)( this parses in no language\n"), true
		}
	}
	if !spoilt {
		return false, nil
	}
	site, err := j.open(ctx, sandbox.Access{}, files)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, site.view.Close()) }()
	for _, check := range a.checks {
		if check, err = checks.Run(ctx, site, j.logs, "spoilt", check.Command); err != nil || !check.Green() {
			return err == nil, err
		}
	}
	return false, nil
}
