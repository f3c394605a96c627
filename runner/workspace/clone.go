package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/paths"
	"powermode/internal/toolchain"
	"powermode/sandbox"
)

// Clone is a view as someone has it who clones a change and runs the setup. The checks run in no other kind.
type Clone struct {
	*View
	// NotRebuilt says why setup could not be run again, if the change called for that.
	NotRebuilt error
	// NoGit says why git does not work in the clone, if it does not.
	NoGit string
	// Built holds the changed files that setup opened when it was.
	Built map[string]bool

	change *gitrepo.Change
	lent   map[string]lentFiles
	// before is the files that had been written when the clone was ready.
	before map[string]fs.FileInfo
}

// WithClone lends use a clone of a change, which also holds some leftovers. The error for a change on which setup
// fails is a *gitrepo.Unfit.
func (w *Workspace) WithClone(ctx context.Context, change *gitrepo.Change, lent []string, use func(*Clone) error) error {
	files, err := w.Repo.AsCommitted(ctx, change)
	if err != nil {
		return err
	}
	with := func(way *repeat, notRebuilt error) error {
		return w.with(ctx, sandbox.Access{Show: lent}, files, func(view *View) error {
			clone := &Clone{View: view, NotRebuilt: notRebuilt, change: change, lent: view.backdate(lent)}
			if err := w.prepare(ctx, clone, way); err != nil {
				return err
			}
			return use(clone)
		})
	}
	from := w.firstAffected(change)
	if from < 0 {
		return with(nil, nil)
	}
	var obstacle *setUpFailed
	for _, way := range []repeat{{from, false}, {from, true}} {
		obstacle, _ = w.installed.knownFailure(way)
		if obstacle == nil {
			err := with(&way, nil)
			failed, ok := errors.AsType[*setUpFailed](err)
			if !ok {
				return err
			}
			onStart, err := w.tryOnStart(ctx, way)
			if err != nil {
				return err
			}
			if onStart == nil && !failed.wantsNetwork() {
				return &gitrepo.Unfit{Path: change.Files[0].Path, Reason: "the setup fails on this change:\n" + failed.Error()}
			}
			obstacle = cmp.Or(onStart, failed)
		}
		if obstacle.wantsNetwork() {
			break
		}
	}
	return with(nil, obstacle)
}

func (w *Workspace) prepare(ctx context.Context, c *Clone, way *repeat) (err error) {
	if err := w.land(ctx, c); err != nil {
		return err
	}
	if way != nil {
		opened := c.Watch(c.change.Paths())
		err := w.setUpAgain(ctx, c.View, c.change, *way)
		c.Built, _ = opened() // the checks' own watch says if that cannot be told
		if err != nil {
			return err
		}
	}
	c.asTyped = true
	c.before, err = c.written()
	return err
}

// written describes the files of the change's tree that have been written in the view. One that is gone is nil.
func (c *Clone) written() (map[string]fs.FileInfo, error) {
	touched, err := c.Touched()
	tracked, infos := c.change.Listing(c.Tracked()), map[string]fs.FileInfo{}
	for _, name := range touched {
		if paths.AnyWithin(tracked, name) {
			infos[name], _ = c.Root().Lstat(name)
		}
	}
	return infos, err
}

// Rewritten returns what commands have done to the files of the change's tree, which is its Base.
func (c *Clone) Rewritten(ctx context.Context) (*gitrepo.Change, error) {
	now, err := c.written()
	if err != nil {
		return nil, err
	}
	var suspects []string
	for name, info := range now {
		if was, known := c.before[name]; !known || !gitrepo.Untouched(was, info) {
			suspects = append(suspects, name)
		}
	}
	for name := range c.before {
		if _, listed := now[name]; !listed { // an overlay keeps no trace of a new file that is removed again
			suspects = append(suspects, name)
		}
	}
	return c.checkout.Repo.Differences(ctx, c.change.Tree, c.Root(), suspects)
}

// HasNewFiles reports whether commands have left files that git neither tracks nor ignores.
func (c *Clone) HasNewFiles(ctx context.Context) bool {
	touched, err := c.Touched()
	touched = slices.DeleteFunc(touched, c.checkout.Start.Tracks)
	ignored, ignoredErr := c.checkout.Repo.Ignored(ctx, c.Root(), touched)
	return err != nil || ignoredErr != nil || len(ignored) < len(touched)
}

// KeepCaches closes the clone, and gives later views its caches. All else that was done in it is discarded.
func (w *Workspace) KeepCaches(c *Clone) error {
	touched, err := c.Touched()
	if err != nil {
		return err
	}
	isTracked := func(dir string) bool { return paths.AnyWithin(c.Tracked(), dir) }
	folders := slices.DeleteFunc(toolchain.BuildFolders(touched), isTracked)
	if err := c.remove(w.outputsIn(c.View, folders)); err != nil {
		return err
	}
	return c.Sandbox.KeepCaches(folders)
}

// outputsIn lists all but the dependencies and caches in some files and folders.
func (w *Workspace) outputsIn(view *View, names []string) (outputs []string) {
	for _, name := range names {
		outputs = append(outputs, w.Project().Outputs(view.Root().FS(), name)...)
	}
	return outputs
}

// outermost returns the highest folder above a path of which git tracks nothing, or else the path.
func outermost(tracked []string, name string) string {
	for dir := path.Dir(name); dir != "." && !paths.AnyWithin(tracked, dir); dir = path.Dir(dir) {
		name = dir
	}
	return name
}
