package runner

import (
	"errors"
	"strings"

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
	if untracked := j.start.Untracked; len(untracked) > 0 {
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
	})
	if err == nil {
		j.journal.Record("", session.Prepared{Sandbox: string(j.workspace.Kind()), Open: j.workspace.Gaps()})
	}
	return err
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
