package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// Load reads the journals of the named tasks in a run's output folder. So that a batch of any size fits in
// memory, its tasks have no lists, long texts or patch; LoadTask gives those.
func Load(dir string, ids []string) (*Report, error) {
	report := &Report{SchemaVersion: SchemaVersion, Tasks: []*Task{}, Dir: dir}
	if lacks, err := os.ReadFile(filepath.Join(dir, missingName)); err == nil {
		report.Missing = strings.Split(string(lacks), "\n")
	}
	for _, id := range ids {
		task, err := LoadTask(filepath.Join(dir, id))
		if err != nil {
			return nil, err
		}
		report.Tasks, report.Usage = append(report.Tasks, task.outline()), report.Usage.Plus(task.Usage)
		report.junit.add(task, len(ids))
	}
	return report, nil
}

// LoadTask reads the journal in a task's folder. A damaged one ends its task as an error, so that it costs no
// other task its report.
func LoadTask(dir string) (*Task, error) {
	f := fold{sessions: map[string]*openSession{}, checksOf: map[string][]session.Check{}, task: &Task{
		ID: filepath.Base(dir), dir: dir,
		// Lists are never null.
		SandboxOpen: []string{}, Baseline: []session.Check{}, Checks: []session.Check{}, Denials: []session.Denial{},
		Refusals: []session.Refused{}, Compactions: []session.Compacted{}, Notes: []string{},
		Findings: []session.Finding{}, Sessions: []*Session{}, UsageByRole: map[string]session.Usage{},
	}}
	for event, err := range session.ReadJournal(dir) {
		if errors.Is(err, session.ErrDamaged) {
			f.published, f.ending = session.Published{}, &session.TaskEnded{
				Status: session.Errored, Reason: session.Environment,
				Detail: err.Error() + "; to start the task afresh, remove its folder and resume the run",
			}
			break
		}
		if err != nil {
			return nil, err
		}
		f.add(event)
	}
	f.finish()
	return f.task, nil
}

// fold builds a Task from its events.
type fold struct {
	task      *Task
	directory string
	sessions  map[string]*openSession
	// checksOf holds the last checks that ran on each tree.
	checksOf map[string][]session.Check
	// ending is the last one, unless the task was resumed after it.
	ending *session.TaskEnded
	// published is the last attempt to publish since then.
	published session.Published
	// now is the time of the latest event.
	now time.Time
}

func (f *fold) add(event session.Event) {
	t := f.task
	if _, resumed := event.Data.(session.Resumed); resumed {
		f.ending, f.published = nil, session.Published{}
	} else if f.ending == nil && !f.now.IsZero() {
		t.Seconds += max(event.Time.Sub(f.now).Seconds(), 0) // the time between runs does not count
	}
	f.now = event.Time
	switch data := event.Data.(type) {
	case session.TaskStarted:
		t.Title, t.Goal, t.Base, t.Replay, t.Started, f.directory = data.Title, data.Goal, data.Base, data.Replay, event.Time, data.Directory
		t.Prefix = data.Prefix
	case session.Prepared:
		t.Sandbox, t.SandboxOpen = data.Sandbox, append(t.SandboxOpen[:0], data.Open...)
	case session.Note:
		t.Notes = append(t.Notes, data.Text)
	case session.Resumed:
		t.Notes = append(t.Notes, resumption(data))
	case session.IterationStarted:
		t.Iterations = data.Number
	case session.Checked:
		f.addChecks(data)
	case session.Refused:
		t.Refusals = append(t.Refusals, data)
	case session.Reviewed:
		t.Findings, t.Answer = append(t.Findings[:0], data.Findings...), data.Summary
	case session.Denial:
		data.Input = tamed(data.Input)
		t.Denials = append(t.Denials, data)
	case session.Compacted:
		t.Compactions = append(t.Compactions, data)
	case session.Started:
		f.open(event.Session, data)
	case session.TaskEnded:
		f.ending, f.published = &data, session.Published{}
	case session.Published:
		f.published = data
	}
	if s := f.sessions[event.Session]; s != nil {
		f.addToSession(s, event.Data)
	}
}

func (f *fold) addChecks(checked session.Checked) {
	t, checks := f.task, append([]session.Check{}, checked.Checks...)
	if checked.Stage == session.Baseline {
		t.Baseline = checks
	}
	t.Checks, f.checksOf[checked.Tree] = checks, checks
	t.timeline = append(t.timeline, checkMarks(checks, t.Seconds)...)
}

func (f *fold) finish() {
	t := f.task
	ended := session.TaskEnded{Status: session.Errored, Reason: session.Environment, Detail: "the journal breaks off: the run was killed, or the disk was full"}
	if t.Ended = f.ending != nil; t.Ended {
		ended = *f.ending
	}
	if p := f.published; p.Error != "" {
		ended.Status, ended.Reason, ended.Detail, ended.Evidence = session.Errored, session.Publish, p.Error, ""
	} else if p.Note != "" {
		t.Notes = append(t.Notes, p.Note)
	}
	t.Published, t.PullRequest = f.published.Error == "" && f.published.Commit != "", f.published.PullRequest
	t.Status, t.Reason, t.Detail, t.Evidence = ended.Status, ended.Reason, ended.Detail, ended.Evidence
	t.Branch, t.Commit, t.Answer, t.Summary, t.Patch = ended.Branch, ended.Commit, cmp.Or(ended.Answer, t.Answer), ended.Summary, ended.Patch
	t.Relaxed = append([]session.Relaxation{}, ended.Relaxed...)
	if checks, ran := f.checksOf[ended.Tree]; ran || ended.Summary.Files > 0 {
		t.Checks = append([]session.Check{}, checks...) // results from another tree say nothing of this patch
	}
	t.Unexercised = append([]string{}, ended.Unexercised...)
	t.Caveats = t.caveats(ended.Caveats)
	for _, s := range f.sessions {
		s.finish(ended.Summary)
	}
}

// tamed returns a model's JSON as any reader can take it: small, shallow, and valid Unicode.
func tamed(input json.RawMessage) json.RawMessage {
	const most, deepest = 10_000, 50
	var value any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if len(input) > most || bytes.Count(input, []byte("["))+bytes.Count(input, []byte("{")) > deepest || decoder.Decode(&value) != nil {
		value = map[string]string{"text": plain.Clip(string(input), most)}
	}
	text, _ := indented(value, "") // what was decoded encodes
	return json.RawMessage(text)
}
