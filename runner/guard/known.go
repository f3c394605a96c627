package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/internal/lazy"
	"powermode/internal/session"
	"powermode/runner/guard/recipe"
)

// Green reports whether checks count as passing, given the task's known failures.
func (g *Guard) Green(baseline, checks []session.Check) bool {
	return !slices.ContainsFunc(checks, func(check session.Check) bool {
		return !check.Green() && (!g.failsAsKnown(baseline, check) || g.obscured(check) != nil)
	})
}

// failsAsKnown reports whether a check ran to its end, and has failing tests, all of which may fail.
func (g *Guard) failsAsKnown(baseline []session.Check, check session.Check) bool {
	// These are what the runners, and make, exit with when tests fail. Any other code is a crash or a usage error.
	ordinary := check.ExitCode <= 1 || check.ExitCode == 2 && g.trace(check.Command).Makes() || check.ExitCode == 101 && slices.Contains(check.Runners, "cargo")
	return len(g.Task.KnownFailures) > 0 && !check.TimedOut && check.ExitCode >= 0 && ordinary && len(failures(check)) > 0 && len(g.unknownFailures(baseline, check)) == 0
}

func failures(checks ...session.Check) (failed []session.Test) {
	for _, check := range checks {
		for _, test := range check.Tests {
			if test.Outcome == session.TestFailed {
				failed = append(failed, test)
			}
		}
	}
	return failed
}

// unknownFailures lists the failures of a check that knownFailures does not excuse.
func (g *Guard) unknownFailures(baseline []session.Check, check session.Check) []session.Test {
	failedBefore, hasFailedCase := map[string]bool{}, map[string]bool{}
	if slices.Contains(g.Task.KnownFailures, config.BaselineFailures) {
		for _, test := range failures(baseline...) {
			failedBefore[test.ID()] = true
		}
	}
	failed := failures(check)
	for _, test := range failed {
		for id := test.ID(); strings.LastIndex(id, "/") > len(test.Suite); {
			id = id[:strings.LastIndex(id, "/")]
			hasFailedCase[id] = test.Suite != "" && slices.Contains(check.Runners, "go")
		}
	}
	patterns := slices.DeleteFunc(slices.Clone(g.Task.KnownFailures), func(pattern string) bool { return pattern == config.BaselineFailures })
	return slices.DeleteFunc(failed, func(test session.Test) bool {
		// A Go test fails with its subtests, which answer for it.
		return !broken(test) && (failedBefore[test.ID()] || isNamed(patterns, test) || hasFailedCase[test.ID()] && test.Message == "")
	})
}

// obscured says why a failing test in a check could hide another failure, so that knownFailures cannot apply.
func (g *Guard) obscured(check session.Check) error {
	if check.ExitCode == 0 {
		return nil
	}
	r := g.trace(check.Command)
	steps := slices.DeleteFunc(r.Steps, func(step recipe.Step) bool { return slices.Contains([]string{"tee", "cat", "echo", "printf"}, step[0]) })
	if r.Tangled || len(steps) == 0 || slices.IndexFunc(steps, recipe.Step.RunsTests) != len(steps)-1 {
		return fmt.Errorf("`%s` does not end with its only test runner, so a known failure could hide another; make each part a `verify` command of its own", check.Command)
	}
	runner := steps[len(steps)-1]
	if at := slices.IndexFunc(runner, hidesOthers().MatchString); at >= 0 {
		return fmt.Errorf("with %s, a known failure in `%s` could hide another; drop that flag", runner[at], check.Command)
	}
	switch {
	case runner[0] == "cargo" && !slices.Contains(runner, "--no-fail-fast"):
		return fmt.Errorf("`%s` stops at the first test target that fails, so a known failure could hide another; add --no-fail-fast", check.Command)
	case strings.HasPrefix(runner[0], "mvn") && (!slices.Contains(runner, "test") || g.hasModules()):
		return fmt.Errorf("`%s` stops where a test fails, so a known failure could hide another; add -Dmaven.test.failure.ignore", check.Command)
	}
	return nil
}

var hidesOthers = lazy.Regexp(`^(-[vqs]*x[vqs]*|--exitfirst|--maxfail.*|--?failfast|--bail.*|--cov-fail-under.*|--check-coverage)$`)

// Unexcusable says why knownFailures cannot apply to checks that fail only by them.
func (g *Guard) Unexcusable(checks []session.Check) error {
	for _, check := range checks {
		if g.failsAsKnown(checks, check) {
			if err := g.obscured(check); err != nil {
				return fmt.Errorf("knownFailures cannot apply: %w", err)
			}
		}
	}
	return nil
}

func (g *Guard) hasModules() bool {
	return slices.ContainsFunc(g.Start.Tracked, func(name string) bool { return strings.HasSuffix(g.local(name), "/pom.xml") && path.Dir(name) != g.Dir })
}

// trace follows a command in the base, where all that defines it is as in any change that stands.
func (g *Guard) trace(command string) *recipe.Recipe {
	read := func(name string) ([]byte, bool) {
		data, err := g.Source.Blob(g.Start.Tree, name)
		return data, err == nil
	}
	return recipe.Trace(recipe.Tree{Read: read, Files: g.Start.Tracked}, g.Dir, command)
}
