package report

import (
	"path/filepath"
	"strings"
	"testing"

	"powermode/internal/secrets"
	"powermode/internal/session"
)

func TestLastAttemptToPublishCounts(t *testing.T) {
	const address = "https://example.invalid/pull/1"
	dir := t.TempDir()
	journal, err := session.CreateJournal(filepath.Join(dir, "task"), "task", &secrets.Set{}, ignore)
	must(t, err)
	defer journal.Close()
	for _, step := range []struct {
		event             session.Payload
		headline          string
		published, linked bool
	}{
		{session.TaskEnded{Status: session.Passed, Evidence: session.Review}, "passed (review)", false, false},
		{session.Published{Commit: "c", Error: "rejected"}, "error (publish)", false, false},
		{session.Published{Commit: "c", PullRequest: address}, "passed (review)", true, true},
		{session.Published{Commit: "c", PullRequest: address + "> @evil"}, "passed (review)", true, false},
		{session.Resumed{}, "error (environment)", false, false},
	} {
		journal.Record("", step.event)
		if task := write(t, dir).Tasks[0]; task.Headline() != step.headline || task.Published != step.published {
			t.Errorf("after %+v: %s, published: %t", step.event, task.Headline(), task.Published)
		}
		for _, name := range []string{SummaryName, HTMLName} {
			if strings.Contains(string(content(t, dir, name)), address) != step.linked {
				t.Errorf("after %+v: %s should have the link: %t", step.event, name, step.linked)
			}
		}
	}
}

func TestChecksOfAnotherTreeAreNotThePatchs(t *testing.T) {
	dir := t.TempDir()
	journal, err := session.CreateJournal(dir, "task", &secrets.Set{}, ignore)
	must(t, err)
	journal.Record("", session.Checked{Stage: session.Baseline, Tree: "start", Checks: []session.Check{{Command: "make"}}})
	journal.Record("", session.TaskEnded{Status: session.Failed, Tree: "refused", Summary: session.Diffstat{Files: 1}})
	must(t, journal.Close())
	task, err := LoadTask(dir)
	must(t, err)
	if section := task.Markdown(); len(task.Checks) > 0 || !strings.Contains(section, "| `make` | passed | not run |") {
		t.Error(section)
	}
}
