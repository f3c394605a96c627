// Package workspace gives a task private views of a repository. Each holds the run's start, the dependencies
// and a change, and nothing that was done in another view.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/internal/secrets"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/roles/tools/search"
	"powermode/sandbox"
)

// Confinement is how far the operator lets commands go.
type Confinement struct {
	Limits sandbox.Limits
	// PassEnv names secret-looking variables that every command gets, and SetupEnv those for the first setup only.
	PassEnv, SetupEnv []string
}

// Checkout is a repository as a run found it. The run's tasks share it.
type Checkout struct {
	Repo    *gitrepo.Repo
	Start   *gitrepo.Start
	Secrets *secrets.Set
	Confinement
	// Out is the run's output folder, which no view shows.
	Out string
	// TaskFiles lists the run's task files in the repository. No task may change any, since a resumed run reads
	// its rules from them.
	TaskFiles []string
	// Shared, if set, speeds up the opening of workspaces.
	Shared *sandbox.Shared

	sieve search.Sieve
}

// Workspace is one task's sandbox. It is safe for concurrent use.
type Workspace struct {
	*Checkout
	Task    config.Task
	Journal *session.Journal
	Logs    *checks.Logs

	sandbox sandbox.Secluded
	files   fs.FS
	allowed func(path string) error
	landing Landing
	// leftovers are in every view but a Clone.
	leftovers []string
	installed installation

	pinning sync.Mutex
	// pins undo, in each new view, what the user has done to the checkout since the start.
	pins []gitrepo.File

	refetching sync.Mutex
	// fetched maps each manifest whose dependencies were fetched again to the key of that refetch.
	fetched map[string]string
}

// Open makes a task's workspace. allowed says why the task's rules keep a path from changing, if they do.
func (c *Checkout) Open(
	task config.Task, landing Landing, journal *session.Journal, allowed func(path string) error,
) (*Workspace, error) {
	out, dir := c.Repo.Relative(c.Out), filepath.Join(c.Out, task.ID)
	untracked := slices.DeleteFunc(slices.Clone(c.Start.Untracked), func(name string) bool { return name == out })
	if len(untracked) > 0 {
		journal.Notef("untracked, so hidden from this run (`git add` includes them): %s", plain.List(untracked, 600))
	}
	if c.Start.Dirty {
		journal.Notef("uncommitted changes to tracked files are part of the starting point")
	}
	w := &Workspace{
		Checkout: c, Task: task, Journal: journal, Logs: &checks.Logs{Dir: filepath.Join(dir, "logs"), Secrets: c.Secrets},
		files: c.Repo.StartFS(c.Start), allowed: allowed, landing: landing,
		fetched: map[string]string{}, installed: installation{failedOnStart: map[repeat]*setUpFailed{}},
	}
	env := toolchain.BuildInside(gitrepo.WithoutHookVariables(c.Secrets.Environ(c.PassEnv...)), c.Repo.Root)
	w.leftovers = c.findLeftovers(w.Project())
	box, err := sandbox.New(sandbox.Options{
		Limits:   c.Limits,
		Repo:     c.Repo.Root,
		GitDirs:  []string{c.Repo.CommonDir, c.Repo.GitDir},
		Tracked:  c.Start.Tracked,
		Hidden:   c.Start.Untracked,
		SetAside: w.leftovers,
		Pinned:   gitrepo.PathsOf(c.Start.Pins),
		Env:      env,
		Private:  append(c.keyFiles(), c.Out, dir), // the whole of Out cannot be hidden if the checkout is in it
		Shared:   c.Shared,
		Notef:    journal.Notef,
	})
	if err != nil {
		return nil, err
	}
	journal.Record("", session.Prepared{Sandbox: string(box.Kind()), Open: box.Unconfined()})
	w.sandbox = box
	return w, nil
}

// keyFiles lists the files that withheld variables point to, as GOOGLE_APPLICATION_CREDENTIALS does.
func (c *Checkout) keyFiles() (paths []string) {
	for _, pair := range c.Secrets.Named(c.Secrets.Withheld(slices.Concat(c.PassEnv, c.SetupEnv)...)) {
		_, path, _ := strings.Cut(pair, "=")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}

// Close removes the workspace. Its views must be closed first.
func (w *Workspace) Close() error { return w.sandbox.Close() }

// Kind is the confinement in force.
func (w *Workspace) Kind() sandbox.Kind { return w.sandbox.Kind() }

// Writable says why a path may not change, if it may not.
func (w *Workspace) Writable(path string) error {
	return cmp.Or(w.Repo.CheckPath(path), w.allowed(path))
}

// View returns a new view that holds files. The caller closes it.
func (w *Workspace) View(ctx context.Context, files []gitrepo.File) (*View, error) {
	return w.open(ctx, sandbox.Access{Show: w.leftovers}, files)
}

// With lends use a new view that holds files.
func (w *Workspace) With(ctx context.Context, files []gitrepo.File, use func(*View) error) error {
	return w.with(ctx, sandbox.Access{Show: w.leftovers}, files, use)
}

func (w *Workspace) with(ctx context.Context, access sandbox.Access, files []gitrepo.File, use func(*View) error) (err error) {
	view, err := w.open(ctx, access, files)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, view.Close()) }()
	return use(view)
}

func (w *Workspace) open(ctx context.Context, access sandbox.Access, files []gitrepo.File) (*View, error) {
	if !access.Network && !w.Limits.Network {
		access.Env = w.Project().OfflineEnv()
	}
	box, err := w.sandbox.Open(ctx, access)
	if err != nil {
		return nil, err
	}
	pins := w.pinned()
	for _, layer := range [][]gitrepo.File{w.Start.Pins, pins, files} {
		if err := gitrepo.Write(box.Root(), layer); err != nil {
			return nil, errors.Join(err, box.Close())
		}
	}
	return &View{
		Sandbox: box, checkout: w.Checkout, timeout: w.Task.Timeout, pinned: paths.Set(gitrepo.PathsOf(pins)),
		showsCheckout: w.Kind() == sandbox.Namespace, filesOnly: access.FilesOnly,
	}, nil
}
