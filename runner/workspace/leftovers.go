package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"powermode/internal/paths"
	"powermode/internal/toolchain"
)

// Leftovers are the files and folders of the checkout that git ignores, and that are no dependency. A fresh clone has
// none of them, so the sandbox sets them aside, and a Clone has only those that it is lent.

func (c *Checkout) findLeftovers(project toolchain.Project) (leftovers []string) {
	var allowed []string
	for _, path := range c.Limits.Readable {
		allowed = append(allowed, c.Repo.Relative(path))
	}
	out, files := c.Repo.Relative(c.Out), os.DirFS(c.Repo.Root)
	for _, name := range c.Start.Ignored {
		isAllowed := slices.ContainsFunc(allowed, func(path string) bool { return paths.Within(path, name) })
		if !isAllowed && !paths.Within(name, out) && !toolchain.IsSecretFile(name) {
			leftovers = append(leftovers, project.Outputs(files, name)...)
		}
	}
	return leftovers
}

// Lendable lists the leftovers that a check might need, since an earlier step of a job may have made them.
func (w *Workspace) Lendable() []string {
	return slices.DeleteFunc(slices.Clone(w.leftovers), func(name string) bool {
		return toolchain.Known().Caches.Litter.Match(name) || w.sandbox.Unreadable(filepath.Join(w.Repo.Root, name)) != ""
	})
}

// LentToSetup lists those that setup turned out to need.
func (w *Workspace) LentToSetup() []string { return w.installed.lent }

// Lacks returns those of the paths that are not there.
func (v *View) Lacks(names []string) (absent []string) {
	for _, name := range names {
		if _, err := v.Root().Lstat(name); err != nil {
			absent = append(absent, name)
		}
	}
	return absent
}

// longAgo is before any source was written. A zip file can hold no earlier time.
var longAgo = time.Date(1980, 1, 3, 0, 0, 0, 0, time.UTC)

// lentFiles is what a leftover holds.
type lentFiles struct {
	names []string
	// partial means that it has more, or leads elsewhere. stamp means that it is one file, or only empty ones.
	partial, stamp bool
}

// backdate makes leftovers older than the source, so that a build tool makes again whatever it can. An overlay copies
// each file for that, so large data is left alone.
func (v *View) backdate(leftovers []string) map[string]lentFiles {
	const mostFiles, largest = 2000, 64 << 20
	all := map[string]lentFiles{}
	for _, leftover := range leftovers {
		var files lentFiles
		top, err := v.Root().Lstat(leftover)
		if err != nil || top.Mode().Type() == fs.ModeSymlink {
			all[leftover] = lentFiles{partial: true}
			continue
		}
		size := int64(0)
		_ = fs.WalkDir(v.Root().FS(), leftover, func(name string, entry fs.DirEntry, err error) error { // which returns no error
			if err != nil || len(files.names) == mostFiles {
				files.partial = true
				return fs.SkipAll
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				files.names, size = append(files.names, name), size+info.Size()
				if info.Size() <= largest {
					_ = v.Root().Chtimes(name, time.Time{}, longAgo) // or else it is as the user's own shell has it
				}
			}
			return nil
		})
		files.stamp = !top.IsDir() || size == 0 && files.names != nil
		all[leftover] = files
	}
	return all
}

// LeftoverUse is what commands did with a leftover.
type LeftoverUse struct {
	// Opened is also set if that cannot be told.
	Opened, Written bool
	// Stamp means that it may be there only to say that some step is done.
	Stamp bool
}

// WatchLeftovers starts to notice what is done with those that the clone was lent. Calling use ends that.
func (c *Clone) WatchLeftovers() (use func() map[string]LeftoverUse) {
	var names []string
	for _, files := range c.lent {
		names = append(names, files.names...)
	}
	watch := c.Watch(names)
	return func() map[string]LeftoverUse {
		if len(c.lent) == 0 {
			return nil
		}
		opened, unseen := watch()
		touched, _ := c.Touched() // whoever asks what was rewritten gets that error
		written := map[string]bool{}
		for _, name := range touched {
			if info, err := c.Root().Lstat(name); err != nil || !info.ModTime().Equal(longAgo) {
				for ; name != "."; name = filepath.Dir(name) {
					written[name] = true
				}
			}
		}
		uses := map[string]LeftoverUse{}
		for leftover, files := range c.lent {
			seen := slices.ContainsFunc(files.names, func(name string) bool { return opened[name] })
			uses[leftover] = LeftoverUse{
				Opened: seen || unseen != nil || files.partial, Written: written[leftover], Stamp: files.stamp,
			}
		}
		return uses
	}
}
