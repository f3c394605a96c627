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
)

// Diagnosis is how one thing that a run needs stands. Err, if set, names the fix.
type Diagnosis struct {
	Subject, State string
	Err            error
}

// Doctor tries what a run would need, in the way that a run would, and tells of each in turn. The task is
// the first that options names, else the config's or the detected checks. Each model gets one tiny request.
func Doctor(ctx context.Context, options Options, tell func(Diagnosis)) error {
	options.Observe = func(session.Event) {}
	p, err := openPlan(ctx, options)
	if err != nil {
		tell(Diagnosis{Subject: "git and config", Err: err})
		return nil
	}
	tell(Diagnosis{Subject: "git and config", State: fmt.Sprintf("%s at %.12s", p.repo.Root, p.repo.Head)})
	tasks := []config.Task{{Verify: options.Verify}}
	if len(options.TaskFiles) > 0 {
		if tasks, err = readTasks(options); err != nil {
			return err
		}
	}
	task, inputErr := plannedTask{Task: config.Task{ID: "doctor"}}, p.addTasks(tasks)
	if inputErr == nil && len(p.tasks) > 0 {
		task = p.tasks[0]
	}
	if p.Out, err = os.MkdirTemp("", "powermode-doctor-"); err != nil {
		return err
	}
	defer os.RemoveAll(p.Out)
	j := p.newJob(task)
	if err := j.openJournal(options.Observe); err != nil {
		return err
	}
	j.examineWorkspace(ctx, inputErr, tell)
	names := p.modelNames()
	slices.Sort(names)
	if len(names) == 0 {
		names = []string{""} // whose error says how to name one
	}
	for _, name := range slices.Compact(names) {
		tell(p.examineModel(ctx, name))
	}
	return errors.Join(context.Cause(ctx), j.journal.Close())
}

func (j *job) examineWorkspace(ctx context.Context, inputErr error, tell func(Diagnosis)) {
	defer j.closeWorkspace()
	if err := j.openWorkspace(); err != nil {
		tell(Diagnosis{Subject: "sandbox", Err: err})
		return
	}
	tell(Diagnosis{Subject: "sandbox", State: strings.Join(append([]string{string(j.workspace.Kind())}, j.workspace.Gaps()...), "\nopen: ")})
	if inputErr != nil {
		tell(Diagnosis{Subject: "checks", Err: inputErr})
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, j.task.Budget.Or(config.DefaultBudget).Time(), errors.New("they outlast the task's budget.minutes"))
	defer cancel()
	j.task.If = ""
	state := " pass"
	_, err := j.survey(ctx)
	if err == nil && !j.baseline.green {
		state = " run, and fail, so there is work for a model"
	}
	tell(Diagnosis{"checks", j.checkList() + state, err})
}

func (p *Plan) examineModel(ctx context.Context, name string) Diagnosis {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := p.models.client.Complete(ctx, model.Request{
		Model: name, Role: "verifier", Session: "doctor", System: "This is a test of tool calling.", Tools: []model.Tool{tools.Verdict.Spec()},
		Messages: []session.Message{session.Say(`Call verdict, with met true and the reason "test".`)},
	})
	if err == nil && len(reply.Calls()) == 0 {
		err = fmt.Errorf("%s answers, but did not call a tool when asked to; choose a model that can, or turn on tool calling in its server", name)
	}
	state := name + " takes its key, and calls tools"
	if !p.models.client.Priced(name) {
		state += "\nits price is unknown, so only token and time limits bind; `modelInfo` in " + config.FileName + " can give it"
	}
	if err != nil {
		err = errors.New(p.secrets.Mask(err.Error()))
	}
	return Diagnosis{"key and model", state, err}
}
