package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"powermode/internal/secrets"
	"powermode/internal/session"
)

// hostile holds pieces of text that mean something to a format or a reader. Each that could act says "evil".
var hostile = []string{
	"\x00", "\x1b[31m", "\x1b]0;title\a", "\x1b]8;;", "\xff\xfe", "\xed\xa0\x80", "\uFFFE", "\u2028", "\u0085", "\r", "\n", "\n\n", "\t", " ", "    ",
	"`", "``", "\n```\n", "\n~~~\n", "|", `\`, `\|`, `"`, "'", "&amp;", "%s", "]]>", "<!--", "-->", "</pre>", "</title>", "</details>", "</failure>",
	"<script>evil()</script>", "<img src=x onerror=evil()>", `" onmouseover="evil()`, "<evil/>", "@evil", "[evil](http://evil.invalid)", "\n# evil\n",
	"\n::error::evil", "\r::error::evil", "\n  ::error::evil", "##[error]evil", "##\x00[error]evil", "日本語",
}

func hostileText(r *rand.Rand) func() string {
	return func() string {
		var text strings.Builder
		for range r.IntN(12) {
			text.WriteString(hostile[r.IntN(len(hostile))])
		}
		return text.String()
	}
}

// record writes the journal of a task in which text gives all that a user, model or test could write.
func record(t testing.TB, dir, id string, status session.Status, text func() string, observe session.Observer) {
	t.Helper()
	journal, err := session.CreateJournal(filepath.Join(dir, id), id, &secrets.Set{}, observe)
	must(t, err)
	checked := func(stage session.Stage, seconds float64) session.Checked {
		check := session.Check{Command: text(), ExitCode: 1, Excerpt: text()}
		for _, outcome := range []session.TestOutcome{session.TestPassed, session.TestFailed, session.TestSkipped} {
			check.Tests = append(check.Tests, session.Test{Suite: text(), Name: text(), Outcome: outcome, Message: text(), File: text(), Seconds: seconds})
		}
		return session.Checked{Stage: stage, Checks: []session.Check{check}}
	}
	for _, data := range []session.Payload{
		session.TaskStarted{Format: session.Format, Title: text(), Goal: text()}, session.Prepared{Sandbox: "none", Open: []string{text()}},
		session.Reviewed{Summary: text(), Findings: []session.Finding{{File: text(), Severity: "low", Message: text()}}},
		session.Note{Text: text()}, checked(session.Baseline, 0), session.Refused{By: "guard", Path: text(), Reason: text()},
		checked(session.AfterEdit, []float64{-1, 1e300, 0.00001}[len(text())%3]),
	} {
		journal.Record("", data)
	}
	call := session.Call{ID: "1", Tool: text(), Input: text(), Status: session.CallError, Error: text(), Title: text()}
	for _, data := range []session.Payload{
		session.Started{Agent: "editor", Title: text(), System: text()}, session.Say(text()),
		session.Message{Role: session.Assistant, Model: text(), Usage: session.Usage{Input: 100, Output: 10, CostUSD: new(0.25)}, Parts: []session.Part{
			{Type: session.Reasoning, Text: text()}, {Type: session.Text, Text: text()}, {Type: session.Tool, Call: &call},
		}},
		session.Denial{Role: "editor", Tool: text(), Input: json.RawMessage(`{"a":"\ud800` + "\xff" + `"}`), Rule: text()},
		call, session.Compacted{Session: "editor-1", Levels: []int{1}}, session.TurnEnded{Error: text()},
	} {
		journal.Record("editor-1", data)
	}
	journal.Record("", session.TaskEnded{
		Status: status, Detail: text(), Answer: text(), Branch: text(), Relaxed: []session.Relaxation{{Setting: "removeTests", Test: text()}},
		Patch: fmt.Appendf(nil, "diff --git a/%s\n@@ -1 +1 @@\n-%s\n+%s\n", text(), text(), text()),
	})
	journal.Record("", session.Published{Note: text(), PullRequest: "javascript:" + text()})
	must(t, journal.Close())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ignore(session.Event) {}

// write makes the reports of a folder of journals.
func write(t testing.TB, dir string) *Report {
	t.Helper()
	run, _ := runAt(dir)
	report, err := Load(dir, run.IDs)
	must(t, err)
	must(t, report.Write(dir))
	return report
}

func content(t testing.TB, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return data
}
