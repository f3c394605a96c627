package workspace

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync/atomic"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/sandbox"
)

// installation is what setup, or the fetches that stand in for it, did to the start. Where that builds the
// project, as an install script does, a change to the source calls for doing it again.
type installation struct {
	commands []string
	// read holds the tracked files that the commands opened, and their kinds.
	read map[string]bool
	// made lists the untracked files and folders that they wrote.
	made []string
	// leftovers lists the checkout's ignored files that they were given, having failed without.
	leftovers []string
	// way is the first repeatWay that has not failed on the start.
	way atomic.Int32
}

// repeatWay is a way to run setup again.
type repeatWay int32

const (
	// overDependencies keeps those that it installed.
	overDependencies repeatWay = iota
	// afresh takes them from the caches.
	afresh
	// never is for a setup that needs the network, or a secret.
	never
)

// kindOf stands for the files that a pattern would find along with this one.
func kindOf(name string) string { return path.Dir(name) + "/*" + path.Ext(name) }

// readOf lists the files of a change that the commands read, or would have. Manifests are left to Refetch.
func (i *installation) readOf(change *gitrepo.Change) []string {
	return slices.DeleteFunc(change.Paths(), func(name string) bool {
		isRead := i.read[name] || toolchain.IsCode(name) && i.read[kindOf(name)]
		return !isRead || toolchain.Manifests([]string{name}) != nil
	})
}

// install lends run a view, notes what it does there, and keeps that. run returns the commands that succeeded.
func (w *Workspace) install(ctx context.Context, access sandbox.Access, run func(*View) (commands []string, err error)) error {
	return w.with(ctx, access, nil, func(view *View) error {
		if len(access.Show) > 0 {
			w.outdateLeftovers(view)
		}
		opened := view.Watch(w.Start.Tracked)
		commands, err := run(view)
		read, unseen := opened()
		if err != nil {
			return err
		}
		i := &w.installed
		i.commands = append(i.commands, commands...)
		for _, name := range w.Start.Tracked {
			if (read[name] || unseen != nil) && len(commands) > 0 && toolchain.Manifests([]string{name}) == nil {
				i.read[name], i.read[kindOf(name)] = true, true
			}
		}
		touched, err := view.Touched()
		if err != nil {
			return err
		}
		for _, name := range touched {
			if !holdsAny(w.Start.Tracked, name) {
				i.made = append(i.made, outermost(w.Start.Tracked, name))
			}
		}
		slices.Sort(i.made)
		i.made = slices.Compact(i.made)
		// New files stay, since they may be dependencies that nobody ignored, or a lockfile. They are in no diff.
		return view.Keep(ctx, w.Start.Tracks)
	})
}

type setUpFailed struct{ session.Check }

func (f *setUpFailed) Error() string {
	return "the setup fails on this change:\n$ " + plain.Line(f.Command, 300) + "\n" + plain.Clip(f.Excerpt, 3000)
}

// setUpAgain builds from the change in a view what setup built from the start. That runs the change's code, so it
// gets no more network or secrets than a check.
func (w *Workspace) setUpAgain(ctx context.Context, view *View, change *gitrepo.Change, way repeatWay) error {
	tracked := change.Listing(w.Start.Tracked)
	made := slices.DeleteFunc(slices.Clone(w.installed.made), func(name string) bool { return holdsAny(tracked, name) })
	err := w.removeOutputs(view, made)
	if err == nil && way == afresh {
		err = view.remove(made)
	}
	if err != nil {
		return err
	}
	var env []string
	if !w.Limits.Network {
		env = toolchain.Known().Packages.CachedOnly
	}
	for _, command := range w.installed.commands {
		check, err := checks.Exec(ctx, view, w.Logs, "setup-again", command, env)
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

// setUpRepeats reports whether setup can be run again on the start, so that a failure is a change's doing.
func (w *Workspace) setUpRepeats(ctx context.Context, way repeatWay) (bool, error) {
	start := w.Start.Unchanged()
	err := w.with(ctx, sandbox.Access{}, nil, func(view *View) error { return w.setUpAgain(ctx, view, start, way) })
	failed, ok := errors.AsType[*setUpFailed](err)
	if !ok {
		return err == nil, err
	}
	if w.installed.way.CompareAndSwap(int32(way), int32(way+1)) && way+1 == never {
		w.Journal.Notef("the setup reads files that the change touches, and cannot run again with no network or secret: %s",
			plain.Line(failed.Excerpt, 300))
	}
	return false, nil
}
