package roles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"powermode/internal/session"
	"powermode/roles/tools"
)

// parallelCalls bounds the read-only calls that run at once.
const parallelCalls = 32

type placeKey struct{}

// callPlace tells a running tool which call of its session it is, as "step.position". That is the same
// in a replay or a resumed run, however calls are scheduled.
func callPlace(ctx context.Context) string {
	place, _ := ctx.Value(placeKey{}).(string)
	return place
}

// act gives a message's calls their results. Neighbouring calls that only read run side by side; the
// others keep their order.
func (s *Session) act(ctx context.Context, message session.Message) error {
	calls := message.Calls()
	ctx = s.doubted.In(ctx)
	defer s.doubted.Note(calls)
	done, err := s.recall(ctx, calls)
	for err == nil && done < len(calls) {
		first, count := done, max(1, s.leadingReads(calls[done:]))
		batch, failures := calls[first:first+count], make([]error, count)
		run := func() {
			var group errgroup.Group
			group.SetLimit(parallelCalls)
			for i, call := range batch {
				group.Go(func() error {
					place := fmt.Sprintf("%d.%d", s.steps, first+i+1)
					failures[i] = s.run(context.WithValue(ctx, placeKey{}, place), call, message.Truncated)
					return nil
				})
			}
			_ = group.Wait() // failures has the errors
		}
		record := func() { err = s.record(ctx, batch, failures) }
		if s.effect(batch[0]) == tools.Writes {
			changeErr := s.team.Memory.Change(ctx, s.id, s.workspace.View, run, record)
			err = cmp.Or(changeErr, err)
		} else {
			run()
			record()
		}
		done += count
	}
	return err
}

// recall fills in the calls that an earlier run finished, and returns how many those are.
func (s *Session) recall(ctx context.Context, calls []*session.Call) (int, error) {
	for i, call := range calls {
		finished, ok, err := s.team.Memory.Result(ctx, s.id)
		if err != nil || !ok {
			return i, err
		}
		*call = finished
	}
	return len(calls), nil
}

func (s *Session) effect(call *session.Call) tools.Effect {
	tool, _ := s.role.tool(call.Tool) // an unknown one does nothing, which counts as reading
	return tool.Effect
}

func (s *Session) leadingReads(calls []*session.Call) int {
	if n := slices.IndexFunc(calls, func(call *session.Call) bool { return s.effect(call) != tools.Reads }); n >= 0 {
		return n
	}
	return len(calls)
}

// record journals finished calls, up to one that ends the task.
func (s *Session) record(ctx context.Context, calls []*session.Call, failures []error) error {
	for i, call := range calls {
		if stop, ok := errors.AsType[*session.Stop](failures[i]); ok || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), error(stop))
		}
		if rule, denied := tools.DeniedBy(call); denied {
			s.team.Journal.Record(s.id, session.Denial{Role: s.role.Name, Tool: call.Tool, Input: asJSON(call.Input), Rule: rule})
		}
		s.team.Journal.Record(s.id, *call)
	}
	return nil
}

// run makes one call and stores its result in it.
func (s *Session) run(ctx context.Context, call *session.Call, truncated bool) (err error) {
	defer session.CatchPanic(&err)
	call.Time.Start = time.Now().UTC()
	var result tools.Result
	tool, err := s.admit(call.Tool)
	if err == nil && truncated {
		err = errors.New("not run, because the reply hit the output limit; send less at a time")
	}
	if err == nil {
		result, err = tool.Run(ctx, s.workspace, call.Input)
	}
	mask := s.team.Secrets.Mask
	call.Time.End, call.Title, call.Metadata = time.Now().UTC(), mask(result.Title), result.Metadata
	if err != nil {
		call.Status, call.Error = session.CallError, mask(err.Error())
	} else {
		call.Status, call.Output = session.CallCompleted, mask(result.Output)
	}
	return err
}

// asJSON returns a call's input as an object, even if the model wrote something else.
func asJSON(input string) json.RawMessage {
	const shallow = 10_000 // so few bytes cannot nest past encoding/json's limit, even inside an event
	if len(input) <= shallow && json.Unmarshal([]byte(input), new(map[string]json.RawMessage)) == nil {
		return json.RawMessage(input)
	}
	wrapped, _ := json.Marshal(map[string]string{"text": input}) // strings always encode
	return wrapped
}
