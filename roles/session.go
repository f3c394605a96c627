package roles

import (
	"cmp"
	"context"
	"strings"

	"powermode/internal/model"
	"powermode/internal/session"
	"powermode/roles/tools"
)

// Session is one role's conversation. Its history is append-only, so that providers' caches hit.
type Session struct {
	rights
	team      *Team
	id        string
	workspace *tools.Workspace
	system    string
	specs     []model.Tool
	// afterTurn releases what tools hold for the length of a turn.
	afterTurn []func()
	// models[0] is in use; the rest are to escalate to.
	models []string

	messages []session.Message
	steps    int
	space    space
	guide    tools.Guide
	doubted  tools.Doubted
}

// Reply is how a turn ended.
type Reply struct {
	Text string
	// Verdict is set if the turn ended with one.
	Verdict *tools.Judgement
	// VerdictFailed means that a verdict was attempted and its call was an error.
	VerdictFailed bool
	// Denials lists the rules that refused calls in this turn.
	Denials []string
	// Looping means that the turn was cut short because it kept repeating itself.
	Looping bool
}

// Turn says something to the model, and runs its calls until it replies without one.
func (s *Session) Turn(ctx context.Context, text string) (Reply, error) {
	s.say(text)
	s.space.turn = s.messages[len(s.messages)-1].Text()
	reply, err := s.loop(ctx)
	for _, release := range s.afterTurn {
		release()
	}
	var ended session.TurnEnded
	if err != nil {
		ended.Error = err.Error()
	}
	s.team.Journal.Record(s.id, ended)
	return reply, err
}

func (s *Session) loop(ctx context.Context) (Reply, error) {
	var (
		reply Reply
		watch turnWatch
	)
	for {
		message, err := s.ask(ctx)
		if err != nil {
			return reply, err
		}
		reply.Text = strings.TrimSpace(message.Text())
		if err := s.act(ctx, message); err != nil {
			return reply, err
		}
		if ended, err := reply.conclude(message); ended {
			return reply, err
		}
		if guidance := s.guide.After(ctx, s.workspace, message.Calls()); guidance != "" {
			s.say(guidance)
		}
		switch advice, hopeless := watch.review(message, s.specs); {
		case hopeless:
			reply.Looping = true
			return reply, nil
		case advice != "":
			s.say(advice)
		case len(message.Calls()) == 0:
			return reply, nil
		}
	}
}

func (s *Session) say(text string) {
	message, recalled := s.team.Memory.Said(s.id) // word for word, since reasoning may be bound to it
	if !recalled {
		message = session.Say(s.team.Secrets.Mask(text))
	}
	s.messages = append(s.messages, message)
	s.team.Journal.Record(s.id, message)
}

// ask takes one step.
func (s *Session) ask(ctx context.Context) (session.Message, error) {
	if limit := s.team.Config.MaxSteps; s.steps >= limit {
		return session.Message{}, session.Stopf(session.MaxSteps, "the %s used all of its %d steps (maxSteps)", s.role.Name, limit)
	}
	if err := cmp.Or(context.Cause(ctx), s.team.Journal.Err()); err != nil {
		return session.Message{}, err
	}
	s.steps++
	message, err := s.complete(ctx, model.Request{
		Model: s.models[0], Role: s.role.Name, Session: s.id, System: s.system, Tools: s.specs,
		OnDelta: func(delta session.Delta) { s.team.Journal.Announce(s.id, delta) },
	})
	if err != nil {
		return message, cmp.Or(context.Cause(ctx), err)
	}
	s.team.noteModel(message.Model)
	for _, call := range message.Calls() {
		call.Tool = s.role.meant(call.Tool)
	}
	s.messages = append(s.messages, message)
	s.team.Journal.Record(s.id, message)
	return message, nil
}

// conclude takes note of calls that were denied, or that end the turn.
func (r *Reply) conclude(message session.Message) (ended bool, err error) {
	for _, call := range message.Calls() {
		if rule, denied := tools.DeniedBy(call); denied {
			r.Denials = append(r.Denials, rule)
		}
		switch done := call.Status == session.CallCompleted; {
		case call.Tool == tools.Verdict.Name && !done:
			r.VerdictFailed = true
		case call.Tool == tools.Verdict.Name && (r.Verdict == nil || r.Verdict.Met): // of two, the objection stands
			ended, r.Verdict = true, new(tools.Judgement)
			*r.Verdict, err = tools.Arguments[tools.Judgement](call.Input)
		case call.Tool == tools.Findings.Name && done:
			ended = true
		case call.Tool == tools.GiveUp.Name && done:
			return true, session.Stopf(session.GaveUp, "%s", call.Title)
		}
	}
	return ended, err
}

// Guidance returns the instructions for a model's paths that the session has not been given.
func (s *Session) Guidance(ctx context.Context, paths ...string) string {
	return s.guide.Reach(ctx, s.workspace, s.workspace.Locate(paths...)...)
}

// CanEscalate reports whether the session's role has a further model.
func (s *Session) CanEscalate() bool { return len(s.models) > 1 }

// Escalate moves the session to that model, and returns its name.
func (s *Session) Escalate() string {
	s.models = s.models[1:]
	return s.models[0]
}
