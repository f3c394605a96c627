package sandbox

import (
	"cmp"
	"os"
	"path/filepath"

	"powermode/internal/environ"
	"powermode/internal/toolchain"
)

// cacheFolders lists where commands with this environment keep the toolchains' caches.
func cacheFolders(env []string) (folders []string) {
	home := environ.Get(env, "HOME")
	for _, pattern := range toolchain.Known().Caches.Folders {
		known := true
		folder := os.Expand(pattern, func(name string) string {
			value := environ.Get(env, name)
			if name == "XDG_CACHE_HOME" {
				value = cmp.Or(value, filepath.Join(home, ".cache"))
			}
			known = known && value != ""
			return value
		})
		if known && filepath.IsAbs(folder) {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	return folders
}

// keptFolders is all that KeepCaches keeps of a view.
func keptFolders(env []string, root string, inCheckout []string) []string {
	folders := cacheFolders(env)
	for _, name := range inCheckout {
		folders = append(folders, filepath.Join(root, name))
	}
	return folders
}
