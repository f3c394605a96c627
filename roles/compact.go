package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"powermode/compaction"
	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/session"
)

// space is what a session knows of the room that its history takes, and may take.
type space struct {
	scale compaction.Scale
	// windows holds what overflow errors have taught, by model.
	windows map[string]int
	// compacted is the size in tokens that the last compaction left.
	compacted int
	summaries int
	changed   []string
	// turn is the message that opened the turn: the task, or the latest reason why it is not done.
	turn string
}

// bounds are sizes of a whole request, in tokens.
type bounds struct {
	threshold, target int
	// limit leaves room in the window for a reply. It is 0 if the window is not known.
	limit int
}

func boundsFor(settings config.Compaction, window int) bounds {
	b := bounds{threshold: cmp.Or(settings.Threshold, max(100_000, settings.Target*5/3))}
	b.target = min(cmp.Or(settings.Target, b.threshold*3/5), b.threshold*9/10)
	if b.limit = window - min(window/5, 20_000); window > 0 && b.limit < b.threshold {
		b.threshold, b.target = b.limit, min(b.target, b.limit*3/5)
	}
	return b
}

// due reports whether a request should be compacted. Each compaction costs the provider's cache, so one
// that could not reach its target puts off the next.
func (b bounds) due(tokens, compacted int) bool {
	return tokens > max(b.threshold, compacted+b.threshold-b.target) || b.limit > 0 && tokens > b.limit
}

// complete asks the model about the session's history, which it first shortens if that is due. It goes on
// shortening for as long as the provider refuses the request as too long.
func (s *Session) complete(ctx context.Context, request model.Request) (session.Message, error) {
	var (
		refusal  error
		overflow *model.Overflow
	)
	for {
		window := cmp.Or(s.space.windows[request.Model], model.Window(s.team.Client, request.Model))
		b := boundsFor(s.team.Config.Compaction, window)
		if b.due(s.tokens(), s.space.compacted) {
			if event, shorter := s.compact(ctx, b); shorter {
				if refusal != nil {
					event.Window, refusal = window, nil
				}
				s.team.Journal.Record(s.id, event)
			}
		}
		if refusal != nil {
			return session.Message{}, refusal
		}
		if window > 0 && s.tokens() > window {
			err := session.Stopf(session.Provider, "the %s needs %d tokens at the least, and %s has a window of %d; use a model with a larger one", s.role.Name, s.tokens(), request.Model, window)
			if overflow != nil { // it says how to enlarge the window of a server of the user's own
				return session.Message{}, fmt.Errorf("%w: %w", err, overflow.Cause)
			}
			return session.Message{}, err
		}
		request.Messages = s.messages
		reply, err := s.team.Client.Complete(ctx, request)
		if !errors.As(err, &overflow) {
			if tokens := reply.Usage.Prompt(); tokens > 0 {
				s.space.scale = compaction.Measured(s.fixedSize()+compaction.Size(s.messages), tokens)
			}
			return reply, err
		}
		s.learnWindow(request.Model, overflow.Window)
		refusal = err
	}
}

// learnWindow takes the window that a provider stated. If it stated none, or one that the request seemed
// to fit, all that is known is that this request was too much.
func (s *Session) learnWindow(name string, window int) {
	if window == 0 || s.tokens() <= boundsFor(config.Compaction{}, window).limit {
		window = s.tokens()
	}
	if s.space.windows == nil {
		s.space.windows = map[string]int{}
	}
	s.space.windows[name] = window
}

// fixedSize is the bytes of each request that are not messages.
func (s *Session) fixedSize() int {
	const toolFrame = 64
	size := len(s.system)
	for _, tool := range s.specs {
		size += toolFrame + len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return size
}

// tokens estimates the next request.
func (s *Session) tokens() int {
	return s.space.scale.Tokens(s.fixedSize() + compaction.Size(s.messages))
}

func (s *Session) compact(ctx context.Context, b bounds) (event session.Compacted, shorter bool) {
	const leastRoom = 500 // any less, and the goal itself would go
	fixed, before := s.space.scale.Tokens(s.fixedSize()), s.tokens()
	s.space.changed = compaction.Changed(s.space.changed, s.messages)
	options := compaction.Options{
		Target: max(b.target-fixed, leastRoom), Scale: s.space.scale, Pinned: []string{s.space.turn}, Changed: s.space.changed,
		Summarizer: func(question string) (string, error) { return s.summarise(ctx, question) },
	}
	if b.limit > 0 {
		options.Limit = max(b.limit-fixed, leastRoom)
	}
	result := compaction.Compact(s.messages, options)
	s.messages = result.Messages
	s.space.compacted = s.tokens()
	return session.Compacted{Session: s.id, Step: s.steps, Levels: result.Levels, TokensBefore: before, TokensAfter: s.space.compacted}, result.Levels != nil
}

// summarise takes one step in a session of its own, so that it is metered, recorded and replayed like any other.
func (s *Session) summarise(ctx context.Context, question string) (string, error) {
	s.space.summaries++
	summarizer := &Session{
		team:      s.team,
		id:        fmt.Sprintf("%s.summary-%d-%d", s.id, s.steps, s.space.summaries),
		rights:    rights{role: Role{Name: session.Summarizer}, config: s.team.Config},
		workspace: s.workspace,
		system:    compaction.Instructions,
		models:    s.models,
		space:     space{scale: s.space.scale},
	}
	if own := s.team.Config.Models[session.Summarizer]; len(own) > 0 {
		summarizer.models = own
	}
	s.team.Journal.Record(summarizer.id, session.Started{Agent: session.Summarizer, Title: "Summary of " + s.id, Parent: s.id, System: summarizer.system})
	summarizer.say(question)
	reply, err := summarizer.ask(ctx)
	if err == nil && reply.Truncated {
		err = errors.New("the summary hit the output limit")
	}
	var ended session.TurnEnded
	if err != nil {
		ended.Error = err.Error()
	}
	s.team.Journal.Record(summarizer.id, ended)
	return reply.Text(), err
}
