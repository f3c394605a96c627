package workspace

import (
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/sandbox"
)

// View is one state of a workspace. It is the checks' View and the tools' Index.
type View struct {
	Sandbox sandbox.View

	checkout *Checkout
	timeout  config.Duration
	// showsCheckout means that the user's files show through wherever the view has written nothing.
	showsCheckout bool
	// pinned holds the paths whose edits by the user the view has undone.
	pinned map[string]bool
	// filesOnly means that no command runs in the view, so that nothing is written without an Invalidate.
	filesOnly bool
	// asTyped gives the task's commands the caller's own environment, as the checks must have it.
	asTyped bool

	mu sync.Mutex
	// change and files are nil when they have to be worked out again.
	change *gitrepo.Change
	files  []string
}

// Root reaches the view's files.
func (v *View) Root() *os.Root { return v.Sandbox.Root() }

// Path is the repository's root as commands see it.
func (v *View) Path() string { return v.Sandbox.Dir() }

// Dir is the task's folder, relative to the root.
func (v *View) Dir() string { return v.checkout.Repo.Prefix }

// Tracked lists the files of the start.
func (v *View) Tracked() []string { return v.checkout.Start.Tracked }

// Touched lists the paths that were written, ignored ones too.
func (v *View) Touched() ([]string, error) { return v.Sandbox.Touched() }

// Close discards the view. After Keep it does nothing.
func (v *View) Close() error { return v.Sandbox.Close() }

// Shell runs one of the task's own commands.
func (v *View) Shell(ctx context.Context, script string, env []string, output io.Writer) (int, bool, error) {
	defer v.Invalidate()
	command := sandbox.Script{
		Text: script, Dir: v.Dir(), Env: env, Strict: true, AsTyped: v.asTyped, Timeout: time.Duration(v.timeout),
	}
	exit, err := sandbox.Run(ctx, v.Sandbox, command, output)
	return exit.Code, exit.TimedOut, err
}

// Snapshot returns how the view differs from the start, as a change that can be committed.
func (v *View) Snapshot(ctx context.Context) (*gitrepo.Change, error) {
	change, err := v.Differences(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range change.Files {
		if err := v.checkout.Repo.CheckPath(file.Path); err != nil {
			return nil, err
		}
	}
	return change, nil
}

// Differences is Snapshot for listing or undoing changes: it includes those that no commit could hold,
// such as a build's output inside a submodule.
func (v *View) Differences(ctx context.Context) (*gitrepo.Change, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.filesOnly {
		v.change, v.files = nil, nil
	}
	return v.current(ctx)
}

// current returns the view's change, and works it out if need be. Its caller holds v.mu.
func (v *View) current(ctx context.Context) (*gitrepo.Change, error) {
	if v.change != nil {
		return v.change, nil
	}
	touched, err := v.Touched()
	if err == nil {
		v.change, err = v.checkout.Repo.Differences(ctx, v.checkout.Start.Tree, v.Root(), touched)
	}
	return v.change, err
}

// Restore gives paths the state that they have in tree.
func (v *View) Restore(ctx context.Context, tree gitrepo.Hash, paths []string) error {
	files, err := v.checkout.Repo.Files(ctx, tree, paths)
	if err != nil {
		return err
	}
	return v.Write(files)
}

// Write gives each file its state.
func (v *View) Write(files []gitrepo.File) error {
	defer v.Invalidate()
	return gitrepo.Write(v.Root(), files)
}

func (v *View) remove(names []string) error {
	gone := make([]gitrepo.File, len(names))
	for i, name := range names {
		gone[i].Path = name
	}
	return v.Write(gone)
}

// Keep closes the view and makes its state the base of later ones, less its changes to the paths to undo.
// Ignored files always stay.
func (v *View) Keep(ctx context.Context, undo func(path string) bool) error {
	change, err := v.Differences(ctx)
	if err != nil {
		return err
	}
	paths := slices.DeleteFunc(change.Paths(), func(path string) bool { return !undo(path) })
	if err := v.Restore(ctx, change.Base, paths); err != nil {
		return err
	}
	return v.Sandbox.Keep()
}

// Files implements tools.Index.
func (v *View) Files(ctx context.Context) ([]string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change, err := v.current(ctx)
	if err == nil && v.files == nil {
		v.files = change.Listing(v.Tracked())
	}
	return v.files, err
}

// Ignored implements tools.Index.
func (v *View) Ignored(ctx context.Context, path string) (bool, error) {
	if v.checkout.Start.Tracks(path) {
		return false, nil
	}
	ignored, err := v.checkout.Repo.Ignored(ctx, v.Root(), []string{path})
	return ignored[path], err
}

// Invalidate implements tools.Index.
func (v *View) Invalidate() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.change, v.files = nil, nil
}
