package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"powermode/internal/environ"
	"powermode/internal/paths"
	"powermode/internal/toolchain"
)

// ignoredOutputs lists the checkout's ignored files and folders that are no dependency, program or setting of
// the user's. A fresh clone has none of them.
func (c *Checkout) ignoredOutputs(project toolchain.Project, env []string) (outputs []string) {
	var wanted []string
	for _, dir := range append(filepath.SplitList(environ.Get(env, "PATH")), c.Limits.Readable...) {
		wanted = append(wanted, c.Repo.Relative(dir))
	}
	out, files := c.Repo.Relative(c.Out), os.DirFS(c.Repo.Root)
	for _, name := range c.Start.Ignored {
		isWanted := slices.ContainsFunc(wanted, func(dir string) bool { return paths.Within(dir, name) })
		if !isWanted && !paths.Within(name, out) && !toolchain.IsSecretFile(name) {
			outputs = append(outputs, project.Outputs(files, name)...)
		}
	}
	return outputs
}

// Leftovers lists the checkout's ignored files and folders that a clone lacks, and that a check might need: an
// earlier step of a job may have made them.
func (w *Workspace) Leftovers() []string {
	return slices.DeleteFunc(slices.Clone(w.setAside), func(name string) bool {
		return toolchain.Known().Caches.Litter.Match(name) || w.sandbox.Unreadable(filepath.Join(w.Repo.Root, name)) != ""
	})
}

// SetUpWith lists the Leftovers that setup turned out to need.
func (w *Workspace) SetUpWith() []string { return w.installed.leftovers }

// Lacks returns those of the paths that are not there.
func (v *View) Lacks(names []string) (absent []string) {
	for _, name := range names {
		if _, err := v.Root().Lstat(name); err != nil {
			absent = append(absent, name)
		}
	}
	return absent
}

// outdateLeftovers makes the source newer than any of them, so that a build tool makes again whatever it can.
func (w *Workspace) outdateLeftovers(view *View) {
	now := time.Now()
	for _, name := range w.Start.Tracked {
		if !toolchain.IsCode(name) {
			continue
		}
		if info, err := view.Root().Lstat(name); err == nil && info.Mode().IsRegular() && info.ModTime().Before(now) {
			_ = view.Root().Chtimes(name, time.Time{}, now) // it is then as the user's own shell has it
		}
	}
}

// WatchLeftovers is Watch for files and folders. Whatever cannot be watched counts as opened.
func (v *View) WatchLeftovers(names []string) (opened func() []string) {
	const mostFiles = 2000
	inside, all := map[string][]string{}, []string{}
	for _, name := range names {
		var files []string
		err := fs.WalkDir(v.Root().FS(), name, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type() == fs.ModeSymlink || len(files) == mostFiles {
				return errors.ErrUnsupported
			}
			if !entry.IsDir() {
				files = append(files, file)
			}
			return nil
		})
		if info, _ := v.Root().Lstat(name); err == nil && info != nil && info.Mode().Type() != fs.ModeSymlink {
			inside[name], all = files, append(all, files...)
		}
	}
	watch := v.Watch(all)
	return func() []string {
		seen, err := watch()
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return err == nil && inside[name] != nil && !slices.ContainsFunc(inside[name], func(file string) bool { return seen[file] })
		})
	}
}
