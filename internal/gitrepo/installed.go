package gitrepo

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"powermode/internal/paths"
)

// setAsideInstalled takes the folders of installed packages out of what is untracked. Nobody means to add
// those, and checks need them, so they count as ignored whether or not a rule says so.
func (r *Repo) setAsideInstalled(untracked []string) []string {
	r.installed = nil
	return slices.DeleteFunc(untracked, func(name string) bool {
		_, err := os.Lstat(filepath.Join(r.Root, name, "pyvenv.cfg"))
		installed := err == nil || path.Base(name) == "node_modules"
		if installed {
			r.installed = append(r.installed, name)
		}
		return installed
	})
}

func (r *Repo) isInstalled(name string) bool { return paths.WithinAny(name, r.installed) }
