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

// act runs a message's calls, filling in their results, and returns the rules that refused any.
// Neighbouring calls that only read run side by side; the others keep their order.
func (s *Session) act(ctx context.Context, message session.Message) (denials []string, err error) {
	for calls := message.Calls(); len(calls) > 0; {
		count := slices.IndexFunc(calls, func(call *session.Call) bool {
			tool, _ := s.role.tool(call.Tool)
			return tool.Effect != tools.Reads
		})
		if count < 0 {
			count = len(calls)
		}
		batch, failures := calls[:max(count, 1)], make([]error, max(count, 1))
		var group errgroup.Group
		group.SetLimit(parallelCalls)
		for i, call := range batch {
			place := fmt.Sprintf("%d.%d", s.steps, len(message.Calls())-len(calls)+i+1)
			group.Go(func() error {
				failures[i] = s.run(context.WithValue(ctx, placeKey{}, place), call, message.Truncated)
				return nil
			})
		}
		_ = group.Wait() // failures has the errors
		for i, call := range batch {
			if stop, ok := errors.AsType[*session.Stop](failures[i]); ok || ctx.Err() != nil {
				return denials, cmp.Or(context.Cause(ctx), error(stop))
			}
			if denied, ok := errors.AsType[*tools.Denied](failures[i]); ok {
				denials = append(denials, denied.Rule)
				s.team.Journal.Record(s.id, session.Denial{Role: s.role.Name, Tool: call.Tool, Input: asJSON(call.Input), Rule: denied.Rule})
			}
			s.team.Journal.Record(s.id, *call)
		}
		calls = calls[len(batch):]
	}
	return denials, nil
}

// run makes one call and stores its result in it.
func (s *Session) run(ctx context.Context, call *session.Call, truncated bool) error {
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
	if json.Unmarshal([]byte(input), new(map[string]json.RawMessage)) == nil {
		return json.RawMessage(input)
	}
	wrapped, _ := json.Marshal(map[string]string{"text": input}) // strings always encode
	return wrapped
}
