package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/sandbox"
)

// Project is the repository before any change.
func (w *Workspace) Project() toolchain.Project {
	return toolchain.Project{FS: w.files, Tracked: w.Start.Tracked, Dir: w.Repo.Prefix, Checks: w.Task.Verify}
}

// SetUp runs the task's `setup`. Later views hold what it installed.
//
// It starts from the checkout's dependencies, which saves time. If it fails, it gets a clone with nothing
// installed, as one that makes a virtualenv may need, and after that the checkout as it is.
func (w *Workspace) SetUp(ctx context.Context) error {
	if len(w.Task.Setup) == 0 {
		return nil
	}
	leftovers, installed := w.Lendable(), w.dependencyFolders()
	try := func(show, remove []string) (failed bool, err error) {
		access := w.setupAccess()
		access.Show = show
		err = w.install(ctx, access, func(i *installer) error {
			if err := i.remove(remove); err != nil {
				return err
			}
			for _, command := range w.Task.Setup {
				check, err := i.run(ctx, command)
				if err != nil {
					return err
				}
				if !check.Green() {
					failed, leftovers = !check.TimedOut, i.Lacks(leftovers)
					why := plain.Paragraphs(command+"\n"+check.Excerpt, w.setupHints(i.View, check))
					return session.Stopf(session.Environment, "setup failed: %s", why)
				}
			}
			return nil
		})
		return failed, err
	}
	failed, first := try(nil, nil)
	err := first
	if failed && installed != nil {
		w.Journal.Notef("the setup failed, so it runs again without this checkout's %s", plain.List(installed, 300))
		failed, err = try(nil, installed)
	}
	if failed && leftovers != nil {
		w.Journal.Notef("the setup failed, so it runs again with this checkout's ignored files")
		w.installed.lent = leftovers
		failed, err = try(leftovers, nil)
	}
	if failed {
		return first
	}
	return err
}

// dependencyFolders lists the checkout's.
func (w *Workspace) dependencyFolders() (folders []string) {
	for _, name := range slices.Concat(w.Start.Ignored, w.Repo.Installed()) {
		if toolchain.Known().Packages.Installed.Match(filepath.Join(w.Repo.Root, name)) {
			folders = append(folders, name)
		}
	}
	return folders
}

// setupAccess is that of the first setup, the only command that gets the operator's --setup-env and logins.
func (w *Workspace) setupAccess() sandbox.Access {
	return sandbox.Access{Network: true, Setup: true, Env: w.Secrets.Named(w.SetupEnv)}
}

// WithheldFrom points out a variable that a failing command speaks of and was not given, and the flag that
// passes it. The command had the variables of --env, and those in given.
func (w *Workspace) WithheldFrom(check session.Check, flag string, given []string) string {
	for _, name := range w.Secrets.Withheld(slices.Concat(w.PassEnv, given)...) {
		if strings.Contains(check.Excerpt, name) {
			return fmt.Sprintf("%s looks secret, so commands do not get it; `%s %[1]s` passes it", name, flag)
		}
	}
	return ""
}

// MayFetch keeps a fetch from changing the user's own Python where no sandbox would stop it.
func (w *Workspace) MayFetch(fetch toolchain.Fetch) bool {
	return w.Kind() != sandbox.None || !fetch.NeedsSandbox
}

// Fetch stands in for a `setup`. A fetch is only a guess at what the checks need, so one that fails is
// described, and is no error.
func (w *Workspace) Fetch(ctx context.Context, fetches []toolchain.Fetch, first bool) (failure string, err error) {
	if len(fetches) == 0 {
		return "", nil
	}
	access := sandbox.Access{Network: true}
	if first {
		access = w.setupAccess()
	}
	err = w.install(ctx, access, func(i *installer) error {
		for _, fetch := range fetches {
			w.Journal.Notef("fetching dependencies: %s", plain.Line(fetch.Summary(), 300))
			check, err := i.run(ctx, scriptOf(fetch, i.View))
			if err != nil {
				return err
			}
			if !check.Green() {
				w.Journal.Notef("that failed: %s", plain.Line(check.Excerpt, 300))
				why := "dependencies could not be fetched:\n$ " + fetch.Summary() + "\n" + plain.Clip(check.Excerpt, 1500)
				failure = cmp.Or(failure, plain.Paragraphs(why, w.setupHints(i.View, check)))
			}
		}
		return nil
	})
	return failure, err
}

func scriptOf(fetch toolchain.Fetch, view *View) string {
	dir := toolchain.Quote(filepath.Join(view.Path(), fetch.Dir))
	return "mkdir -p " + dir + "; cd " + dir + "; " + fetch.Command
}
