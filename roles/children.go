package roles

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"
)

var errCancelled = errors.New("the operator cancelled it")

// children is the sub-agents of one task that are running or queued.
type children struct {
	mu     sync.Mutex
	slots  *semaphore.Weighted
	cancel map[string]context.CancelCauseFunc
}

// slot is one sub-agent's claim on one of the places that subAgents.maxConcurrent allows. A sub-agent gives
// its place up while it waits for its own, so a queue of waiting parents cannot form.
type slot struct {
	parent *Session
	slots  *semaphore.Weighted

	mu      sync.Mutex
	held    bool
	waiting int
}

// enrol makes a sub-agent known, so that it can be cancelled while it queues too. The caller must call leave.
func (t *Team) enrol(ctx context.Context, parent *Session, id string) (_ context.Context, turn *slot, leave func()) {
	c := &t.children
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slots == nil {
		c.slots, c.cancel = semaphore.NewWeighted(int64(t.Config.SubAgents.MaxConcurrent)), map[string]context.CancelCauseFunc{}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	c.cancel[id], turn = cancel, &slot{parent: parent, slots: c.slots}
	return ctx, turn, func() {
		turn.release()
		cancel(nil)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.cancel, id)
	}
}

func (s *slot) acquire(ctx context.Context) error {
	if s.held = s.slots.Acquire(ctx, 1) == nil; !s.held {
		return context.Cause(ctx)
	}
	return nil
}

func (s *slot) release() {
	if s.held {
		s.held = false
		s.slots.Release(1)
	}
}

// lend frees the place until every borrower has called back. A session that is no sub-agent has none to lend.
func (s *slot) lend(ctx context.Context) (back func()) {
	if s == nil {
		return func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting++
	s.release()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.waiting--; s.waiting == 0 {
			_ = s.acquire(ctx) // fails only if the context has ended, and so has the session
		}
	}
}

// Children lists the ids of the sub-agents that are running or queued.
func (t *Team) Children() []string {
	t.children.mu.Lock()
	defer t.children.mu.Unlock()
	return slices.Sorted(maps.Keys(t.children.cancel))
}

// Cancel stops a sub-agent, with its own, if it is still there. Its parent is told, and goes on.
func (t *Team) Cancel(id string) {
	t.children.mu.Lock()
	defer t.children.mu.Unlock()
	if cancel, ok := t.children.cancel[id]; ok {
		cancel(errCancelled)
	}
}
