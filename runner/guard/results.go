package guard

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/lazy"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/runner/guard/recipe"
)

// broken reports whether a result stands for tests that did not build, load or finish.
func broken(test session.Test) bool { return test.Name == checks.WholeSuite }

// unbuilt reports whether a check has tests that did not build or load.
func unbuilt(check session.Check) bool {
	return slices.ContainsFunc(check.Tests, broken) || !check.Green() && len(check.Tests) == 0 && buildsSilently(check)
}

func buildsSilently(check session.Check) bool {
	return toolchain.AnyRunner(check, func(r toolchain.Runner) bool { return r.SilentBuild })
}

// Compare judges a change by its green checks, against the baseline's.
func (g *Guard) Compare(change *gitrepo.Change, baseline, results []session.Check) (Ruling, error) {
	c := comparison{Guard: g, change: change}
	for _, test := range failures(results...) {
		c.relax(knownFailures, test.ID())
	}
	if change.Empty() {
		return c.Ruling, nil
	}
	if len(g.Task.RemoveTests) > 0 || slices.ContainsFunc(baseline, unbuilt) {
		r := g.review(change, Everything(change))
		if r.err != nil {
			return Ruling{}, r.err
		}
		c.removed, c.moved = r.excusedTests(removeTests), r.moved
	}
	for i, check := range results[:min(len(results), len(baseline))] {
		refusals := len(c.Refusals)
		c.keptRunning(baseline[i], check)
		c.nowRunning(baseline[i], check)
		if len(c.Refusals) == refusals && len(check.Runners) > 0 && ran(check) == 0 && (ran(results...) == 0 || !baseline[i].Green()) {
			c.refuse(ruleNoTests, "", "`%s` ran no test, so it proves nothing; make the existing tests run, or add one (for a project without tests, `verify` should be a build or a linter)", check.Command)
		}
	}
	return c.Ruling, nil
}

// Everything is the argument of Review that holds a change's author to account for all of it.
func Everything(change *gitrepo.Change) map[string]gitrepo.Hash {
	edited := map[string]gitrepo.Hash{}
	for _, file := range change.Files {
		edited[file.Path] = change.Base
	}
	return edited
}

type comparison struct {
	*Guard
	Ruling
	change *gitrepo.Change
	// removed names the tests whose definitions removeTests let go.
	removed []string
	moved   []string
}

// excusedTests lists the tests that a setting excused, without their files.
func (r *Ruling) excusedTests(setting string) (names []string) {
	for _, relaxation := range r.Relaxed {
		if _, name, ok := strings.Cut(relaxation.Test, "::"); ok && relaxation.Setting == setting {
			names = append(names, name)
		}
	}
	return names
}

func runs(test session.Test) bool { return test.Outcome != session.TestSkipped && !broken(test) }

func ran(results ...session.Check) (count int) {
	for _, check := range results {
		for _, test := range check.Tests {
			if runs(test) {
				count++
			}
		}
	}
	return count
}

// repetition matches the number that tells tests of one name apart.
var repetition = lazy.Regexp(` #\d+$`)

// identity is a test's ID less what any edit can move.
func identity(test session.Test) string {
	if !strings.Contains(test.Name, " #") {
		return test.ID()
	}
	return repetition().ReplaceAllString(test.ID(), "")
}

// unnumbered returns identity, less the positions by which a runner names the cases in a changed file.
func (c *comparison) unnumbered() func(session.Test) string {
	byFile := map[string]func(string) string{}
	for _, file := range c.change.Files {
		if unnumber := testsOf(file.Path).Unnumber; unnumber != nil {
			byFile[file.Path] = unnumber(file.Data)
		}
	}
	return func(test session.Test) string {
		if unnumber := byFile[test.Suite]; unnumber != nil {
			test.Name = unnumber(test.Name)
		}
		return identity(test)
	}
}

// family is the test that a subtest or a parametrised case belongs to. Where any title may be computed,
// it is the file, if that is unchanged.
func (c *comparison) family(test session.Test) string {
	_, changed := slices.BinarySearchFunc(c.change.Files, test.Suite, func(file gitrepo.File, name string) int { return strings.Compare(file.Path, name) })
	if !changed && c.Start.Tracks(test.Suite) && !testsOf(test.Suite).FixedNames {
		return test.Suite
	}
	if end := strings.IndexAny(test.Name, "/["); end > 0 && !strings.Contains(test.Name[:end], " ") {
		test.Name = test.Name[:end]
	}
	return identity(test)
}

// keptRunning refuses each test that ran before, and no longer does. A case that passed may take another name,
// as cases are often named after values, so long as its test has no fewer of them.
func (c *comparison) keptRunning(before, now session.Check) {
	identity := c.unnumbered()
	running, skipped, spare := map[string]int{}, map[string]bool{}, map[string]int{}
	for _, test := range now.Tests {
		skipped[identity(test)] = skipped[identity(test)] || !runs(test)
		if runs(test) {
			running[identity(test)]++
			spare[c.family(test)]++
		}
	}
	var missing []session.Test
	for _, test := range before.Tests {
		if runs(test) && running[identity(test)] == 0 {
			missing = append(missing, test)
		} else if runs(test) {
			running[identity(test)]--
			spare[c.family(test)]--
		}
	}
	lost := map[string][]string{}
	for _, test := range missing {
		switch {
		case isNamed(c.removed, test): // already listed, by its definition
		case isNamed(c.Task.RemoveTests, test):
			c.relax(removeTests, test.ID())
		case skipped[identity(test)]:
			lost[ruleSkipped] = append(lost[ruleSkipped], test.ID())
		case test.Outcome == session.TestPassed && spare[c.family(test)] > 0:
			spare[c.family(test)]--
		default:
			lost[ruleNotRun] = append(lost[ruleNotRun], test.ID())
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(lost)) {
		fate := map[string]string{ruleSkipped: "now skips", ruleNotRun: "no longer runs"}[rule]
		c.refuse(rule, "", "`%s` %s %s; undo whatever does that (or the task's `removeTests` must name them)", now.Command, fate, list(lost[rule]))
	}
}

// list names a few tests, and counts the rest.
func list(names []string) string {
	const most = 8
	text := plain.Line(strings.Join(names[:min(len(names), most)], ", "), 1500)
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}

// Unobserved reports whether a green check seems to run tests, and named none. One that was detected always seems to.
func (g *Guard) Unobserved(check session.Check, detected bool) bool {
	if len(check.Tests) > 0 || len(check.Runners) > 0 {
		return false
	}
	return detected || testTarget().MatchString(check.Command) ||
		slices.ContainsFunc(g.trace(check.Command).Steps, recipe.Step.RunsTests)
}

// testTarget matches the likes of `make test`, whatever runner lies behind.
var testTarget = lazy.Regexp(`\w +(tests?|specs?)(:\S+)?( +--|\s*$|\s*[&;|)])`)

// IsTest reports whether a file is test code, by its path.
func (g *Guard) IsTest(name string) bool { return g.roleOf(name) == testCode }

// Lints reports whether a check starts a linter, which opens files that it does not test.
func (g *Guard) Lints(check session.Check) bool {
	return slices.ContainsFunc(g.trace(check.Command).Steps, func(step recipe.Step) bool {
		return slices.Contains(toolchain.Known().Commands.Linters, path.Base(step[0]))
	})
}
