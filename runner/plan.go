// Package runner takes tasks from their files to verified branches and reports.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/secrets"
	"powermode/internal/session"
)

// Options is what the operator asks for.
type Options struct {
	// TaskFiles are files, or folders of them. Goal and Verify make a task with no file, or override theirs.
	TaskFiles []string
	Goal      string
	Verify    []string
	Dir, Out  string
	Model     string
	Branch    string
	// Replay is the output folder of an earlier run, whose replies stand in for the model.
	Replay string
	Confinement
	// MCPConfig is a file of MCP servers.
	MCPConfig string
	// BudgetUSD limits the whole run. Zero is the default.
	BudgetUSD float64
	Environ   []string
	// Observe is told of every event, from any goroutine.
	Observe session.Observer
}

// Plan is a run that is ready to start.
type Plan struct {
	// Out is the folder for the journals and reports.
	Out string

	options Options
	repo    *gitrepo.Repo
	start   *gitrepo.Start
	config  *config.Config
	secrets *secrets.Set
	models  *models
	tasks   []plannedTask
}

// plannedTask is a task with nothing left to default.
type plannedTask struct {
	config.Task
	branch string
	// detected means that nothing named the checks.
	detected bool
}

// NewPlan reads and checks all input. If it fails, nothing has run and nothing was spent.
func NewPlan(ctx context.Context, options Options) (*Plan, error) {
	tasks, err := readTasks(options)
	if err != nil {
		return nil, err
	}
	p := &Plan{options: options, secrets: secrets.Find(options.Environ)}
	if p.repo, err = gitrepo.Open(ctx, options.Dir, options.Environ); err != nil {
		return nil, err
	}
	if p.config, err = config.Load(p.repo.Root); err != nil {
		return nil, err
	}
	p.models = newModels(options, p.config)
	if err := p.addTasks(tasks); err != nil {
		return nil, err
	}
	if p.start, err = p.repo.Start(ctx); err != nil {
		return nil, err
	}
	p.Out, err = claimOut(options.Out, p.repo.Root)
	return p, err
}

func (p *Plan) addTasks(tasks []config.Task) error {
	if p.options.Branch != "" && len(tasks) > 1 {
		return errors.New("--branch names one branch, but there are several tasks; give each an `id` instead")
	}
	files := map[string]string{}
	for _, task := range tasks {
		planned, err := p.complete(task)
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(task.File, "the task"), err)
		}
		if other, taken := files[planned.ID]; taken {
			return fmt.Errorf("%s and %s both have the id %q; give one another `id`", other, task.File, planned.ID)
		}
		files[planned.ID] = task.File
		p.tasks = append(p.tasks, planned)
	}
	return nil
}

func (p *Plan) complete(task config.Task) (plannedTask, error) {
	t := plannedTask{Task: task.WithDefaults(p.config)}
	if len(t.Verify) == 0 {
		if t.Verify, t.detected = checks.Detect(os.DirFS(p.dir())), true; len(t.Verify) == 0 {
			return t, errors.New("no checks: none is named and none was detected; set `verify` (or pass --verify) to the command that runs the tests, or to `none`")
		}
	}
	if t.Unchecked() && t.Goal == "" {
		return t, errors.New("with `verify: none` there are no checks to make pass; give the task a goal")
	}
	if err := cmp.Or(p.checkAgent(t), p.checkBudget(t)); err != nil {
		return t, err
	}
	if p.options.Replay != "" {
		if _, err := recordingOf(p.options.Replay, t.ID); err != nil {
			return t, err
		}
	}
	t.branch = cmp.Or(p.options.Branch, "powermode/"+t.ID)
	return t, gitrepo.CheckBranchName(t.branch)
}

// dir is the folder in which commands run.
func (p *Plan) dir() string { return filepath.Join(p.repo.Root, p.repo.Prefix) }
