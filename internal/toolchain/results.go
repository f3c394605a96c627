package toolchain

import (
	"embed"
	"io/fs"
	"slices"

	"powermode/internal/session"
)

// Results says how a check's tests are observed, wherever in its scripts their runner starts. A runner that
// writes JUnit XML inside the repository needs none of this.
type Results struct {
	// Probes are copied to the folder $POWERMODE_PROBES if the repository has a file with one of the Extensions.
	// The shell script "activate" is sourced before the check, and "NAME.shim" runs in place of the program NAME,
	// with the PATH that leads to the real one in $outer. Probes report in that folder, in any of three ways:
	// lines of JSON in "results" (see record, in package checks), "RUNNER.*xml", or "output.*" for the Reader.
	Probes fs.FS
	// Facts returns more files for that folder, which tell the probes of a repository whose root is at top.
	Facts func(repository Tree, top string) map[string]string
	// Reader starts to follow the output of a check that runs in dir. The repository's Files are not sorted.
	Reader func(found Found, repository Tree, dir string) Reader
	// Runners describes each by the name that it is reported under.
	Runners map[string]Runner
}

// Runner is what sets one test runner apart.
type Runner struct {
	// Select returns the variable, as NAME=value, by which the probes run only the tests of these names.
	Select func(names []string) string
	// Reports names folders whose JUnit XML is this runner's, as NAME or, for those in it, NAME/*.
	Reports []string
	// FailureCode is its exit code when tests fail, if that is not 1.
	FailureCode int
	// SilentBuild means that it reports nothing, not even a WholeSuite, for tests that do not build.
	SilentBuild bool
	// Subtests means that a test fails with its subtests, which are named TEST/SUBTEST.
	Subtests bool
}

// AnyRunner reports whether one of a check's runners is of some kind.
func AnyRunner(check session.Check, is func(Runner) bool) bool {
	return slices.ContainsFunc(check.Runners, func(name string) bool { return is(Known().Results.Runners[name]) })
}

// Reader follows the output of a check, in which most lines are not its runner's.
type Reader interface {
	// Line is given each line, with its line feed and only for the call, and returns what the log is to have of it.
	Line(line []byte) []byte
	// Finish reports what is left, as for a run that was cut short.
	Finish()
}

// Found takes what a Reader finds.
type Found interface {
	// Saw notes that a runner ran, even if it had no test.
	Saw(runner string)
	// Add numbers the tests that share a name, whereas Merge takes them for runs of one test.
	Add(test session.Test)
	Merge(test session.Test)
}

const (
	// WholeSuite is the name under which a failure is listed that belongs to no one test: a package that
	// does not build, a file that does not load, a runner that stopped early. It is never listed as passed.
	WholeSuite = "(suite)"
	// NeverFinished starts the message of a test with no outcome.
	NeverFinished = "the test started and never finished"
	// CutShort starts that of a WholeSuite whose runner did not come to its end.
	CutShort = "the run ended before all its tests had run"
	// MostTests bounds those that are kept of a check.
	MostTests = 500_000
	// MessageSize bounds a failure's message.
	MessageSize = 2000
)

//go:embed probes
var probeFiles embed.FS

func probes(name string) fs.FS {
	files, _ := fs.Sub(probeFiles, "probes/"+name) // the path is valid
	return files
}

// ends keeps the start and the end of a text of any length.
type ends struct {
	head, tail []byte
	cut        bool
}

func (e *ends) add(p []byte) {
	const size = MessageSize / 2
	room := min(len(p), size-len(e.head))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	if len(e.tail) > 4*size {
		e.tail, e.cut = e.tail[:copy(e.tail, e.tail[len(e.tail)-size:])], true
	}
}

func (e *ends) String() string {
	if !e.cut {
		return string(e.head) + string(e.tail)
	}
	return string(e.head) + "\n…\n" + string(e.tail)
}
