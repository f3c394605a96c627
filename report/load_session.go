package report

import (
	"slices"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// openSession is a session whose events are being read.
type openSession struct {
	*Session
	// calls are those of the latest reply that have no result yet.
	calls []*session.Call
	// since is when the session's latest event came, in the task's seconds.
	since float64
}

func (f *fold) open(id string, started session.Started) {
	if f.sessions[id] != nil {
		return
	}
	s := &Session{ID: id, Title: started.Title, AgentID: started.Agent, Parent: started.Parent, Directory: f.directory, Status: Idle, system: started.System}
	f.sessions[id], f.task.Sessions = &openSession{Session: s}, append(f.task.Sessions, s)
	if parent := f.sessions[s.Parent]; parent != nil && s.AgentID == session.Summarizer {
		parent.Status = Compact
	}
}

func (f *fold) addToSession(s *openSession, data session.Payload) {
	t := f.task
	switch data := data.(type) {
	case session.Message:
		s.Status, s.history = Busy, append(s.history, data)
		f.spend(s, data.Usage)
		if data.Role == session.Assistant {
			s.calls = data.Calls()
			t.timeline = append(t.timeline, mark{s.lane(), "model", data.Model, s.since, t.Seconds})
		}
	case session.Call:
		if i := slices.IndexFunc(s.calls, func(call *session.Call) bool { return call.ID == data.ID }); i >= 0 {
			*s.calls[i] = data
			s.calls = slices.Delete(s.calls, i, i+1)
		}
		t.timeline = append(t.timeline, callMark(s.ID, data, f.now, t.Seconds))
	case session.Fault:
		f.spend(s, data.Usage)
		t.timeline = append(t.timeline, mark{s.lane(), "bad", data.Cause, s.since, t.Seconds})
	case session.Compacted:
		s.Status, s.history = Busy, append(s.history, data)
	case session.TurnEnded:
		s.Status = Idle
		if data.Error != "" {
			s.Status = Broken
		}
	}
	s.since = t.Seconds
}

// lane is the session's place in the timeline. The summaries, of one step each, share theirs.
func (s *Session) lane() string {
	if s.AgentID == session.Summarizer {
		return s.AgentID
	}
	return s.ID
}

func (f *fold) spend(s *openSession, usage session.Usage) {
	t := f.task
	s.Usage, t.Usage, t.UsageByRole[s.AgentID] = s.Usage.Plus(usage), t.Usage.Plus(usage), t.UsageByRole[s.AgentID].Plus(usage)
}

func (s *Session) finish(change session.Diffstat) {
	s.Messages = []Message{}
	for _, entry := range s.history {
		if message, ok := entry.(session.Message); ok {
			s.Messages = append(s.Messages, outline(message))
			if slices.ContainsFunc(message.Calls(), func(call *session.Call) bool { return call.ChangesFiles() && call.Status == session.CallCompleted }) {
				s.Summary = change
			}
		}
	}
}

// steps counts the model's replies.
func (s *Session) steps() (steps int) {
	for _, message := range s.Messages {
		if message.Role == session.Assistant {
			steps++
		}
	}
	return steps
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
