package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/secrets"
	"powermode/internal/session"
	"powermode/internal/toolchain"
)

// WholeSuite is the name of a failure that belongs to no one test.
const WholeSuite = toolchain.WholeSuite

// mostMessages is the count of failures past which their messages are cut short.
const mostMessages = 200

// results gathers the tests of one command.
type results struct {
	files   *locator
	secrets *secrets.Set

	runners  []string
	tests    []session.Test
	index    map[string]int
	repeats  map[string]int
	failures int
}

func newResults(files *locator, masked *secrets.Set) *results {
	return &results{files: files, secrets: masked, index: map[string]int{}, repeats: map[string]int{}}
}

func (r *results) Saw(runner string) {
	if !slices.Contains(r.runners, runner) {
		r.runners = append(r.runners, runner)
	}
}

// Add lists a test. Tests that share a name are numbered.
func (r *results) Add(test session.Test) {
	if test.Name != WholeSuite {
		id := test.ID()
		r.repeats[id]++
		if r.repeats[id] > 1 {
			test.Name += fmt.Sprint(" #", r.repeats[id])
		}
	}
	r.Merge(test)
}

// Merge lists a test that may have run before. Any failure stands, and a pass outweighs a skip.
func (r *results) Merge(test session.Test) {
	test.Suite, test.Name = r.clean(test.Suite, 500), r.clean(test.Name, 1000)
	if valid := test.Seconds >= 0 && test.Seconds < 1e9; !valid { // JSON cannot hold NaN or Inf
		test.Seconds = 0
	}
	at, known := r.index[test.ID()]
	switch {
	case known && (r.tests[at].Outcome == session.TestFailed || test.Outcome == session.TestSkipped):
		return
	case test.Outcome == session.TestFailed:
		r.explain(&test)
	default:
		test.Message = ""
	}
	if known {
		r.tests[at] = test
	} else if len(r.tests) < toolchain.MostTests || test.Outcome == session.TestFailed && r.failures < toolchain.MostTests {
		r.index[test.ID()] = len(r.tests)
		r.tests = append(r.tests, test)
	}
}

// unreadable lists a failure for results that cannot be read, since a failing test may be among them.
func (r *results) unreadable(file string, cause error) {
	message := fmt.Sprintf("the test results in %s cannot be read: %v", file, cause)
	r.Add(session.Test{Suite: file, Name: WholeSuite, Outcome: session.TestFailed, Message: message})
}

func (r *results) clean(text string, limit int) string {
	return plain.Clip(strings.ReplaceAll(plain.Text(r.secrets.Mask(text)), "\n", " "), limit)
}

// withoutFrames drops the lines of a stack trace that lie in a runtime or a test runner.
func withoutFrames(text string) string {
	return toolchain.Known().Output.Frames.Regexp().ReplaceAllString(text, "")
}

// explain tidies a failure's message, and points the test at the line of its own file that the message names.
func (r *results) explain(test *session.Test) {
	message := withoutFrames(plain.Text(r.secrets.Mask(test.Message)))
	message = strings.TrimRight(strings.TrimLeft(r.files.relativeText(message), "\n"), " \t\n")
	r.failures++
	if r.failures > mostMessages {
		test.Message = plain.Clip(message, 200)
		return
	}
	for _, t := range toolchain.All() {
		if t.Output.Locate != nil {
			located, own := t.Output.Locate(message, test.Suite, func(name string) string { return r.files.find(name, "") })
			message, test.File = located, cmp.Or(test.File, own)
		}
	}
	test.Message = shorten(message, toolchain.MessageSize)
	for _, at := range r.files.places(message, test.File) {
		if at.file == cmp.Or(test.File, at.file) {
			test.File, test.Line = at.file, at.line
			break
		}
	}
}

// into completes a check that has ended.
func (r *results) into(check *session.Check) {
	for i := range r.tests {
		// Only the exit code tells a retry that passed from a namesake that did.
		if test := &r.tests[i]; test.Flaky && test.Outcome == session.TestFailed {
			test.Flaky = check.ExitCode == 0 && !check.TimedOut
			if test.Flaky {
				test.Outcome, test.Message = session.TestPassed, ""
			}
		}
	}
	slices.Sort(r.runners)
	check.Runners, check.Tests = r.runners, r.tests
}
