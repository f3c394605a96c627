package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/attempt"
	"powermode/runner/control"
	"powermode/runner/history"
	"powermode/runner/pipeline"
	"powermode/runner/publish"
)

// runTask records a task from start to end. Only a failure to record is an error.
func (p *Plan) runTask(ctx context.Context, task plannedTask, control *control.Server) (ended session.TaskEnded, err error) {
	defer session.CatchPanic(&err)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	client, observe, err := p.modelFor(task, stop)
	if err != nil {
		return ended, err
	}
	journal, past, err := p.openJournal(task, observe)
	if err != nil {
		return ended, err
	}
	defer func() { err = errors.Join(err, journal.Close()) }()
	mode := p.command.mode(p, task, past)
	if combine, ok := mode.(pipeline.Combine); ok {
		task.Task = combine.Members.Task(task.Task)
	}
	if past.Started == nil {
		journal.Record("", p.started(task))
	}
	if resumed, ok := p.resumed[task.ID]; ok {
		past.Resume(journal, session.Resumed{Message: resumed.instruction, Revision: task.Revision})
	}
	if task.Unfit != "" {
		ended = session.EndingOf(errors.New(task.Unfit))
		journal.Record("", ended)
		return ended, nil
	}
	for _, note := range p.idlePatterns(task) {
		journal.Notef("%s", note)
	}
	if len(past.Instructions) > 0 {
		task.Goal, task.When = plain.Paragraphs(task.GoalText(), plain.Paragraphs(past.Instructions...)), config.Always
	}
	meter := p.budget.Meter(task.Task, journal, client)
	for _, charge := range past.Charges {
		meter.Charge(charge.Session, charge.Usage)
	}
	lead, _ := roles.Agent(task.Agent, p.config) // planning has checked it
	return pipeline.Run(ctx, pipeline.Task{
		Task: task.Task, Detected: task.Detected, Replayed: p.options.Replay != "",
		Checkout: p.Checkout, Journal: journal, History: past,
		Agents: attempt.Agents{
			Config: p.config, Lead: lead, Model: p.options.Model, Client: past.Client(meter), Servers: p.servers, Control: control,
		},
	}, mode), nil
}

// modelFor returns a task's model and the observer of its journal. A replay that departs calls stop.
func (p *Plan) modelFor(task plannedTask, stop context.CancelCauseFunc) (model.Client, session.Observer, error) {
	if p.options.Replay == "" {
		return p.router, p.options.Observe, nil
	}
	recording, err := history.LoadRecording(p.options.Replay, task.ID)
	return recording, func(event session.Event) {
		p.options.Observe(event)
		if err := recording.Follow(event); err != nil {
			stop(err)
		}
	}, err
}

// openJournal starts a task's journal or, in a resumed run, goes on with it and reads what it holds.
func (p *Plan) openJournal(task plannedTask, observe session.Observer) (*session.Journal, *history.History, error) {
	dir := p.folder(task)
	if task.Combines { // it calls no model, and its members may have changed
		if err := os.RemoveAll(dir); err != nil {
			return nil, nil, err
		}
	}
	journal, err := session.CreateJournal(dir, task.ID, p.Secrets, observe)
	if !errors.Is(err, fs.ErrExist) || p.resumed == nil {
		return journal, history.New(), err
	}
	journal, err = session.ReopenJournal(dir, task.ID, p.Secrets, observe)
	if err != nil {
		return nil, nil, err
	}
	past, err := history.Load(dir)
	return journal, past, err
}

// started is the first event of a task's journal.
func (p *Plan) started(task plannedTask) session.TaskStarted {
	return session.TaskStarted{
		Format: session.Format, Title: task.Title, Goal: task.GoalText(), Verify: task.Verify,
		Directory: p.dir(), Prefix: p.Repo.Prefix, Base: p.Repo.Head.String(), Branch: publish.BaseBranch(p.Repo),
		Member: !p.isResult(task), Replay: p.options.Replay != "",
	}
}

// skip gives a task that never starts its journal. One that has a journal from before a resume keeps it.
func (p *Plan) skip(task plannedTask, why string) error {
	journal, err := session.CreateJournal(p.folder(task), task.ID, p.Secrets, p.options.Observe)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	journal.Record("", p.started(task))
	journal.Record("", session.TaskEnded{Status: session.Skipped, Detail: why})
	return journal.Close()
}
