package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/sandbox"
)

// Confinement is how far the operator lets commands go.
type Confinement struct {
	Limits sandbox.Limits
	// PassEnv names secret-looking variables that every command gets, and SetupEnv those for the first setup only.
	PassEnv, SetupEnv []string
}

func (j *job) openWorkspace() (err error) {
	out := j.repo.Relative(j.Out)
	if untracked := slices.DeleteFunc(slices.Clone(j.start.Untracked), func(name string) bool { return name == out }); len(untracked) > 0 {
		j.journal.Notef("untracked, so hidden from this run (`git add` includes them): %s", plain.Clip(strings.Join(untracked, ", "), 600))
	}
	if j.start.Dirty {
		j.journal.Notef("uncommitted changes to tracked files are part of the starting point")
	}
	j.workspace, err = sandbox.New(sandbox.Options{
		Limits:  j.options.Limits,
		Repo:    j.repo.Root,
		GitDirs: []string{j.repo.CommonDir, j.repo.GitDir},
		Tracked: j.start.Tracked,
		Hidden:  j.start.Untracked,
		Env:     gitrepo.WithoutHookVariables(j.secrets.Environ(j.options.PassEnv...)),
		Private: append(j.outputs(), j.keyFiles()...),
		Shared:  j.shared,
		Notef:   j.journal.Notef,
	})
	if err == nil {
		j.journal.Record("", session.Prepared{Sandbox: string(j.workspace.Kind()), Open: j.workspace.Gaps()})
	}
	return err
}

// outputs lists the folders that hold this run's journals. The sandbox cannot hide the whole output folder
// if the checkout is in it.
func (j *job) outputs() []string {
	return []string{j.Out, filepath.Join(j.Out, j.task.ID)}
}

// keyFiles lists the files that withheld variables point to, as GOOGLE_APPLICATION_CREDENTIALS does.
func (j *job) keyFiles() (paths []string) {
	for _, pair := range j.secrets.Named(j.secrets.Withheld(slices.Concat(j.options.PassEnv, j.options.SetupEnv)...)) {
		_, path, _ := strings.Cut(pair, "=")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}

// leaveWorkspace is closeWorkspace, except that a cancelled run does not wait for a large copy to be removed.
// The next run clears what is left.
func (j *job) leaveWorkspace(ctx context.Context) {
	const grace = 500 * time.Millisecond
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		j.closeWorkspace()
	}()
	select {
	case <-closed:
	case <-ctx.Done():
		select {
		case <-closed:
		case <-time.After(grace):
		}
	}
}

func (j *job) closeWorkspace() {
	if j.workspace == nil {
		return
	}
	var err error
	if j.work != nil {
		err = j.work.view.Close()
	}
	if err = errors.Join(err, j.workspace.Close()); err != nil {
		j.journal.Notef("the workspace could not be removed: %v", err)
	}
}
