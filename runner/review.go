package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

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
// file is the user's own, stays as it is.
func (p *Plan) asBeforeReview(ctx context.Context, task, overrides config.Task) (config.Task, error) {
	if task.File == "" {
		return task, nil
	}
	commit := p.beforeReview(ctx, config.Merge(task, overrides))
	if commit.IsZero() {
		return task, nil
	}
	name := p.trackedName(task.File)
	if name == "" {
		return task, nil
	}
	content, err := p.Repo.FileAt(ctx, commit, name)
	if errors.Is(err, fs.ErrNotExist) {
		return task, fmt.Errorf("%s: a review goes by its task as that was before the change, and %.12s has no %s; "+
			"merge the task first, or run a copy from outside the repository", task.File, commit, name)
	} else if err != nil {
		return task, err
	}
	if err := p.checkNoneRemoved(ctx, commit, filepath.Dir(task.File), filepath.Dir(name)); err != nil {
		return task, err
	}
	return config.ParseTask(task.File, content)
}

// trackedName returns a path's name in the repository, or "" if git tracks nothing on its way. It follows no symlink
// that git tracks, since the change may have put that there.
func (p *Plan) trackedName(path string) string {
	at := "/"
	if !filepath.IsAbs(path) {
		at, _ = filepath.EvalSymlinks(p.workDir) // the file was read from there
	}
	const mostLinks = 40
	for rest, hops := strings.Split(path, "/"), 0; len(rest) > 0 && hops <= mostLinks; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		if name, inside := strings.CutPrefix(next, p.Repo.Root+"/"); inside && p.Start.Tracks(name) {
			return filepath.Join(name, filepath.Join(rest...))
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest, hops = append(strings.Split(target, "/"), rest...), hops+1
	}
	return ""
}

// checkNoneRemoved refuses a folder of tasks, which the repository knows as dir, if the change takes one out of it.
func (p *Plan) checkNoneRemoved(ctx context.Context, commit gitrepo.Hash, folder, dir string) error {
	if !slices.ContainsFunc(p.options.TaskFiles, func(given string) bool { return filepath.Clean(given) == folder }) {
		return nil
	}
	changed, err := p.Repo.PathsSince(ctx, commit, p.Start.Tree)
	dirs := []string{dir, p.Repo.Relative(folder)}
	for _, name := range changed {
		if base := filepath.Base(name); slices.Contains(dirs, filepath.Dir(name)) && isTaskInFolder(base) {
			if info, err := os.Stat(filepath.Join(folder, base)); err != nil || info.IsDir() {
				return fmt.Errorf("the change under review removes the task %s; name the task files to run without it", name)
			}
		}
	}
	return err
}
