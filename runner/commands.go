package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"powermode/internal/config"
	"powermode/internal/environ"
	"powermode/internal/gitrepo"
	"powermode/internal/secrets"
	"powermode/runner/deliver"
	"powermode/runner/guard"
	"powermode/runner/history"
	"powermode/runner/pipeline"
	"powermode/runner/prove"
	"powermode/runner/provenance"
)

// command is how run, fixup or verify makes tasks, and chooses their steps.
type command interface {
	// plan returns the tasks that one stands for, as it was read.
	plan(p *Plan, task config.Task) ([]plannedTask, error)
	// mode chooses the steps of one of those.
	mode(p *Plan, task plannedTask, past *history.History) pipeline.Mode
}

// openCommand chooses the command, and reads the state that it starts from.
func openCommand(ctx context.Context, options Options, known *secrets.Set) (*gitrepo.Repo, *gitrepo.Start, command, error) {
	open := gitrepo.Open
	if options.Fixup {
		open = gitrepo.OpenUnborn
	}
	repo, err := open(ctx, options.Dir, options.Environ)
	if err != nil {
		return nil, nil, nil, err
	}
	known.Learn(repo)
	repo.KeepOut(known)
	if options.Fixup {
		return openFixup(ctx, repo, options)
	}
	start, err := repo.Start(ctx)
	if err != nil || options.Base == "" {
		return repo, start, runCommand{}, err
	}
	change, err := repo.StartAtMergeBase(ctx, start, options.Base)
	return repo, start, verifyCommand{change}, err
}

// runCommand makes branches, or gives answers.
type runCommand struct{}

func (runCommand) plan(p *Plan, task config.Task) ([]plannedTask, error) {
	t, lead, err := p.completeForAgent(task)
	if err != nil {
		return nil, err
	}
	tasks, err := p.expand(t)
	if lead.Writes() {
		for i := range tasks {
			err = cmp.Or(err, p.nameBranch(&tasks[i]))
		}
	}
	return tasks, err
}

func (runCommand) mode(p *Plan, task plannedTask, past *history.History) pipeline.Mode {
	to := deliver.Target{Branch: task.Branch, Environ: p.options.Environ}
	if p.options.Apply && p.isResult(task) {
		// What the task applied before it was resumed is not the user's. On another machine there is none of it.
		applied, _ := p.Repo.TreeOf(plumbing.NewHash(past.Commit))
		to.WorkTree = &gitrepo.WorkTree{Repo: p.Repo, Applied: applied}
	}
	switch {
	case task.Combines:
		return pipeline.Combine{Members: p.members(), To: to}
	case task.Branch == "":
		return pipeline.Answer{}
	}
	return pipeline.Build{To: to, Fresh: p.options.Fresh || p.options.Replay != "", Attended: p.options.Apply}
}

func (p *Plan) nameBranch(task *plannedTask) error {
	task.Branch = provenance.BranchPrefix + task.ID
	if p.isResult(*task) {
		task.Branch = cmp.Or(p.options.Branch, task.Branch)
	}
	return gitrepo.CheckBranchName(task.Branch)
}

// isResult reports whether --branch and --apply, if given, are about this task.
func (p *Plan) isResult(task plannedTask) bool { return task.Combines || !p.options.Combine }

// combination is the task that --combine adds. Its checks are not known until the others have ended.
func (p *Plan) combination() (plannedTask, error) {
	task := config.Task{ID: "combined", Goal: "Combine the tasks that passed.", Fix: []string{}}
	if shard := p.options.Shard; shard.Count > 0 {
		task.ID += fmt.Sprintf("-%d-of-%d", shard.Index, shard.Count)
	}
	t := plannedTask{Task: task.WithDefaults(p.config), Combines: true}
	err := p.nameBranch(&t)
	return t, err
}

// members lists the tasks whose changes were committed. One whose journal or commit cannot be read has shown none.
func (p *Plan) members() (members pipeline.Members) {
	for _, task := range p.tasks {
		past, err := history.Load(p.folder(task))
		if err != nil || past.Damaged || past.Ended == nil || !past.Ended.Status.OK() || task.Combines {
			continue
		}
		if commit, err := provenance.Read(p.Repo, plumbing.NewHash(past.Ended.Commit)); err == nil && commit.MadeBy(task.ID) {
			members = append(members, pipeline.Member{Task: task.Task, Part: prove.Part{Commit: commit, Relaxed: past.Ended.Relaxed}})
		}
	}
	return members
}

// fixupCommand repairs what is about to be committed.
type fixupCommand struct{ index *gitrepo.Index }

func openFixup(ctx context.Context, repo *gitrepo.Repo, options Options) (*gitrepo.Repo, *gitrepo.Start, command, error) {
	file := environ.Get(options.Environ, "GIT_INDEX_FILE")
	if file != "" && !filepath.IsAbs(file) {
		file = filepath.Join(repo.Root, file)
	}
	index, err := repo.ReadIndex(ctx, file)
	if err != nil {
		return nil, nil, nil, err
	}
	return repo, &index.Start, fixupCommand{index}, nil
}

// plan fills {{files}} with the staged files in the task's scope, and lets only those change.
func (f fixupCommand) plan(p *Plan, task config.Task) ([]plannedTask, error) {
	if task.File == "" {
		task.ID = "fixup"
	}
	task.When = config.Failing
	t, lead, err := p.completeForAgent(task)
	switch {
	case lead.Name != "" && !lead.Writes():
		return nil, fmt.Errorf("fixup repairs files, which the agent %s cannot do", t.Agent)
	case err != nil:
		return nil, err
	case t.Unchecked():
		return nil, errors.New("fixup repairs what the checks find, so it cannot take `verify: none`")
	}
	// The default budget is what a person who is waiting for a commit would put up with.
	if p.unpricedModel() != "" {
		t.Budget = t.Budget.Or(config.Budget{Tokens: 200_000, Minutes: 2})
	} else {
		t.Budget = t.Budget.Or(config.Budget{USD: 0.5, Minutes: 2})
	}
	rules := guard.Guard{Task: t.Task, Dir: p.Repo.Prefix}
	rules.Task.Scope = slices.DeleteFunc(slices.Clone(t.Scope), func(g config.Glob) bool { return config.StagedFiles.In(string(g)) })
	var files []string
	t.Scope = nil
	for _, name := range p.below(f.index.Staged) {
		if full := path.Join(p.Repo.Prefix, name); rules.InScope(full) {
			files, t.Scope = append(files, name), append(t.Scope, config.Literally(full))
		}
	}
	if len(files) == 0 { // given no file, a tool would read its input, or the whole project
		t.Verify, t.Fix = slices.DeleteFunc(slices.Clone(t.Verify), config.StagedFiles.In), nil
	}
	t.Task, err = t.Fill(config.StagedFiles, files...)
	if err != nil {
		return nil, err
	}
	return p.expand(t)
}

func (f fixupCommand) mode(p *Plan, _ plannedTask, _ *history.History) pipeline.Mode {
	to := deliver.Target{WorkTree: &gitrepo.WorkTree{Repo: p.Repo}, Environ: p.options.Environ}
	if p.options.Stage {
		to.Index = f.index
	}
	return pipeline.Fixup{Index: f.index, To: to}
}

// verifyCommand judges a change that someone else made.
type verifyCommand struct{ change *gitrepo.Change }

// plan keeps what a task says of checks and tests. Who would work on it, and when, has no part here.
func (verifyCommand) plan(p *Plan, task config.Task) ([]plannedTask, error) {
	if task.File == "" {
		task.ID, task.Title = "verify", "Verify the change since "+p.options.Base
	}
	task.AgentSettings, task.When, task.If = config.AgentSettings{}, config.Always, ""
	t, err := p.complete(task)
	if err != nil {
		return nil, err
	}
	return p.expand(t)
}

func (v verifyCommand) mode(*Plan, plannedTask, *history.History) pipeline.Mode {
	return pipeline.Verify{Change: v.change}
}
