package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/roles"
)

// A change cannot steer its own review, so a Reviewer's config and task file are those from before the change.

// loadConfig returns the one config by which all the tasks run.
func (p *Plan) loadConfig(ctx context.Context, tasks []config.Task) (*config.Config, error) {
	if len(tasks) == 0 {
		return config.Load(p.Repo.Root)
	}
	var chosen *config.Config
	loaded := map[[2]string]bool{}
	for _, task := range tasks {
		task = config.Merge(task, p.options.Flags)
		key := [2]string{task.Base, task.Agent}
		if loaded[key] {
			continue
		}
		loaded[key] = true
		own, err := p.configAt(ctx, p.beforeReview(ctx, task))
		if err != nil {
			return nil, err
		}
		if chosen != nil && !reflect.DeepEqual(chosen, own) {
			return nil, fmt.Errorf("the change under review edits %s, so a Reviewer goes by the base's, and other tasks "+
				"by another; run each review by itself", config.FileName)
		}
		chosen = own
	}
	return chosen, nil
}

// beforeReview returns the commit before the change that a task reviews. It is zero if the task reviews none, or has
// a base that planning will refuse.
func (p *Plan) beforeReview(ctx context.Context, task config.Task) (commit gitrepo.Hash) {
	if _, isRun := p.command.(runCommand); !isRun {
		return commit
	}
	if task.Base != "" {
		commit, _ = p.Repo.PartedFrom(ctx, task.Base)
		return commit
	}
	if task.Agent == "" || !p.Start.Dirty {
		return commit
	}
	for _, version := range []gitrepo.Hash{p.Repo.Head, {}} {
		if settings, err := p.configAt(ctx, version); err == nil {
			if lead, _ := roles.Agent(task.Agent, settings); lead.Name == roles.Reviewer.Name {
				return p.Repo.Head
			}
		}
	}
	return commit
}

// configAt returns a commit's config, or for the zero one the checkout's. One that git does not track is the user's
// own, and holds for every commit.
func (p *Plan) configAt(ctx context.Context, commit gitrepo.Hash) (*config.Config, error) {
	_, absent := os.Lstat(filepath.Join(p.Repo.Root, config.FileName))
	if commit.IsZero() || absent == nil && !p.Start.Tracks(config.FileName) {
		return config.Load(p.Repo.Root)
	}
	content, err := p.Repo.FileAt(ctx, commit, config.FileName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return config.Parse(fmt.Sprintf("%.12s:%s", commit, config.FileName), content)
}

// asBeforeReview returns a task as its file had it before the change that it reviews. Any other task, or one whose
// file is new, stays as it is.
func (p *Plan) asBeforeReview(ctx context.Context, task, overrides config.Task) (config.Task, error) {
	if task.File == "" {
		return task, nil
	}
	// The change may have put a symlink in the file's place.
	dir := p.Repo.Relative(filepath.Dir(task.File))
	name := filepath.Join(dir, filepath.Base(task.File))
	if dir == "" || !p.Start.Tracks(name) {
		return task, nil
	}
	commit := p.beforeReview(ctx, config.Merge(task, overrides))
	if commit.IsZero() {
		return task, nil
	}
	content, err := p.Repo.FileAt(ctx, commit, name)
	if errors.Is(err, fs.ErrNotExist) {
		return task, nil
	} else if err != nil {
		return task, err
	}
	return config.ParseTask(task.File, content)
}
