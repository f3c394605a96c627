package guard

import (
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/session"
	"powermode/runner/guard/outline"
	"powermode/runner/guard/recipe"
)

// nowRunning covers the tests that the baseline could not report, because they did not build. Their
// definitions say what to expect instead: something of each such file must be among the results.
func (c *comparison) nowRunning(before, now session.Check) {
	if !unbuilt(before) || len(now.Runners) == 0 || slices.ContainsFunc(c.trace(now.Command).Steps, picksTests) {
		return
	}
	for _, name := range c.unbuiltFiles(before) {
		results := c.resultsOf(name, now)
		reported := func(definition string) bool {
			return slices.ContainsFunc(results, func(test session.Test) bool { return namesTest([]string{definition}, test.Name) })
		}
		data, _ := c.Source.Blob(c.Start.Tree, name) // what cannot be read has no tests to ask for
		tests := slices.DeleteFunc(outlineOf(name, data, c.roleOf(name) == source).Tests(), func(test string) bool {
			return namesTest(c.removed, test) || path.Ext(name) == ".go" && !strings.HasPrefix(test, "Test")
		})
		if conditional().MatchString(name + "\n" + string(data)) {
			continue
		}
		moved := slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !slices.Contains(c.moved, test) || reported(test) })
		if len(moved) > 0 {
			tests = moved
		} else if slices.ContainsFunc(tests, reported) || len(results) > 0 && results[0].Suite == name {
			continue
		}
		if len(tests) > 0 {
			c.refuse(ruleNotRun, name, "`%s` does not run %s, of %s; make them build and run (or the task's `removeTests` must name them)", now.Command, list(tests), name)
		}
	}
}

// resultsOf lists the results of a file's package or module, or else of the file itself.
func (c *comparison) resultsOf(name string, check session.Check) []session.Test {
	suite, module := name, stem(name)
	if path.Ext(name) == ".go" {
		suite = c.importPath(path.Dir(name))
	} else if module == "mod" {
		module = path.Base(path.Dir(name))
	}
	return slices.DeleteFunc(slices.Clone(check.Tests), func(test session.Test) bool {
		return test.Suite != suite && (path.Ext(name) != ".rs" || !namesTest([]string{module}, test.Name))
	})
}

var (
	// conditional matches the name and text of a Go file that not every build includes.
	conditional = lazy.Regexp(`^[^\n]*_(windows|darwin|linux|\w+bsd|js|wasm|arm|arm64|amd64|386)_test\.go\n|\n//go:build `)
	filter      = lazy.Regexp(`^(-[kmt]|--?(test\.)?(run|skip)|--testNamePattern|--test-name-pattern|--deselect)(=|$)|^-Dtest=`)
)

func picksTests(step recipe.Step) bool {
	return step.RunsTests() && slices.ContainsFunc(step, filter().MatchString)
}

// unbuiltFiles lists the base's files whose tests a check meant to run, and could not.
func (c *comparison) unbuiltFiles(check session.Check) []string {
	var suites, modules []string
	for _, test := range failures(check) {
		if broken(test) {
			suites = append(suites, test.Suite)
		}
	}
	if slices.Contains(check.Runners, "cargo") { // which names no suite
		modules = c.droppedModules()
	}
	return slices.DeleteFunc(slices.Clone(c.Start.Tracked), func(name string) bool {
		switch {
		case path.Ext(name) == ".rs":
			return !namesTest(modules, strings.TrimSuffix(name, ".rs"))
		case strings.HasSuffix(name, "_test.go"):
			return !slices.Contains(suites, c.importPath(path.Dir(name)))
		}
		return !slices.Contains(suites, name)
	})
}

// droppedModules lists the Rust modules whose declarations went, or took other attributes.
func (c *comparison) droppedModules() (names []string) {
	for _, file := range c.change.Files {
		if path.Ext(file.Path) != ".rs" {
			continue
		}
		before, _ := c.Source.Blob(c.change.Base, file.Path) // a new file declared none
		now := outline.Modules(file.Data)
		for name, attributes := range outline.Modules(before) {
			if still, declared := now[name]; !declared || still != attributes {
				names = append(names, name)
			}
		}
	}
	return names
}
