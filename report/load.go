package report

import (
	"path/filepath"
	"slices"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// Load reads the journals of the named tasks in a run's output folder.
func Load(dir string, ids []string) (*Report, error) {
	report := &Report{SchemaVersion: SchemaVersion, Tasks: []*Task{}}
	for _, id := range ids {
		task, err := LoadTask(filepath.Join(dir, id))
		if err != nil {
			return nil, err
		}
		report.Tasks, report.Usage = append(report.Tasks, task), report.Usage.Plus(task.Usage)
	}
	return report, nil
}

// LoadTask reads the journal in a task's folder.
func LoadTask(dir string) (*Task, error) {
	f := fold{sessions: map[string]*Session{}, checksOf: map[string][]session.Check{}, task: &Task{
		ID: filepath.Base(dir),
		// These stand if the journal has no ending.
		Status: session.Errored, Reason: session.Environment, Detail: "the journal breaks off: the run was killed, or the disk was full",
		// Lists are never null.
		SandboxOpen: []string{}, Baseline: []session.Check{}, Checks: []session.Check{}, Denials: []session.Denial{},
		Refusals: []session.Refused{}, Relaxed: []session.Relaxation{}, Compactions: []session.Compacted{}, Notes: []string{},
		Sessions: []*Session{}, UsageByRole: map[string]session.Usage{},
	}}
	for event, err := range session.ReadJournal(dir) {
		if err != nil {
			return nil, err
		}
		f.add(event)
	}
	return f.task, nil
}

// fold builds a Task from its events.
type fold struct {
	task      *Task
	directory string
	sessions  map[string]*Session
	// checksOf holds the last checks that ran on each tree.
	checksOf map[string][]session.Check
}

func (f *fold) add(event session.Event) {
	t := f.task
	switch data := event.Data.(type) {
	case session.TaskStarted:
		t.Title, t.Goal, t.Base, t.Replay, t.Started, f.directory = data.Title, data.Goal, data.Base, data.Replay, event.Time, data.Directory
	case session.Prepared:
		t.Sandbox, t.SandboxOpen = data.Sandbox, append(t.SandboxOpen[:0], data.Open...)
	case session.Note:
		t.Notes = append(t.Notes, data.Text)
	case session.IterationStarted:
		t.Iterations = data.Number
	case session.Checked:
		if data.Stage == session.Baseline {
			t.Baseline = data.Checks
		}
		t.Checks, f.checksOf[data.Tree] = data.Checks, data.Checks
	case session.Refused:
		t.Refusals = append(t.Refusals, data)
	case session.Denial:
		t.Denials = append(t.Denials, data)
	case session.Compacted:
		t.Compactions = append(t.Compactions, data)
	case session.Started:
		f.sessions[event.Session] = &Session{ID: event.Session, Title: data.Title, AgentID: data.Agent, Parent: data.Parent, Directory: f.directory, Status: Idle, Messages: []Message{}}
		t.Sessions = append(t.Sessions, f.sessions[event.Session])
	case session.TaskEnded:
		f.end(data)
	}
	if s := f.sessions[event.Session]; s != nil {
		f.addToSession(s, event.Data)
	}
	t.Seconds = event.Time.Sub(t.Started).Seconds()
}

func (f *fold) end(ended session.TaskEnded) {
	t := f.task
	t.Status, t.Reason, t.Detail, t.Evidence = ended.Status, ended.Reason, ended.Detail, ended.Evidence
	t.Branch, t.Commit, t.Answer, t.Summary, t.Patch = ended.Branch, ended.Commit, ended.Answer, ended.Summary, ended.Patch
	t.Relaxed = append(t.Relaxed[:0], ended.Relaxed...)
	if checks, ran := f.checksOf[ended.Tree]; ran {
		t.Checks = checks
	}
	for _, s := range t.Sessions {
		if slices.ContainsFunc(s.Messages, Message.changedFiles) {
			s.Summary = ended.Summary
		}
	}
}

func (m Message) changedFiles() bool {
	return slices.ContainsFunc(m.Parts, func(part Part) bool {
		return part.Call != nil && part.Status == session.CallCompleted && slices.Contains([]string{"edit", "write", "delete", "move"}, part.Tool)
	})
}

func (f *fold) addToSession(s *Session, data session.Payload) {
	switch data := data.(type) {
	case session.Message:
		s.Status, s.Messages, s.Usage = Busy, append(s.Messages, outline(data)), s.Usage.Plus(data.Usage)
		f.task.Usage, f.task.UsageByRole[s.AgentID] = f.task.Usage.Plus(data.Usage), f.task.UsageByRole[s.AgentID].Plus(data.Usage)
	case session.Call:
		for _, message := range s.Messages[max(0, len(s.Messages)-1):] {
			if i := slices.IndexFunc(message.Parts, func(p Part) bool { return p.Call != nil && p.ID == data.ID && p.Status == session.CallPending }); i >= 0 {
				message.Parts[i].Call = brief(data)
			}
		}
	case session.TurnEnded:
		s.Status = Idle
		if data.Error != "" {
			s.Status = Broken
		}
	}
}

func outline(message session.Message) Message {
	out := Message{Role: message.Role, Model: message.Model, Tokens: message.Usage, Cost: message.Usage.CostUSD}
	for _, part := range message.Parts {
		if part.Call != nil {
			part.Call = brief(*part.Call)
		}
		out.Parts = append(out.Parts, Part{part.Type, part.Call})
	}
	if message.Role == session.Assistant {
		out.Parts = slices.Concat([]Part{{Type: session.StepStart}}, out.Parts, []Part{{Type: session.StepFinish}})
	}
	return out
}

func brief(call session.Call) *session.Call {
	const limit = 300
	call.Input, call.Output, call.Error, call.Title = plain.Clip(call.Input, limit), plain.Clip(call.Output, limit), plain.Clip(call.Error, limit), plain.Clip(call.Title, limit)
	return &call
}
