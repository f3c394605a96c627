package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"powermode/internal/plain"
	"powermode/internal/secrets"
	"powermode/internal/session"
)

// WholeSuite is the name under which a failure is listed that belongs to no one test: a package that
// does not build, a file that does not load, a runner that stopped early. It is never listed as passed.
const WholeSuite = "(suite)"

const (
	messageSize = 2000
	// Past these counts a failure's message is cut short, and tests that did not fail are not listed.
	mostMessages, mostTests = 200, 500_000

	neverFinished = "the test started and never finished"
	cutShort      = "the run ended before all its tests had run"
)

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

func (r *results) saw(runner string) {
	if !slices.Contains(r.runners, runner) {
		r.runners = append(r.runners, runner)
	}
}

// add lists a test. Tests that share a name are numbered.
func (r *results) add(test session.Test) {
	if test.Name != WholeSuite {
		id := test.ID()
		if r.repeats[id]++; r.repeats[id] > 1 {
			test.Name += fmt.Sprint(" #", r.repeats[id])
		}
	}
	r.merge(test)
}

// merge lists a test that may have run before. Any failure stands, and a pass outweighs a skip.
func (r *results) merge(test session.Test) {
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
	} else if len(r.tests) < mostTests || test.Outcome == session.TestFailed && r.failures < mostTests {
		r.index[test.ID()] = len(r.tests)
		r.tests = append(r.tests, test)
	}
}

func (r *results) clean(text string, limit int) string {
	return plain.Clip(strings.ReplaceAll(plain.Text(r.secrets.Mask(text)), "\n", " "), limit)
}

// foreignFrame matches the lines of a stack trace that lie in a runtime or a test runner.
var foreignFrame = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*at (.*(node:|/node_modules/|<anonymous>\)$|powermode-probes)|(org\.junit|org\.apache\.maven|java\.base/|junit\.)).*\n?` +
		`|^(created by )?(testing|runtime)\..*\n\t.*\n?|^panic\(.*\n\t.*\n?|^note: .*RUST_BACKTRACE.*\n?|^ +\d+: .*\n +at /rustc/.*\n?`)
})

// explain tidies a failure's message, and points the test at the line of its own file that the message names.
func (r *results) explain(test *session.Test) {
	message := foreignFrame().ReplaceAllString(plain.Text(r.secrets.Mask(test.Message)), "")
	message = strings.TrimRight(strings.TrimLeft(r.files.relativeText(message), "\n"), " \t\n")
	if r.failures++; r.failures > mostMessages {
		test.Message = plain.Clip(message, 200)
		return
	}
	message, own := r.files.withPaths(message, test.Suite)
	test.Message, test.File = shorten(message, messageSize), cmp.Or(test.File, own)
	for _, at := range r.files.places(message, test.File) {
		if at.file == cmp.Or(test.File, at.file) {
			test.File, test.Line = at.file, at.line
			break
		}
	}
}

// into completes a check that has ended.
func (r *results) into(check *session.Check) {
	slices.Sort(r.runners)
	check.Runners, check.Tests = r.runners, r.tests
}
