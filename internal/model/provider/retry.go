package provider

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"powermode/internal/model"
	"powermode/internal/session"
)

// attempts is how often a call may fail in each way. A kind that is left out ends it at once.
var attempts = map[faultKind]int{busy: 16, flaky: 12, broken: 12, unreachable: 5, silent: 4, garbled: 4}

// mostDoublings caps the pause between attempts, at 16 s.
const mostDoublings = 6

// persist makes attempts until one succeeds or there is no hope. Nothing of a failed one is kept, so no
// tool runs twice, and none runs from a reply that was cut.
func (c *call) persist(ctx context.Context) (session.Message, error) {
	failures, known := map[faultKind]int{}, c.adaptations
	for try := 0; ; try++ {
		if err := c.gate.pass(ctx); err != nil {
			return session.Message{}, cmp.Or(context.Cause(ctx), c.stop(err))
		}
		var err error
		if c.limit, err = c.outputLimit(ctx); err != nil {
			return session.Message{}, err
		}
		message, failure := c.attempt(ctx)
		if failure == nil {
			c.learn(known, c.adaptations)
			c.warnOfTools()
			return message, nil
		}
		failures[failure.kind]++
		wait, err := c.plan(ctx, failure, try, failures[failure.kind])
		if c.OnFault != nil && (err == nil || message.Usage != session.Usage{}) {
			c.OnFault(session.Fault{
				Model: c.Model, Cause: failure.text, Retry: err == nil, WaitSeconds: wait.Seconds(), Usage: message.Usage,
			})
		}
		if err == nil {
			err = sleep(ctx, wait)
		}
		if err != nil {
			return session.Message{}, err
		}
	}
}

// plan says how long to wait before the next attempt, or why there will be none.
func (c *call) plan(ctx context.Context, failure *fault, try, times int) (time.Duration, error) {
	if failure.window > 0 {
		c.toldWindow.Store(int64(failure.window))
	}
	adapted := c.adapt(failure)
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case adapted:
		return 0, nil
	case failure.kind == overflow:
		return 0, c.stop(&model.Overflow{Window: failure.window, Cause: hinted(failure, c.windowHint)})
	case attempts[failure.kind] == 0:
		return 0, c.stop(hinted(failure, c.hint(failure.status)))
	case times >= attempts[failure.kind]:
		return 0, c.stop(fmt.Errorf("gave up after %d attempts: %w", try+1, failure))
	case failure.kind == silent:
		c.silence *= 2 // the model may only be slow
	}
	backOff := c.router.firstWait << min(try, mostDoublings)
	wait := max(backOff/2+rand.N(backOff/2), failure.wait)
	if failure.kind == busy || failure.wait > 0 {
		c.gate.hold(wait, failure)
	}
	if err := affordable(ctx, wait, failure); err != nil {
		return 0, c.stop(err)
	}
	return wait, nil
}

func (c *call) hint(status int) string {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "check " + c.keyVars[0]
	case status == http.StatusNotFound && c.title == "openai":
		return "check the model's name and OPENAI_BASE_URL; for a host without the Responses API, name the model compatible/" + c.id
	case status == http.StatusNotFound:
		return "check the model's name and " + c.urlVar
	case status/100 == 3:
		return "redirects are not followed; set " + c.urlVar + " to the final address"
	}
	return ""
}

func hinted(err error, hint string) error {
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, hint)
}

func affordable(ctx context.Context, wait time.Duration, cause error) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
		return fmt.Errorf("a wait of %s is more than the task has left (budget.minutes): %w", wait.Round(time.Second), cause)
	}
	return nil
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// gate holds back all the callers of a model while its provider is busy.
type gate struct {
	mu    sync.Mutex
	until time.Time
	cause error
}

func (g *gate) hold(wait time.Duration, cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(wait); until.After(g.until) {
		g.until, g.cause = until, cause
	}
}

func (g *gate) pass(ctx context.Context) error {
	for {
		g.mu.Lock()
		wait, cause := time.Until(g.until), g.cause
		g.mu.Unlock()
		if wait <= 0 {
			return nil
		}
		// The jitter keeps those who waited from all arriving at once.
		wait += rand.N(min(wait/4, time.Second) + 1)
		if err := affordable(ctx, wait, cause); err != nil {
			return err
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}
