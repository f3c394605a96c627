package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/session"
	"powermode/roles/tools"
	"powermode/runner/prove"
	"powermode/runner/workspace"
)

// Diagnosis is how one thing that a run needs stands. Err, if set, names the fix.
type Diagnosis struct {
	Subject, State string
	Err            error
}

// Doctor tries what a run would need, in the way that a run would, and tells of each in turn. The task is
// the first that options names, else the config's or the detected checks. Each model gets one tiny request.
func Doctor(ctx context.Context, options Options, tell func(Diagnosis)) error {
	p, err := openPlan(ctx, options, nil)
	if err != nil {
		tell(Diagnosis{Subject: "git and config", Err: err})
		return nil
	}
	tell(Diagnosis{Subject: "git and config", State: fmt.Sprintf("%s at %.12s", p.Repo.Root, p.Repo.Head)})
	tasks, err := readTasks(options)
	if err != nil {
		return err
	}
	task, inputErr := config.Task{ID: "doctor"}, p.addTasks(tasks)
	if inputErr == nil && len(p.tasks) > 0 {
		task = p.tasks[0].Task
	}
	if err := p.examineWorkspace(ctx, task, inputErr, tell); err != nil {
		return err
	}
	names := p.modelNames()
	slices.Sort(names)
	if len(names) == 0 {
		names = []string{""} // whose error says how to name one
	}
	for _, name := range slices.Compact(names) {
		tell(p.examineModel(ctx, name))
	}
	return context.Cause(ctx)
}

func (p *Plan) examineWorkspace(ctx context.Context, task config.Task, inputErr error, tell func(Diagnosis)) (err error) {
	p.Out, err = os.MkdirTemp("", "powermode-doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(p.Out)
	var prepared session.Prepared
	journal, err := session.CreateJournal(p.Out, task.ID, p.Secrets, func(event session.Event) {
		if data, ok := event.Data.(session.Prepared); ok {
			prepared = data
		}
	})
	if err != nil {
		return err
	}
	defer journal.Close()
	ws, err := prove.Open(p.Checkout, task, workspace.Landing{}, journal)
	tell(Diagnosis{"sandbox", strings.Join(append([]string{prepared.Sandbox}, prepared.Open...), "\nopen: "), err})
	if err != nil {
		return nil
	}
	defer ws.Close()
	if inputErr != nil {
		tell(Diagnosis{Subject: "checks", Err: inputErr})
		return nil
	}
	limit := task.Budget.Or(config.DefaultBudget).Time()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("they outlast the task's budget.minutes"))
	defer cancel()
	state := " pass"
	prover, err := prove.New(ctx, ws, false)
	if err == nil && !prover.Baseline.Green {
		state = " run, and fail, so there is work for a model"
	}
	tell(Diagnosis{"checks", task.CheckList() + state, err})
	return nil
}

func (p *Plan) examineModel(ctx context.Context, name string) Diagnosis {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := p.router.Complete(ctx, model.Request{
		Model: name, Role: "verifier", Session: "doctor", System: "This is a test of tool calling.",
		Tools:    []model.Tool{tools.Verdict.Spec()},
		Messages: []session.Message{session.Say(`Call verdict, with met true and the reason "test".`)},
	})
	if err == nil && len(reply.Calls()) == 0 {
		err = fmt.Errorf("%s answers, but did not call a tool when asked to; "+
			"choose a model that can, or turn on tool calling in its server", name)
	}
	state := name + " takes its key, and calls tools"
	if !p.router.Priced(name) {
		state += "\nits price is unknown, so only token and time limits bind; `modelInfo` in " + config.FileName + " can give it"
	}
	if err != nil {
		err = errors.New(p.Secrets.Mask(err.Error()))
	}
	return Diagnosis{"key and model", state, err}
}
