package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
)

// Resumption is what the operator adds to a run that goes on.
type Resumption struct {
	Message string
	// Budget and MaxIterations raise each task's limits, where they are higher.
	Budget        config.Budget
	MaxIterations int
	// ModelNamed means that the model comes from the flag, and not from its variable.
	ModelNamed bool

	// going maps each task that goes on to the instruction that it gets.
	going map[string]string
	// pins undo what has become of the checkout since the run began.
	pins []gitrepo.File
}

// plan makes the plan of the run in options.Out again.
func (r *Resumption) plan(ctx context.Context, options Options) (*Plan, error) {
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
	if r.Budget.USD <= saved.BudgetUSD { // the run's own limit, given again by the same environment, raises nothing
		r.Budget.USD = 0
	}
	if !r.ModelNamed && options.Model == saved.ModelVariable { // which the run's --model has already overruled
		options.Model = ""
	}
	p, err := openPlan(ctx, saved.restore(options, r.Budget.USD))
	if err != nil {
		return nil, err
	}
	p.Out, p.tasks, p.roster, p.repo.Prefix, p.resumption = out, saved.Tasks, saved.Roster, saved.Prefix, r
	if err := p.chooseWhatGoesOn(saved); err != nil || len(r.going) == 0 {
		return p, err
	}
	if head := p.repo.Head.String(); head != saved.Head {
		return nil, fmt.Errorf("HEAD has moved: the run began at %s, and %s is at %s; check out the first to resume it", saved.Head, p.repo.Root, head)
	}
	if p.start.Tree.String() != saved.Tree {
		if r.pins, err = p.repo.Rewind(ctx, p.start, saved.Uncommitted); err != nil {
			return nil, err
		}
	}
	return p, p.save()
}

// restore adds what the run was started with to what is given now.
func (s savedPlan) restore(options Options, usd float64) Options {
	if options.Dir == "" {
		options.Dir = "."
		if info, err := os.Stat(s.Dir); err == nil && info.IsDir() {
			options.Dir = s.Dir
		}
	}
	options.Model, options.Replay, options.BudgetUSD = cmp.Or(options.Model, s.Model), s.Replay, s.BudgetUSD
	if usd > cmp.Or(s.BudgetUSD, defaultRunUSD) {
		options.BudgetUSD = usd
	}
	options.Batch, options.Delivery = s.Batch, s.Delivery
	return options
}

func (p *Plan) chooseWhatGoesOn(saved savedPlan) error {
	r := p.resumption
	r.going = map[string]string{}
	for i := range p.tasks {
		task := &p.tasks[i]
		past, err := loadPast(filepath.Join(p.Out, task.ID))
		if err != nil {
			return err
		}
		roomier := p.raiseLimits(task) || p.options.BudgetUSD > saved.BudgetUSD || p.config.MaxSteps > saved.MaxSteps
		switch ended := past.ended; {
		case past.damaged:
		case r.Message != "" && !task.Combines && (len(p.tasks) == 1 || ended == nil || !ended.Status.OK()):
			r.going[task.ID] = r.Message
		case ended == nil, !ended.Status.OK() && ended.Status != session.Failed, task.Combines && len(r.going) > 0,
			roomier && slices.Contains([]session.Reason{session.Budget, session.MaxIterations, session.MaxSteps}, ended.Reason):
			r.going[task.ID] = ""
		}
		if _, goesOn := r.going[task.ID]; !goesOn {
			for _, charge := range past.charges {
				p.models.usd.charge(dollars(charge.usage.CostUSD))
			}
			continue
		}
		if task.Masked {
			return fmt.Errorf("a command of %s holds the value of a secret, which is never stored; run it again, or use a variable and --env", task.ID)
		}
		if err := cmp.Or(session.CheckIdle(filepath.Join(p.Out, task.ID)), p.checkBudget(*task)); err != nil {
			return err
		}
	}
	return nil
}

// raiseLimits takes higher limits from the flags and from the task's file, and reports whether it found any.
func (p *Plan) raiseLimits(task *plannedTask) (raised bool) {
	sources := []config.Task{{Budget: p.resumption.Budget, MaxIterations: p.resumption.MaxIterations}}
	if now, err := config.LoadTask(task.File); err == nil || task.File == "" { // on another machine it may be gone
		sources = append(sources, now.WithDefaults(p.config))
	}
	was := task.Budget.Or(config.DefaultBudget)
	for _, source := range sources {
		raised = slices.Contains([]bool{
			raised,
			raise(&task.Budget.USD, was.USD, source.Budget.USD),
			raise(&task.Budget.Tokens, was.Tokens, source.Budget.Tokens),
			raise(&task.Budget.Minutes, was.Minutes, source.Budget.Minutes),
			raise(&task.MaxIterations, task.MaxIterations, source.MaxIterations),
		}, true)
	}
	return raised
}

// raise sets a limit to offer if that is above what was in force.
func raise[T cmp.Ordered](limit *T, was, offer T) bool {
	if offer > was {
		*limit = max(*limit, offer)
	}
	return offer > was
}

// openJournal starts a task's journal or, in a resumed run, goes on with it and loads the task's past.
func (j *job) openJournal(observe session.Observer) (err error) {
	dir := filepath.Join(j.Out, j.task.ID)
	j.past = newPast()
	if j.task.Combines { // it calls no model, and its members may have changed
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	j.journal, err = session.CreateJournal(dir, j.task.ID, j.secrets, observe)
	if errors.Is(err, fs.ErrExist) && j.resumption != nil {
		if j.journal, err = session.ReopenJournal(dir, j.task.ID, j.secrets, observe); err == nil {
			j.past, err = loadPast(dir)
		}
	}
	if err != nil {
		return err
	}
	if j.past.started == nil {
		j.journal.Record("", j.started(j.task))
	}
	if j.resumption == nil {
		return nil
	}
	instruction := j.resumption.going[j.task.ID]
	j.journal.Record("", session.Resumed{Message: instruction})
	j.past.resume(instruction)
	j.journal.Omit(j.past.known)
	j.pins = slices.Clone(j.resumption.pins)
	if len(j.past.instructions) > 0 {
		j.task.Goal, j.task.When = j.task.GoalText()+"\n\n"+strings.Join(j.past.instructions, "\n\n"), config.Always
		j.guard.Task.Goal = j.task.Goal
	}
	return nil
}

// settled reports whether a resumed run leaves a task as it is.
func (p *Plan) settled(task plannedTask) bool {
	if p.resumption == nil {
		return false
	}
	_, going := p.resumption.going[task.ID]
	return !going
}
