package runner

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/model"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/guard"
	"powermode/sandbox"
)

// job is one task being run.
type job struct {
	*Plan
	task    plannedTask
	journal *session.Journal
	logs    *checks.Logs
	team    *roles.Team
	guard   *guard.Guard
	past    *past
	memory  *memory
	// tip is where the task's branch was at the start.
	tip gitrepo.Hash

	workspace sandbox.Workspace
	// work is the view in which the change is made. The checks never run in it.
	work *site
	// pins undo, in each new view, what the user has done to the checkout since the start.
	pins []gitrepo.File

	baseline  *trial
	iteration int
	// edited maps each path that a model changed to the tree in which it first did so.
	edited map[string]gitrepo.Hash
	// fetched maps each manifest whose dependencies were fetched again to the key of that refetch.
	fetched map[string]string
	// best is the patch to keep if the task fails.
	best *attempt
	// diffed is the last change whose diff was needed: the Verifier's is the one that is delivered.
	diffed struct {
		base, tree gitrepo.Hash
		gitrepo.Diff
	}
}

// outcome is how a task succeeded.
type outcome struct {
	status   session.Status
	evidence session.Evidence
	detail   string
	// answer is the model's last word: a plan, or what it changed and why.
	answer  string
	change  *gitrepo.Change
	relaxed []session.Relaxation
}

func (p *Plan) newJob(task plannedTask) *job {
	j := &job{Plan: p, task: task, edited: map[string]gitrepo.Hash{}, logs: &checks.Logs{Dir: filepath.Join(p.Out, task.ID, "logs"), Secrets: p.secrets}}
	j.guard = &guard.Guard{Task: task.Task, Dir: p.repo.Prefix, TaskFile: p.repo.Relative(task.File), Source: p.repo, Start: p.start}
	return j
}

// runTask records a task from start to end. Only a failure to record is an error.
func (p *Plan) runTask(ctx context.Context, task plannedTask) (ended session.TaskEnded, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	j := p.newJob(task)
	client, observe, err := p.modelFor(task, stop)
	if err != nil {
		return ended, err
	}
	if err := j.openJournal(observe); err != nil {
		return ended, err
	}
	j.seatTeam(client)
	ended = j.conclude(ctx)
	j.journal.Record("", ended)
	j.leaveWorkspace(ctx)
	return ended, j.journal.Close()
}

// started is the first event of a task's journal.
func (p *Plan) started(task plannedTask) session.TaskStarted {
	return session.TaskStarted{
		Format: session.Format, Title: task.Title, Goal: task.GoalText(), Verify: task.Verify, Directory: p.dir(), Prefix: p.repo.Prefix,
		Base: p.repo.Head.String(), Branch: p.startingBranch(), Member: !p.isResult(task), Replay: p.options.Replay != "",
	}
}

// seatTeam gives the task's sessions their model: first what the journal remembers, then the real one, under
// what is left of the budget.
func (j *job) seatTeam(client model.Client) {
	meter := j.metered(client)
	for _, charge := range j.past.charges {
		_ = meter.charge(charge.session, charge.model, charge.usage) // the next call is refused if nothing is left
	}
	j.memory = newMemory(j, meter)
	j.team = j.newTeam(j.memory)
	j.team.Memory = j.memory
	j.team.SkipSessions(j.past.serial)
}

// conclude runs the task, and names its ending, whatever that is.
func (j *job) conclude(ctx context.Context) session.TaskEnded {
	limit := j.task.Budget.Or(config.DefaultBudget).Time()
	ctx, cancel := context.WithTimeoutCause(ctx, limit-j.past.elapsed, session.Stopf(session.Budget, "the task used all of its %s (budget.minutes)", limit))
	defer cancel()
	result, err := j.run(ctx)
	if err = cmp.Or(context.Cause(ctx), err); err == nil {
		var ended session.TaskEnded
		// Nothing interrupts a delivery, so that the report and the branch agree.
		if ended, err = j.deliver(context.WithoutCancel(ctx), result); err == nil {
			if ended.Commit != "" {
				j.bundle(context.WithoutCancel(ctx))
			}
			return ended
		}
	}
	ended := failure(err)
	const salvageTime = time.Second // a signal must end the run within two
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), salvageTime)
	defer cancel()
	if err := j.attachPatch(ctx, &ended, j.salvage(ctx)); err != nil {
		j.journal.Notef("the patch could not be saved: %v", err)
	}
	return ended
}

func failure(err error) session.TaskEnded {
	if stop, ok := errors.AsType[*session.Stop](err); ok {
		return session.TaskEnded{Status: stop.Reason.Status(), Reason: stop.Reason, Detail: err.Error()}
	}
	if errors.Is(err, context.Canceled) {
		return session.TaskEnded{Status: session.Cancelled, Detail: err.Error()}
	}
	return session.TaskEnded{Status: session.Errored, Reason: session.Environment, Detail: err.Error()}
}

// salvage returns the best change of a task that did not pass: its best iteration, else its unfinished one.
func (j *job) salvage(ctx context.Context) *gitrepo.Change {
	if j.best != nil {
		return j.best.change
	}
	if j.work == nil {
		return nil
	}
	change, _ := j.work.snapshot(ctx) // without one there is no patch
	return change
}

func (j *job) attachPatch(ctx context.Context, ended *session.TaskEnded, change *gitrepo.Change) error {
	if change == nil {
		return nil
	}
	change, err := j.scrub(ctx, change)
	if err != nil {
		return err
	}
	diff, err := j.diff(ctx, change)
	ended.Tree, ended.Summary, ended.Patch = change.Tree.String(), diff.Stat, []byte(j.secrets.Mask(string(diff.Patch)))
	return err
}

// writable says why a path may not change, if it may not.
func (j *job) writable(path string) error {
	return cmp.Or(j.repo.CheckPath(path), j.guard.Writable(path))
}
