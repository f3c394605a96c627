package workspace

import (
	"context"
	"slices"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/sandbox"
)

// Draft returns a view in which to make a change. The checks never run in it. With no commands to run, of the
// task's or of an agent's, it needs no process. The caller closes it.
func (w *Workspace) Draft(ctx context.Context, agentRunsCommands bool) (*View, error) {
	draft, err := w.open(ctx, sandbox.Access{FilesOnly: !agentRunsCommands && len(w.Task.Fix) == 0, Show: w.leftovers}, nil)
	if err == nil && draft.showsCheckout {
		draft.undoUserEditsFirst()
	}
	return draft, err
}

// Fix runs the task's fix commands on a draft, and discards what they do to paths that may not change.
// One that fails is no verdict: a formatter fails on broken syntax, which the checks will explain.
func (w *Workspace) Fix(ctx context.Context, draft *View, before *gitrepo.Change) (*gitrepo.Change, error) {
	if len(w.Task.Fix) == 0 {
		return before, nil
	}
	for _, command := range w.Task.Fix {
		check, err := checks.Exec(ctx, draft, w.Logs, "fix", command, nil)
		if err != nil {
			return nil, err
		}
		if !check.Green() {
			w.Journal.Notef("fix command %q exited %d: %s", command, check.ExitCode, plain.Line(check.Excerpt, 300))
		}
	}
	change, err := draft.Differences(ctx)
	if err != nil {
		return nil, err
	}
	forbidden := slices.DeleteFunc(change.Since(before), func(path string) bool { return w.Writable(path) == nil })
	if len(forbidden) == 0 {
		return change, nil
	}
	if err := draft.Restore(ctx, before.Tree, forbidden); err != nil {
		return nil, err
	}
	return draft.Snapshot(ctx)
}

// AddLockfiles fetches what the change in a draft declares, and returns it with the lockfiles that follow.
func (w *Workspace) AddLockfiles(ctx context.Context, draft *View, change *gitrepo.Change) (*gitrepo.Change, error) {
	locks, err := w.Refetch(ctx, change)
	locks = slices.DeleteFunc(locks, func(lock gitrepo.File) bool { return w.allowed(lock.Path) != nil })
	if err != nil || len(locks) == 0 {
		return change, err
	}
	if err := draft.Write(locks); err != nil {
		return nil, err
	}
	return draft.Snapshot(ctx)
}
