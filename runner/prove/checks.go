package prove

import (
	"context"
	"errors"
	"slices"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/workspace"
)

// checkRun is one run of all the checks, in a clone.
type checkRun struct {
	checks []session.Check
	green  bool
	// rewrite is what the checks did to tracked files.
	rewrite *gitrepo.Change
	lending lending
	opened  opened
}

// runChecks runs the checks on a change until the lending lets a run stand, and lends use that clone. If they pass
// while the user is editing the checkout, whose files show through, they run again with those edits undone.
func (p *Prover) runChecks(
	ctx context.Context, change *gitrepo.Change, stage session.Stage, l lending, use func(*workspace.Clone, checkRun) error,
) error {
	const mostDisturbances = 4
	ws := p.workspace
	for disturbances := 0; disturbances < mostDisturbances; {
		again := false
		err := ws.WithClone(ctx, change, l.lent, func(clone *workspace.Clone) error {
			watch := clone.WatchLeftovers()
			run, err := p.runIn(ctx, clone, change, stage)
			uses := watch()
			if err == nil && run.green && !p.guard.Task.Unchecked() {
				again, err = ws.PinUserEdits(ctx, clone.View)
			}
			if err != nil || again {
				disturbances++
				return err
			}
			l, again = l.after(run, uses, clone.Lacks)
			run.lending = l
			switch {
			case !again:
				return use(clone, run)
			case stage == session.Baseline && len(uses) == 0:
				return ws.KeepCaches(clone)
			}
			return nil
		})
		if err != nil || !again {
			return err
		}
	}
	return session.Stopf(session.Environment, "the checkout keeps changing while the checks run; leave it alone, or run on a clone")
}

func (p *Prover) runIn(
	ctx context.Context, clone *workspace.Clone, change *gitrepo.Change, stage session.Stage,
) (run checkRun, err error) {
	run = checkRun{checks: []session.Check{}, green: true, rewrite: &gitrepo.Change{Base: change.Tree, Tree: change.Tree}}
	if p.guard.Task.Unchecked() {
		return run, nil
	}
	source := slices.Concat(changedSource(change), p.builtFrom(change, clone))
	for _, command := range p.guard.Task.Verify {
		watch := clone.Watch(source)
		check, err := checks.Run(ctx, clone, p.workspace.Logs, string(stage), command)
		run.opened.add(watch, clone.NotRebuilt != nil && (len(check.Tests) > 0 || !p.guard.Lints(check)))
		if err != nil {
			return run, err
		}
		run.checks = append(run.checks, check)
	}
	before := p.Baseline.Checks
	if stage == session.Baseline {
		before = run.checks
	}
	run.green = p.guard.Green(before, run.checks)
	run.rewrite, err = clone.Rewritten(ctx)
	return run, err
}

// experiment runs the checks on a part of a change. Its results are logged, and are not the task's own.
func (t *trial) experiment(ctx context.Context, label session.Stage, files []gitrepo.File) (results []session.Check, err error) {
	ws := t.workspace
	part := &gitrepo.Change{Base: ws.Start.Tree, Tree: ws.Start.Tree, Files: slices.Clone(files)}
	if ws.Repo.CheckWritable() == nil { // else it stays uncommitted
		part, err = ws.Repo.Rebuild(ctx, part.Base, part.Files)
	}
	if err != nil {
		return nil, err
	}
	err = t.runChecks(ctx, part, label, lending{lent: t.lent, needed: t.lent}, func(_ *workspace.Clone, run checkRun) error {
		results = run.checks
		return nil
	})
	if unfit, ok := errors.AsType[*gitrepo.Unfit](err); ok {
		unbuilt := session.Test{Name: checks.WholeSuite, Outcome: session.TestFailed, Message: unfit.Reason}
		for _, command := range t.guard.Task.Verify {
			results = append(results, session.Check{Command: command, ExitCode: 1, Tests: []session.Test{unbuilt}})
		}
		return results, nil
	}
	return results, err
}
