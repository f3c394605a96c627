package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/internal/toolchain/outline"
	"powermode/runner/guard/recipe"
)

// Experiments splits a change that touches test code into its tests and the rest, so that each can be run
// without the other. Reading cannot show what added test code does to the tests around it; running can.
type Experiments struct {
	// WithoutTests is the change with its test code as it was. TestsAlone is the base with only that code,
	// its data and its dependencies. Each is nil if there is nothing to learn from it.
	WithoutTests, TestsAlone []gitrepo.File
	// OnlyTests means that the change has nothing but test code, so WithoutTests is the base.
	OnlyTests bool

	review *review
	// undone lists the files that WithoutTests puts back. partial means that the task let tests be rewritten or
	// removed, so that the old and the new test code may not fit together.
	undone  []string
	partial bool
}

// Experiments plans the experiments on a change that Review accepts.
func (g *Guard) Experiments(change *gitrepo.Change, edited map[string]gitrepo.Hash) (*Experiments, error) {
	r := g.review(change, edited)
	e := &Experiments{review: r}
	without, alone := []gitrepo.File{}, []gitrepo.File{}
	adds, hasCode := false, false
	for _, file := range change.Files {
		at := slices.IndexFunc(r.tests, func(tests testFile) bool { return tests.Path == file.Path })
		if at < 0 {
			without = append(without, file)
			if r.roleOf(file.Path) == fixture || toolchain.Known().Tests.Dependencies.Match(file.Path) {
				alone = append(alone, file)
			} else {
				hasCode = true
			}
			continue
		}
		tests := r.tests[at]
		adds = adds || slices.ContainsFunc(tests.differences, func(d outline.Difference) bool { return d.Effect == outline.Added || d.Effect == outline.Extended })
		hasCode = hasCode || tests.inline
		without, alone = append(without, e.undo(tests)), append(alone, e.isolate(tests))
	}
	e.OnlyTests = !hasCode && len(e.undone) == len(change.Files)
	if len(e.undone) > 0 {
		e.WithoutTests = without
	}
	if adds && hasCode {
		e.TestsAlone = alone
	}
	return e, r.err
}

// undo returns a file with its test code as it was, unless the change had the right, or the need, to replace that.
func (e *Experiments) undo(tests testFile) gitrepo.File {
	r, file := e.review, tests.File
	rewritable := r.matches(r.Task.AllowTestEdits.Globs, file.Path)
	e.partial = e.partial || rewritable || len(tests.excused) > 0
	if rewritable || tests.onlyTidied() || len(tests.excused) == len(tests.differences) && len(tests.excused) > 0 {
		return file
	}
	e.undone = append(e.undone, file.Path)
	_, existed := r.before.Read(file.Path)
	switch {
	case tests.inline:
		file.Data = testsOf(file.Path).Graft(file.Data, tests.before)
	case existed:
		file.Mode, file.Data = cmp.Or(file.Mode, filemode.Regular), tests.before
	case !testsOf(file.Path).PerFolder && e.named(file.Path): // a runner would stop at a missing file
		file.Data = nil
	default:
		file.Mode, file.Data = filemode.Empty, nil
	}
	return file
}

// named reports whether a command of the checks names a file.
func (e *Experiments) named(name string) bool {
	r := e.review
	return slices.ContainsFunc(recipe.Trace(r.after, r.Dir, r.Task.Verify...).Steps, func(step recipe.Step) bool {
		return slices.ContainsFunc(step, func(word string) bool { return path.Base(word) == path.Base(name) })
	})
}

// isolate returns a file with no change but to its test code.
func (e *Experiments) isolate(tests testFile) gitrepo.File {
	file := tests.File
	if tests.inline && !file.Deleted() {
		before, _ := e.review.before.Read(file.Path)
		file.Data = testsOf(file.Path).Graft(before, file.Data)
	}
	return file
}

// Propped refuses a change whose existing tests fail in the checks of WithoutTests: they pass only because
// of what was added to the test code.
func (e *Experiments) Propped(baseline, without []session.Check) Ruling {
	r := e.review
	rewritten := slices.Concat(r.excusedTests(allowTestEdits), r.excusedTests(removeTests), r.Task.RemoveTests)
	var ruling Ruling
	for i, check := range without {
		var failing []string
		for _, test := range r.unknownFailures(baseline, check) {
			if slices.Contains(e.undone, test.Suite) && !r.Start.Tracks(test.Suite) {
				continue // it was only emptied
			}
			// Where they may not fit, only the tests that were to stay as they are can speak.
			if !e.partial || !broken(test) && reports(baseline[i], test) && !isNamed(rewritten, test) {
				failing = append(failing, test.ID())
			}
		}
		if !check.Green() && !e.partial && e.judgedByExit(check) {
			failing = append(failing, "`"+check.Command+"`")
		}
		if len(failing) > 0 {
			ruling.refuse(rulePropped, e.undone[0], "without what was added to %s, these fail: %s. Added tests may not change how existing ones fare; "+
				"take out what does, and fix the code under test (or the task's `allowTestEdits` must cover those files)", list(e.undone), list(failing))
		}
	}
	return ruling
}

func reports(check session.Check, test session.Test) bool {
	return slices.ContainsFunc(check.Tests, func(other session.Test) bool { return identity(other) == identity(test) })
}

// judgedByExit reports whether a check runs the base's tests, yet says no more of them than its exit code.
func (e *Experiments) judgedByExit(check session.Check) bool {
	r := e.review
	if len(check.Tests) == 0 && unbuilt(check) {
		return true
	}
	namesNewFile := slices.ContainsFunc(e.undone, func(name string) bool {
		return !r.Start.Tracks(name) && strings.Contains(check.Command, stem(name))
	})
	hadTests := slices.ContainsFunc(e.undone, func(name string) bool { return r.tested(path.Ext(name)) })
	return hadTests && !namesNewFile && e.runsUnseen(check)
}

func (e *Experiments) runsUnseen(check session.Check) bool {
	if len(check.Runners) > 0 {
		return false
	}
	traced := recipe.Trace(e.review.after, e.review.Dir, check.Command)
	for script := range traced.Leaves {
		if e.review.roleOf(script).isTest() || recipe.IsTooling(script) && !strings.Contains(script, "lint") {
			return true
		}
	}
	return slices.ContainsFunc(traced.Steps, recipe.Step.RunsTests) && !strings.Contains(check.Command, "fail-under")
}

// FailingOnBase names the tests that fail in the checks of TestsAlone and pass now, or a check that names none.
// One that does not build there fails there.
func (e *Experiments) FailingOnBase(baseline, alone, now []session.Check) (names []string) {
	for i, check := range alone {
		if !check.Green() && !check.TimedOut && e.runsUnseen(check) {
			names = append(names, "`"+check.Command+"`")
			continue
		}
		outcomes, wasRun := map[string]session.TestOutcome{}, map[string]session.TestOutcome{}
		for _, test := range check.Tests {
			outcomes[identity(test)] = test.Outcome
		}
		for _, test := range baseline[i].Tests {
			wasRun[identity(test)] = test.Outcome
		}
		didNotBuild := unbuilt(check)
		for _, test := range now[i].Tests {
			before, there := wasRun[identity(test)], outcomes[identity(test)]
			failedThere := there == session.TestFailed && before != session.TestFailed || didNotBuild && there == "" && before == ""
			if test.Outcome == session.TestPassed && failedThere {
				names = append(names, test.ID())
			}
		}
	}
	return names
}
