package runner

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"powermode/internal/config"
	"powermode/internal/environ"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/guard"
)

// fixupBudget is what a person who is waiting for a commit would put up with.
func (p *Plan) fixupBudget() config.Budget {
	if p.unpricedModel() != "" {
		return config.Budget{Tokens: 200_000, Minutes: 2}
	}
	return config.Budget{USD: 0.5, Minutes: 2}
}

// openIndex makes what is about to be committed the run's start.
func (p *Plan) openIndex(ctx context.Context) (err error) {
	if p.repo, err = gitrepo.OpenUnborn(ctx, p.options.Dir, p.options.Environ); err != nil {
		return err
	}
	file := p.getenv("GIT_INDEX_FILE")
	if file != "" && !filepath.IsAbs(file) {
		file = filepath.Join(p.repo.Root, file)
	}
	if p.index, err = p.repo.ReadIndex(ctx, file); err == nil {
		p.start = &p.index.Start
	}
	return err
}

func (p *Plan) getenv(name string) string { return environ.Get(p.options.Environ, name) }

// confineToStaged fills {{files}} with the staged files in the task's scope, and lets only those change.
func (p *Plan) confineToStaged(t *plannedTask) (err error) {
	if t.Unchecked() {
		return errors.New("fixup repairs what the checks find, so it cannot take `verify: none`")
	}
	t.Budget = t.Budget.Or(p.fixupBudget())
	rules := guard.Guard{Task: t.Task, Dir: p.repo.Prefix}
	rules.Task.Scope = slices.DeleteFunc(slices.Clone(t.Scope), func(glob config.Glob) bool { return config.StagedFiles.In(string(glob)) })
	files := slices.DeleteFunc(slices.Clone(p.below(p.index.Staged)), func(name string) bool { return !rules.InScope(path.Join(p.repo.Prefix, name)) })
	if len(files) == 0 {
		// Given no file, a tool would read its input, or the whole project.
		t.Verify, t.Fix = slices.DeleteFunc(slices.Clone(t.Verify), config.StagedFiles.In), nil
	}
	t.Scope = nil
	t.Task, err = t.Fill(config.StagedFiles, files...)
	for _, name := range files {
		t.Scope = append(t.Scope, config.Literally(path.Join(p.repo.Prefix, name)))
	}
	return err
}

// beginFixup returns an outcome if there is nothing to check.
func (j *job) beginFixup() *outcome {
	switch {
	case j.index.Unchanged:
		return &outcome{status: session.Unchanged, detail: "nothing is staged"}
	case len(j.task.Verify) == 0:
		return &outcome{status: session.Unchanged, detail: "no staged file is one that the checks take"}
	}
	return nil
}

// prepareRepair pins the files that may change. What the user saves meanwhile would otherwise show through,
// and become part of the repair.
func (j *job) prepareRepair(ctx context.Context) error {
	if len(j.task.Scope) == 0 { // which would allow any path
		return session.Stopf(session.Blocked, "%s, and no staged file may be changed to repair it", attempt{checks: j.baseline.checks}.gist())
	}
	pins, err := j.repo.Files(ctx, j.start.Tree, j.index.Staged)
	j.pins = append(j.pins, pins...)
	return err
}
