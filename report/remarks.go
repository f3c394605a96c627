package report

import (
	"fmt"
	"slices"
	"strings"

	"powermode/internal/session"
)

// remarks is a list that summary.md and report.html both show.
type remarks struct {
	heading string
	items   []item
}

// item is a label in powermode's own words, and a text that may be anyone's.
type item struct{ label, text string }

func listOf[T any](heading string, values []T, describe func(T) item) remarks {
	list := remarks{heading: heading}
	for _, value := range values {
		list.items = append(list.items, describe(value))
	}
	return list
}

// remarks returns the lists that have anything in them.
func (t *Task) remarks() []remarks {
	unlabelled := func(text string) item { return item{text: text} }
	return slices.DeleteFunc([]remarks{
		listOf("Findings", t.Findings, func(f session.Finding) item { return item{text: finding(f)} }),
		listOf("Refused changes", t.Refusals, func(r session.Refused) item {
			return item{strings.TrimPrefix(fmt.Sprintf("iteration %d, by the %s", r.Iteration, r.By), "iteration 0, "), r.Reason}
		}),
		listOf("Denied calls", t.Denials, func(d session.Denial) item { return item{text: d.Role + ", " + d.Tool + ": " + d.Rule} }),
		listOf("Tests that the task excused", t.Relaxed, func(r session.Relaxation) item { return item{r.Setting, r.Test} }),
		listOf("Compactions", t.Compactions, func(c session.Compacted) item { return item{compaction(c), c.Session} }),
		listOf("What the sandbox left open", t.SandboxOpen, unlabelled),
		listOf("Notes", t.Notes, unlabelled),
	}, func(list remarks) bool { return len(list.items) == 0 })
}

// comparison is a check before and after the change. Either is nil if it did not run then.
type comparison struct {
	command       string
	before, after *session.Check
}

func (t *Task) comparisons() []comparison {
	rows := make([]comparison, max(len(t.Baseline), len(t.Checks)))
	for i := range t.Baseline {
		rows[i].command, rows[i].before = t.Baseline[i].Command, &t.Baseline[i]
	}
	for i := range t.Checks {
		rows[i].command, rows[i].after = t.Checks[i].Command, &t.Checks[i]
	}
	return rows
}

func resultOrNone(check *session.Check) string {
	if check == nil {
		return "not run"
	}
	return checkResult(*check)
}
