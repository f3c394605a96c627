// Package pipeline holds the order of a task's steps, in one file for each mode. Nothing below it knows of modes.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/attempt"
	"powermode/runner/deliver"
	"powermode/runner/history"
	"powermode/runner/prove"
	"powermode/runner/workspace"
)

// Mode is a kind of work: Build, Fixup, Verify, Answer or Combine.
type Mode interface {
	run(ctx context.Context, s *steps) (outcome, error)
}

// Task is a task that is ready to run, with all that it may need.
type Task struct {
	config.Task
	// Detected means that nothing named the checks.
	Detected bool
	// Replayed means that the model's replies come from a recording.
	Replayed bool
	Checkout *workspace.Checkout
	Journal  *session.Journal
	History  *history.History
	Agents   attempt.Agents
}

// outcome is how a mode ends well. It names no status, so a mode cannot pass a change that has no proof.
type outcome struct {
	proof *prove.Proof
	to    deliver.Target
	deliver.Account
	// Where there is no proof, answered marks Text as the task's answer, or else unchanged that there was nothing to do.
	answered, unchanged bool
}

func unchanged(why string) outcome {
	return outcome{unchanged: true, Account: deliver.Account{Detail: why}}
}

// Run takes a task through a mode's steps, and records and returns its ending, whatever that is.
func Run(ctx context.Context, task Task, mode Mode) session.TaskEnded {
	s := &steps{Task: task}
	ended, err := s.finish(ctx, mode)
	if err != nil {
		ended = s.failure(ctx, err)
	}
	task.Journal.Record("", ended)
	s.cleanUp(ctx)
	return ended
}

func (s *steps) finish(ctx context.Context, mode Mode) (ended session.TaskEnded, err error) {
	defer session.CatchPanic(&err)
	limit := s.Budget.Or(config.DefaultBudget).Time()
	timeUp := session.Stopf(session.Budget, "the task used all of its %s (budget.minutes)", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit-s.History.Elapsed, timeUp)
	defer cancel()
	result, err := mode.run(ctx, s)
	switch err := cmp.Or(context.Cause(ctx), err); {
	case err != nil:
		return ended, err
	case result.answered:
		return session.TaskEnded{Status: session.Answered, Answer: result.Text}, nil
	case result.unchanged:
		return session.TaskEnded{Status: session.Unchanged, Detail: result.Detail, Caveats: s.caveats}, nil
	case result.proof == nil:
		return ended, session.Stopf(session.Internal, "the task's steps ended with no proof")
	}
	if s.Replayed {
		result.Caveat = "The model's replies were replayed from a recording."
	}
	// Nothing interrupts a delivery, so that the report and the branch agree.
	return deliver.Deliver(context.WithoutCancel(ctx), s.Checkout, s.Journal, result.proof, result.Account, result.to)
}

// failure is the ending of a task that did not pass, with the best patch that it has.
func (s *steps) failure(ctx context.Context, cause error) session.TaskEnded {
	ended := session.EndingOf(cause)
	const salvageTime = time.Second // a signal must end the run within two
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), salvageTime)
	defer cancel()
	if err := s.attachBest(ctx, &ended); err != nil {
		s.Journal.Notef("the patch could not be saved: %v", err)
	}
	return ended
}

func (s *steps) attachBest(ctx context.Context, ended *session.TaskEnded) (err error) {
	defer session.CatchPanic(&err)
	change := s.best
	if change == nil && s.draft != nil {
		change, _ = s.draft.Snapshot(ctx) // without one there is no patch
	}
	if change == nil || change.Empty() { // a resumed task may fail before it gets its edits back
		last := s.History.LastPatch
		ended.Tree, ended.Summary, ended.Patch = last.Tree, last.Summary, last.Patch
		return nil
	}
	return deliver.AttachPatch(ctx, s.Checkout, change, ended)
}

// cleanUp removes the workspace. A cancelled run does not wait for a large copy to go: the next run clears it.
func (s *steps) cleanUp(ctx context.Context) {
	if s.workspace == nil {
		return
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		var err error
		if s.draft != nil {
			err = s.draft.Close()
		}
		if err := errors.Join(err, s.workspace.Close()); err != nil {
			s.Journal.Notef("the workspace could not be removed: %v", err)
		}
	}()
	const grace = 500 * time.Millisecond
	select {
	case <-closed:
	case <-ctx.Done():
		select {
		case <-closed:
		case <-time.After(grace):
		}
	}
}

// steps holds the steps that modes share, and what has to outlast a mode that fails.
type steps struct {
	Task
	workspace *workspace.Workspace
	// best is the patch to keep if the task fails. Without one, it is what the draft holds.
	best  *gitrepo.Change
	draft *workspace.View
	// caveats qualify checks that already pass.
	caveats []string
}
