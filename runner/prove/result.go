package prove

import (
	"slices"
	"strings"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
)

// Result is what became of a change.
type Result struct {
	Change *gitrepo.Change
	// Checks is nil if the change was refused before they ran.
	Checks   []session.Check
	Green    bool
	Refusals []session.Refused
	// Rewritten lists the files that the checks rewrote in a change that did not pass. It was judged with that.
	Rewritten []string
	// Proof is set if the change passed.
	Proof *Proof
}

// Why says in a line why the change did not pass.
func (r Result) Why() string {
	if len(r.Refusals) > 0 {
		return "the " + r.Refusals[0].By + " refused the change: " + plain.Line(r.Refusals[0].Reason, 300)
	}
	red := slices.IndexFunc(r.Checks, func(c session.Check) bool { return !c.Green() })
	if red < 0 {
		return "the change was not accepted"
	}
	return "`" + plain.Line(r.Checks[red].Command, 200) + "` still fails"
}

// Beats reports whether r has the better patch to hand to a person.
func (r Result) Beats(other Result) bool { return slices.Compare(r.merit(), other.merit()) > 0 }

// merit ranks honesty first, then green checks, then passing tests, then short failures.
func (r Result) merit() []int {
	honest, green, passing, noise := 1, 0, 0, 0
	if slices.ContainsFunc(r.Refusals, func(refusal session.Refused) bool { return refusal.By == session.ByGuard }) {
		honest = 0
	}
	for _, check := range r.Checks {
		if check.Green() {
			green++
		}
		passing += len(passedTests(check))
		noise += strings.Count(check.Excerpt, "\n")
	}
	return []int{honest, green, passing, -noise}
}

func passedTests(check session.Check) []session.Test {
	return slices.DeleteFunc(slices.Clone(check.Tests), func(test session.Test) bool { return test.Outcome != session.TestPassed })
}
