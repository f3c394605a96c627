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
	// leftovers lists the ignored files of the checkout that the clone had, and clean is the run that failed without.
	leftovers []string
	clean     []session.Check
	opened    opened
}

// runChecks runs the checks on a change, and lends use the clone. Some runs do not count:
//   - One that fails is tried again with those of the leftovers that it did not make itself.
//   - A pass with a leftover that nothing opened is tried again without it, as that may be a stamp that says "done".
//   - So is a pass while the user is editing the checkout, whose files show through, without those edits.
func (p *Prover) runChecks(
	ctx context.Context, change *gitrepo.Change, stage session.Stage, use func(*workspace.Clone, checkRun) error,
) error {
	ws := p.workspace
	var next checkRun
	const mostTries = 6
	for range mostTries {
		again := false
		err := ws.WithClone(ctx, change, next.leftovers, func(clone *workspace.Clone) error {
			watch := clone.WatchLeftovers(next.leftovers)
			run, err := p.runIn(ctx, clone, change, stage)
			run.leftovers, run.clean = next.leftovers, next.clean
			switch opened := watch(); {
			case err != nil:
			case run.green && len(opened) < len(run.leftovers):
				next.leftovers, again = opened, true
			case run.green && !p.guard.Task.Unchecked():
				again, err = ws.PinUserEdits(ctx, clone.View)
			case !run.green && run.clean == nil:
				next = checkRun{leftovers: clone.Lacks(p.leftovers), clean: run.checks}
				again = next.leftovers != nil
			}
			switch {
			case err != nil:
				return err
			case !again:
				return use(clone, run)
			case stage == session.Baseline && !run.green:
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

func (p *Prover) runIn(ctx context.Context, clone *workspace.Clone, change *gitrepo.Change, stage session.Stage) (run checkRun, err error) {
	run = checkRun{checks: []session.Check{}, green: true, rewrite: &gitrepo.Change{Base: change.Tree, Tree: change.Tree}}
	if p.guard.Task.Unchecked() {
		return run, nil
	}
	source := changedSource(change)
	for _, command := range p.guard.Task.Verify {
		watch := clone.Watch(source)
		check, err := checks.Run(ctx, clone, p.workspace.Logs, string(stage), command)
		run.opened.add(check, watch)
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
func (p *Prover) experiment(ctx context.Context, label session.Stage, files []gitrepo.File) (results []session.Check, err error) {
	ws := p.workspace
	part := &gitrepo.Change{Base: ws.Start.Tree, Tree: ws.Start.Tree, Files: slices.Clone(files)}
	if ws.Repo.CheckWritable() == nil { // else it stays uncommitted
		part, err = ws.Repo.Rebuild(ctx, part.Base, part.Files)
	}
	if err != nil {
		return nil, err
	}
	err = p.runChecks(ctx, part, label, func(_ *workspace.Clone, run checkRun) error {
		results = run.checks
		return nil
	})
	if unfit, ok := errors.AsType[*gitrepo.Unfit](err); ok {
		unbuilt := session.Test{Name: checks.WholeSuite, Outcome: session.TestFailed, Message: unfit.Reason}
		for _, command := range p.guard.Task.Verify {
			results = append(results, session.Check{Command: command, ExitCode: 1, Tests: []session.Test{unbuilt}})
		}
		return results, nil
	}
	return results, err
}
