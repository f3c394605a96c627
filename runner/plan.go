// Package runner plans tasks, runs them, and records how each ended. The steps of one task are in pipeline.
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
	"powermode/internal/model/provider"
	"powermode/internal/secrets"
	"powermode/internal/session"
	"powermode/report"
	"powermode/roles"
	"powermode/roles/mcp"
	"powermode/runner/budget"
	"powermode/runner/history"
	"powermode/runner/workspace"
	"powermode/sandbox"
)

// Options is what the operator asks for.
type Options struct {
	// TaskFiles are files, or folders of them.
	TaskFiles []string
	// Flags holds the task's keys that were given as flags. They make a task with no file, or override a file's.
	Flags    config.Task
	Dir, Out string
	// KeepIdle keeps the output folder of a fixup that had nothing to do.
	KeepIdle bool
	Model    string
	Branch   string
	// Base, if set, means that nothing is changed: the change since this ref is judged.
	Base string
	// Replay is the output folder of an earlier run, whose replies stand in for the model.
	Replay string
	workspace.Confinement
	// MCPConfig is a file of MCP servers.
	MCPConfig string
	// BudgetUSD and BudgetTokens limit the whole run. Zero is the default.
	BudgetUSD    float64
	BudgetTokens int
	Batch
	Delivery
	// Resume, if set, goes on with the run in Out.
	Resume  *Resumption
	Environ []string
	// Observe is told of every event, from any goroutine.
	Observe session.Observer
	// Reported, if set, is told of the report once its files are in dir.
	Reported func(result *report.Report, dir string)
}

// Delivery is where a verified change goes, beyond its branch.
type Delivery struct {
	// Apply merges it into the working tree.
	Apply bool
	// Fixup starts from the index, repairs only staged files, and applies that, with no branch.
	Fixup bool
	// Stage adds a fixup's repair to the index.
	Stage bool
}

// Plan is a run that is ready to start.
type Plan struct {
	*workspace.Checkout
	options Options
	command command
	config  *config.Config
	router  *provider.Router
	budget  *budget.Run
	// idleItems tells of the patterns of a forEach that add no item.
	idleItems []string
	servers   []mcp.Server
	tasks     []plannedTask
	// workDir is what the tasks' files are relative to.
	workDir string
	// taskSet is the same for all shards of one batch.
	taskSet string
	// resumed holds the tasks that go on, by id. It is nil for a new run.
	resumed map[string]resumedTask
}

// plannedTask is a task with nothing left to default.
type plannedTask struct {
	config.Task
	// Branch is empty for a task that makes none.
	Branch string
	// Unfit says why the task cannot run, where that is no reason to refuse the others.
	Unfit string `json:",omitempty"`
	// Combines marks the task that merges the others.
	Combines bool `json:",omitempty"`
	// Masked means that a command holds a secret, so that the saved plan has another command.
	Masked bool `json:",omitempty"`
	// Detected means that nothing named the checks.
	Detected bool `json:",omitempty"`
	// Asked is a digest of the keys in the task's file that a resumed run cannot take anew.
	Asked string `json:",omitempty"`
	// Revision counts the times that a resumed task has taken changed rules from its file.
	Revision int `json:",omitempty"`
}

// NewPlan reads and checks all input. If it fails, nothing has run and nothing was spent.
func NewPlan(ctx context.Context, options Options) (*Plan, error) {
	shared, plan := sandbox.Share(options.Limits), planRun
	if options.Resume != nil {
		plan = planResumption
	}
	p, err := plan(ctx, options)
	if err != nil {
		shared.Close()
		return nil, err
	}
	p.Shared = shared
	return p, nil
}

// Len is the number of tasks.
func (p *Plan) Len() int { return len(p.tasks) }

func planRun(ctx context.Context, options Options) (*Plan, error) {
	p, err := planTasks(ctx, options)
	if err != nil {
		return nil, err
	}
	p.Out, err = p.claimOut(options.Out)
	if err != nil {
		return nil, err
	}
	p.hideOut()
	return p, nil
}

// planTasks returns a plan without its output folder.
func planTasks(ctx context.Context, options Options) (*Plan, error) {
	tasks, err := readTasks(options)
	if err != nil {
		return nil, err
	}
	p, err := openPlan(ctx, options, tasks)
	if err != nil {
		return nil, err
	}
	for i, task := range tasks {
		if tasks[i], err = p.asBeforeReview(ctx, task, options.Flags); err != nil {
			return nil, err
		}
	}
	return p, p.addTasks(tasks)
}

// openPlan reads the repository, and returns a plan for tasks that are yet to be added.
func openPlan(ctx context.Context, options Options, tasks []config.Task) (p *Plan, err error) {
	c := &workspace.Checkout{Secrets: secrets.Find(options.Environ), Confinement: options.Confinement}
	if err := c.Secrets.CheckPass(slices.Concat(options.PassEnv, options.SetupEnv)); err != nil {
		return nil, err
	}
	p = &Plan{Checkout: c, options: options}
	p.workDir, _ = os.Getwd() // without it, paths stay relative
	c.Repo, c.Start, p.command, err = openCommand(ctx, options, c.Secrets)
	if err != nil {
		return nil, err
	}
	if leaks := c.Repo.Leaks(c.Secrets, c.Start.Uncommitted.Base, c.Start.Uncommitted.Files); len(leaks) > 0 {
		return nil, fmt.Errorf("%s has an uncommitted change that adds the value of a secret, which would be committed with it; "+
			"undo or stash that change", c.Secrets.Mask(leaks[0]))
	}
	p.config, err = p.loadConfig(ctx, tasks)
	if err != nil {
		return nil, err
	}
	p.router = newRouter(p.config)
	p.budget = budget.NewRun(options.BudgetUSD, options.BudgetTokens, p.router)
	if options.MCPConfig != "" {
		p.servers, err = mcp.Load(options.MCPConfig, options.Environ)
	}
	return p, cmp.Or(roles.CheckAgents(p.config), err)
}

func (p *Plan) addTasks(tasks []config.Task) error {
	for _, task := range tasks {
		planned, err := p.command.plan(p, config.Merge(task, p.options.Flags))
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(task.File, "the task"), err)
		}
		for _, t := range planned {
			t.Asked = digestOfAsked(task)
			p.tasks = append(p.tasks, t)
		}
	}
	if err := p.checkOneResult(); err != nil {
		return err
	}
	if p.options.Combine {
		combination, err := p.combination()
		if err != nil {
			return err
		}
		p.tasks = append(p.tasks, combination)
	}
	files := map[string]string{}
	for _, task := range p.tasks {
		if other, taken := files[task.ID]; taken {
			return fmt.Errorf("%s and %s both have the id %q; give one another `id`", other, cmp.Or(task.File, "--combine"), task.ID)
		}
		files[task.ID] = task.File
	}
	p.taskSet = digestOfIDs(p.tasks)
	// Every shard has checked every task, so that all refuse the same input.
	p.tasks = slices.DeleteFunc(p.tasks, func(t plannedTask) bool { return !t.Combines && !p.options.Shard.holds(t.ID) })
	if p.options.Replay != "" {
		for _, task := range p.tasks {
			if _, err := history.LoadRecording(p.options.Replay, task.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOneResult refuses several tasks together with a flag that has room for one change.
func (p *Plan) checkOneResult() error {
	switch {
	case len(p.tasks) == 1 || p.options.Combine:
		return nil
	case p.options.Fixup:
		return errors.New("fixup takes one task, with no forEach; use {{files}} for the staged paths")
	case p.options.Branch != "":
		return errors.New("--branch names one branch, but there are several tasks; give each an `id`, or add --combine")
	case p.options.Apply:
		return errors.New("--apply writes one change, but there are several tasks; add --combine")
	}
	return nil
}

// dir is the folder in which commands run.
func (p *Plan) dir() string { return filepath.Join(p.Repo.Root, p.Repo.Prefix) }

// fileOf is the path of the file that a task was read from, if any.
func (p *Plan) fileOf(task plannedTask) string {
	if task.File == "" || filepath.IsAbs(task.File) {
		return task.File
	}
	return filepath.Join(p.workDir, task.File)
}

// folder is a task's output folder.
func (p *Plan) folder(task plannedTask) string { return filepath.Join(p.Out, task.ID) }
