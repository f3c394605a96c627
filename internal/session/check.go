package session

import "slices"

// Check is the result of one verify command.
type Check struct {
	Command  string  `json:"command"`
	ExitCode int     `json:"exitCode"`
	TimedOut bool    `json:"timedOut,omitempty"`
	Seconds  float64 `json:"seconds"`
	// Log is the name of the full output in the task's logs folder.
	Log string `json:"log"`
	// Runners names the test runners that the command was seen to use. With none, only the exit code speaks.
	Runners []string `json:"runners,omitempty"`
	Tests   []Test   `json:"tests,omitempty"`
	// Excerpt is the part of a failing command's output that explains the failure.
	Excerpt string `json:"excerpt,omitempty"`
}

// Green reports whether the command succeeded and reported no failing test.
func (c Check) Green() bool {
	return c.ExitCode == 0 && !c.TimedOut && !slices.ContainsFunc(c.Tests, func(t Test) bool { return t.Outcome == TestFailed })
}

// Green reports whether every check is green.
func Green(checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool { return !c.Green() })
}

// TestOutcome is how one test ended.
type TestOutcome string

// The outcomes of a test. An expected failure counts as skipped.
const (
	TestPassed  TestOutcome = "passed"
	TestFailed  TestOutcome = "failed"
	TestSkipped TestOutcome = "skipped"
)

// Test is one test's result.
type Test struct {
	// Suite is the package, file or class. With Name, it identifies the test from run to run.
	Suite   string      `json:"suite"`
	Name    string      `json:"name"`
	Outcome TestOutcome `json:"outcome"`
	// Flaky marks a test that passed when its runner tried it again, within the same check.
	Flaky   bool   `json:"flaky,omitempty"`
	Message string `json:"message,omitempty"`
	// File is relative to the repository's root.
	File    string  `json:"file,omitempty"`
	Line    int     `json:"line,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// ID names the test within its task.
func (t Test) ID() string {
	if t.Suite == "" {
		return t.Name
	}
	return t.Suite + "::" + t.Name
}
