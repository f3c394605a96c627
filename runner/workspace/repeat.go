package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/sandbox"
)

// installation is what setup, or the fetches that stand in for it, did to the start. Where that builds the
// project, as an install script does, a change calls for doing it again.
type installation struct {
	steps []installStep
	// lent lists the leftovers that setup was given, having failed without.
	lent []string

	mu sync.Mutex
	// failedOnStart holds each repeat that has been tried on the start, with its failure or nil.
	failedOnStart map[repeat]*setUpFailed
}

// installStep is one command that succeeded.
type installStep struct {
	command string
	// read holds the tracked files that it opened. builds means that it did not stop at manifests and their like.
	read   map[string]bool
	builds bool
	// made lists the untracked files and folders that it was the first to write to.
	made []string
}

// repeat is a way to run setup again: from which step, and whether its dependencies are removed first.
type repeat struct {
	from   int
	afresh bool
}

// installer runs the commands of a setup or a fetch in a view, and notes what they do.
type installer struct {
	*View
	workspace *Workspace
	steps     []installStep
	made      map[string]bool
}

// install lends use an installer, and keeps what it did.
func (w *Workspace) install(ctx context.Context, access sandbox.Access, use func(*installer) error) error {
	return w.with(ctx, access, nil, func(view *View) error {
		view.backdate(access.Show)
		i := &installer{View: view, workspace: w, made: paths.Set(access.Show)}
		if err := use(i); err != nil {
			return err
		}
		w.installed.steps = append(w.installed.steps, i.steps...)
		// New files stay, since they may be dependencies that nobody ignored, or a lockfile. They are in no diff.
		return view.Keep(ctx, w.Start.Tracks)
	})
}

func (i *installer) run(ctx context.Context, command string) (session.Check, error) {
	tracked := i.Tracked()
	watch := i.Watch(tracked)
	check, err := checks.Exec(ctx, i, i.workspace.Logs, "setup", command, nil)
	read, unseen := watch()
	if err != nil || !check.Green() {
		return check, err
	}
	if unseen != nil {
		read = paths.Set(tracked)
	}
	step := installStep{command: command, read: read}
	for name := range read {
		step.builds = step.builds || !describesProject(name)
	}
	touched, err := i.Touched()
	for _, name := range append(touched, i.emptyFolders(ctx)...) {
		if top := outermost(tracked, name); !paths.AnyWithin(tracked, name) && !i.made[top] {
			step.made, i.made[top] = append(step.made, top), true
		}
	}
	i.steps = append(i.steps, step)
	return check, err
}

// emptyFolders lists the untracked ones that hold no file, of which Touched says nothing.
func (i *installer) emptyFolders(ctx context.Context) (folders []string) {
	var listing strings.Builder
	script := sandbox.Script{Text: "git -c core.fsmonitor=false ls-files -z --others --directory 2>/dev/null"}
	_, _ = sandbox.Run(ctx, i.Sandbox, script, &listing) // a repeat that trips over one says so
	for name := range strings.SplitSeq(listing.String(), "\x00") {
		name, isFolder := strings.CutSuffix(name, "/")
		if isFolder && fs.WalkDir(i.Root().FS(), name, stopAtFile) == nil {
			folders = append(folders, name)
		}
	}
	return folders
}

func stopAtFile(_ string, entry fs.DirEntry, err error) error {
	if err == nil && !entry.IsDir() {
		return fs.ErrExist
	}
	return err
}

// describesProject reports whether a file is one that installing reads even if it builds nothing.
func describesProject(name string) bool {
	base := strings.ToUpper(path.Base(name))
	return toolchain.Manifests([]string{name}) != nil || base[0] == '.' ||
		strings.HasPrefix(base, "README") || strings.HasPrefix(base, "LICEN")
}

// firstAffected returns the first step that builds, and that read a file of the change or might find a new one. It is
// -1 if there is none.
func (w *Workspace) firstAffected(change *gitrepo.Change) int {
	return slices.IndexFunc(w.installed.steps, func(step installStep) bool {
		return step.builds && slices.ContainsFunc(change.Files, func(file gitrepo.File) bool {
			return step.read[file.Path] || !w.Start.Tracks(file.Path)
		})
	})
}

// ReadBySetup reports whether setup built something from a file of the start.
func (w *Workspace) ReadBySetup(name string) bool {
	return !describesProject(name) && slices.ContainsFunc(w.installed.steps, func(step installStep) bool { return step.read[name] })
}

// BuiltElsewhere reports whether a step of setup read a file and made nothing in the checkout. What it made, if
// anything, is not removed before it runs again.
func (w *Workspace) BuiltElsewhere(name string) bool {
	return slices.ContainsFunc(w.installed.steps, func(step installStep) bool {
		return step.builds && step.read[name] && step.made == nil
	})
}

type setUpFailed struct{ session.Check }

func (f *setUpFailed) Error() string {
	return "$ " + plain.Line(f.Command, 300) + "\n" + plain.Clip(f.Excerpt, 3000)
}

func (f *setUpFailed) wantsNetwork() bool {
	return toolchain.Offline(f.Excerpt) || toolchain.Known().Packages.Uncached.Match(f.Excerpt)
}

// setUpAgain builds from the change in a view what setup built from the start. That runs the change's code, so it
// gets no more network or secrets than a check.
func (w *Workspace) setUpAgain(ctx context.Context, view *View, change *gitrepo.Change, way repeat) error {
	steps, tracked := w.installed.steps[way.from:], change.Listing(w.Start.Tracked)
	var made []string
	for _, step := range steps {
		made = append(made, step.made...)
	}
	made = slices.DeleteFunc(made, func(name string) bool { return paths.AnyWithin(tracked, name) })
	if !way.afresh {
		made = w.outputsIn(view, made)
	}
	if err := view.remove(made); err != nil {
		return err
	}
	var env []string
	if !w.Limits.Network {
		env = toolchain.Known().Packages.CachedOnly
	}
	for _, step := range steps {
		check, err := checks.Exec(ctx, view, w.Logs, "setup-again", step.command, env)
		if err != nil {
			return err
		}
		if !check.Green() {
			return &setUpFailed{check}
		}
	}
	// As the first time, what it did to tracked files is undone.
	undone, err := (&Clone{View: view, change: change}).Rewritten(ctx)
	if err != nil {
		return err
	}
	return view.Restore(ctx, change.Tree, undone.Paths())
}

// knownFailure returns how a repeat failed on the start, if it has.
func (i *installation) knownFailure(way repeat) (failed *setUpFailed, tried bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	failed, tried = i.failedOnStart[way]
	return failed, tried
}

// tryOnStart returns how a repeat fails with no change, or nil if a failure is a change's doing.
func (w *Workspace) tryOnStart(ctx context.Context, way repeat) (*setUpFailed, error) {
	if failed, tried := w.installed.knownFailure(way); tried {
		return failed, nil
	}
	err := w.with(ctx, sandbox.Access{}, nil, func(view *View) error { return w.setUpAgain(ctx, view, w.Start.Unchanged(), way) })
	failed, ok := errors.AsType[*setUpFailed](err)
	if err != nil && !ok {
		return nil, err
	}
	w.installed.mu.Lock()
	defer w.installed.mu.Unlock()
	w.installed.failedOnStart[way] = failed
	return failed, nil
}
