package gitrepo

import (
	"path/filepath"
	"slices"

	"powermode/internal/paths"
	"powermode/internal/toolchain"
)

// setAsideInstalled takes the folders of installed packages out of what is untracked. Nobody means to add
// those, and checks need them, so they count as ignored whether or not a rule says so.
func (r *Repo) setAsideInstalled(untracked []string) []string {
	r.installed = nil
	return slices.DeleteFunc(untracked, func(name string) bool {
		installed := toolchain.Known().Packages.Installed.Match(filepath.Join(r.Root, name))
		if installed {
			r.installed = append(r.installed, name)
		}
		return installed
	})
}

func (r *Repo) isInstalled(name string) bool { return paths.WithinAny(name, r.installed) }

// Installed lists those folders.
func (r *Repo) Installed() []string { return r.installed }
