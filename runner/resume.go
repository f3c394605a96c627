package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"powermode/internal/config"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/budget"
	"powermode/runner/history"
	"powermode/runner/provenance"
)

// Resumption is what the operator adds to a run that goes on.
type Resumption struct {
	Message string
	// ModelNamed means that the model comes from the flag, and not from its variable.
	ModelNamed bool
}

// resumedTask is a task that goes on.
type resumedTask struct {
	instruction string
	// hasPaid means that its journal holds replies.
	hasPaid bool
}

// planResumption makes the plan of the run in options.Out again. The limits in options.Flags raise each task's.
func planResumption(ctx context.Context, options Options) (*Plan, error) {
	out, err := filepath.Abs(options.Out)
	if err != nil {
		return nil, err
	}
	saved, err := loadPlan(out)
	if err != nil {
		return nil, err
	}
	if saved.Fixup || saved.Judges {
		return nil, errors.New("fixup and verify cannot be resumed; run the command again")
	}
	tasks := make([]config.Task, len(saved.Tasks))
	for i, task := range saved.Tasks {
		tasks[i] = task.Task
	}
	p, err := openPlan(ctx, saved.restore(options), tasks)
	if err != nil {
		return nil, err
	}
	p.Out, p.Repo.Prefix, p.taskSet, p.resumed = out, saved.Prefix, saved.TaskSet, map[string]resumedTask{}
	if p.dir() == saved.Dir { // then so are the tasks' files where they were
		p.workDir = cmp.Or(saved.WorkDir, p.workDir)
	}
	r := resumer{Plan: p, saved: saved, reread: map[string][]plannedTask{}}
	for _, task := range saved.Tasks {
		if err := r.add(task); err != nil {
			return nil, err
		}
	}
	if len(p.resumed) == 0 {
		return p, nil
	}
	if head := p.Repo.Head.String(); head != saved.Head {
		return nil, fmt.Errorf("HEAD has moved: the run began at %s, and %s is at %s; check out the first to resume it",
			saved.Head, p.Repo.Root, head)
	}
	if p.Start.Tree.String() != saved.Tree {
		if err := p.Repo.Rewind(ctx, p.Start, saved.Uncommitted); err != nil {
			return nil, err
		}
	}
	return p, p.save()
}

// restore adds what the run was started with to what is given now.
func (s savedPlan) restore(options Options) Options {
	if options.Dir == "" {
		options.Dir = "."
		if info, err := os.Stat(s.Dir); err == nil && info.IsDir() {
			options.Dir = s.Dir
		}
	}
	if !options.Resume.ModelNamed && options.Model == s.ModelVariable { // which the run's --model has already overruled
		options.Model = ""
	}
	options.Model, options.Replay = cmp.Or(options.Model, s.Model), s.Replay
	given := &options.Flags.Budget
	options.BudgetUSD, given.USD = runLimit(s.BudgetUSD, budget.DefaultRunUSD, given.USD)
	options.BudgetTokens, given.Tokens = runLimit(s.BudgetTokens, budget.DefaultRunTokens, given.Tokens)
	options.Batch, options.Delivery = s.Batch, s.Delivery
	return options
}

// runLimit returns a resumed run's limit, and what its tasks' are raised to, for the one that is given now.
func runLimit[T int | float64](saved, byDefault, given T) (run, tasks T) {
	switch {
	case given <= saved: // the run's own limit, given again by the same environment, raises nothing
		return saved, 0
	case given > cmp.Or(saved, byDefault):
		return given, given
	}
	return saved, given
}

// resumer fills a plan with the tasks of a saved one.
type resumer struct {
	*Plan
	saved savedPlan
	// reread holds what each task file now stands for.
	reread map[string][]plannedTask
}

// add plans a saved task again, and decides whether it goes on.
func (r resumer) add(task plannedTask) error {
	past, err := history.Load(r.folder(task))
	if err != nil {
		return err
	}
	for _, charge := range past.Charges {
		r.budget.Charge(charge.Model, charge.Usage)
	}
	message, ended := r.options.Resume.Message, past.Ended
	succeeded := ended != nil && ended.Status.OK()
	if task.Combines || succeeded && len(r.saved.Tasks) > 1 {
		message = ""
	}
	if past.Damaged || succeeded && message == "" && (!task.Combines || len(r.resumed) == 0) {
		r.tasks = append(r.tasks, task)
		return nil
	}
	task, limitsRose, err := r.update(task)
	if err != nil {
		return err
	}
	r.tasks = append(r.tasks, task)
	if ended != nil && ended.Status == session.Failed {
		ranOut := slices.Contains([]session.Reason{session.Budget, session.MaxIterations, session.MaxSteps}, ended.Reason)
		newRules := task.Revision > past.Revision && ended.Reason != session.Budget
		if goesOn := message != "" || newRules || ranOut && limitsRose || task.Combines && len(r.resumed) > 0; !goesOn {
			return nil
		}
	}
	if task.Masked {
		return fmt.Errorf("a command of %s holds the value of a secret, which is never stored; "+
			"run it again, or use a variable and --env", task.ID)
	}
	r.resumed[task.ID] = resumedTask{message, len(past.Charges) > 0}
	_, agentErr := roles.Agent(task.Agent, r.config)
	return cmp.Or(agentErr, session.CheckIdle(r.folder(task)), r.checkBudget(task))
}

// update gives a task the rules that its file now has, and the highest limits of the flags, that file and itself.
func (r resumer) update(was plannedTask) (task plannedTask, limitsRose bool, err error) {
	task = was
	now, found, err := r.readAgain(task)
	if found && !was.Masked { // whose saved commands would never equal the file's
		task, err = withRulesOf(now, was)
	}
	if err != nil {
		return task, false, err
	}
	limitsRose = r.options.BudgetUSD > r.saved.BudgetUSD || r.options.BudgetTokens > r.saved.BudgetTokens ||
		r.config.MaxSteps > r.saved.MaxSteps
	inForce := was.Budget.Or(config.DefaultBudget)
	for _, wanted := range []config.Task{r.options.Flags, now.Task} {
		raise(&task.Budget.USD, inForce.USD, wanted.Budget.USD, &limitsRose)
		raise(&task.Budget.Tokens, inForce.Tokens, wanted.Budget.Tokens, &limitsRose)
		raise(&task.Budget.Minutes, inForce.Minutes, wanted.Budget.Minutes, &limitsRose)
		raise(&task.MaxIterations, was.MaxIterations, wanted.MaxIterations, &limitsRose)
	}
	return task, limitsRose, nil
}

// withRulesOf returns a task with the rules of a later version of it. Its goal, checks and agent have to stay,
// since the journal and the reports are about those.
func withRulesOf(now, was plannedTask) (plannedTask, error) {
	task := was
	task.Scope, task.Protect, task.Setup, task.Fix, task.Timeout = now.Scope, now.Protect, now.Setup, now.Fix, now.Timeout
	task.AllowTestEdits, task.RemoveTests, task.KnownFailures = now.AllowTestEdits, now.RemoveTests, now.KnownFailures
	task.RequireEvidence, task.Masked, task.Unfit = now.RequireEvidence, now.Masked, cmp.Or(now.Unfit, was.Unfit)
	if provenance.SpecOf(task.Task, "") != provenance.SpecOf(was.Task, "") {
		task.Revision++
	}
	if was.Asked != "" && was.Asked != now.Asked || task.Validate() != nil {
		return was, fmt.Errorf("the goal, checks or agent in %s have changed, which a resumed task cannot follow; "+
			"put them back and use --message, or run the task again", was.File)
	}
	return task, nil
}

func digestOfAsked(file config.Task) string {
	return provenance.SpecOf(config.Task{Goal: file.Goal, Verify: file.Verify, AgentSettings: file.AgentSettings}, "")
}

// raise sets a limit to wanted, and notes that, if it is above what was in force.
func raise[T cmp.Ordered](limit *T, inForce, wanted T, rose *bool) {
	if wanted > inForce {
		*limit, *rose = max(*limit, wanted), true
	}
}

// readAgain returns a task as its file now has it. If it has no file, or that is gone, as it may be on another
// machine, then only the config speaks.
func (r resumer) readAgain(task plannedTask) (now plannedTask, found bool, err error) {
	if task.File == "" {
		return plannedTask{Task: config.Task{}.WithDefaults(r.config)}, false, nil
	}
	if info, err := os.Stat(r.fileOf(task)); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return now, false, nil
	}
	if _, read := r.reread[task.File]; !read {
		file, err := config.LoadTask(r.fileOf(task))
		if err == nil {
			file, err = r.asBeforeReview(context.Background(), file, task.Task)
		}
		if err != nil {
			return now, false, err
		}
		r.reread[task.File], err = r.expand(plannedTask{Task: file.WithDefaults(r.config), Asked: digestOfAsked(file)})
		if err != nil {
			return now, false, fmt.Errorf("%s: %w", task.File, err)
		}
	}
	i := slices.IndexFunc(r.reread[task.File], func(t plannedTask) bool { return t.ID == task.ID })
	if i < 0 {
		return now, false, nil
	}
	return r.reread[task.File][i], true, nil
}
