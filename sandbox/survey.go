package sandbox

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"powermode/internal/secrets"
)

// survey is what a look at the checkout's tracked folders turns up.
type survey struct {
	// secretFiles are the ignored .env files and keys, relative to the checkout.
	secretFiles []string
	// gitDirs are those of submodules that keep their own.
	gitDirs []string
	// foreign means that another user or group owns part of the checkout.
	foreign bool
}

// survey goes one level into ignored folders, which finds secrets/prod.key without a walk of node_modules.
func (o Options) survey() survey {
	var s survey
	hidden := map[string]bool{}
	for _, name := range o.Hidden {
		hidden[name] = true
	}
	// Root can be let into any file, so for root the owners of folders tell enough.
	everyOwner := os.Geteuid() != 0
	var visit func(dir string, ignored bool)
	visit = func(dir string, ignored bool) {
		entries, _ := os.ReadDir(filepath.Join(o.Repo, dir)) // nor can a command read it
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			tracked := o.isTracked(name) || entry.IsDir() && o.holdsTracked(name)
			switch {
			case hidden[name]:
			case entry.Name() == ".git":
				if entry.IsDir() && dir != "." {
					s.gitDirs = append(s.gitDirs, filepath.Join(o.Repo, name))
				}
			case entry.IsDir() && !ignored:
				visit(name, !tracked)
			case !tracked && secrets.IsFile(name) && isFile(filepath.Join(o.Repo, name)):
				s.secretFiles = append(s.secretFiles, name)
			}
			if tracked && !s.foreign && (everyOwner || entry.IsDir()) {
				s.foreign = isForeign(entry.Info())
			}
		}
	}
	s.foreign = isForeign(os.Stat(o.Repo))
	visit(".", false)
	return s
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isForeign(info fs.FileInfo, err error) bool {
	if err != nil {
		return false
	}
	owner := info.Sys().(*syscall.Stat_t)
	return int(owner.Uid) != os.Geteuid() || int(owner.Gid) != os.Getegid() && os.Geteuid() != 0
}

func (o Options) isTracked(name string) bool {
	_, found := slices.BinarySearch(o.Tracked, name)
	return found
}

func (o Options) holdsTracked(dir string) bool {
	at, _ := slices.BinarySearch(o.Tracked, dir+"/")
	return at < len(o.Tracked) && strings.HasPrefix(o.Tracked[at], dir+"/")
}

// tracks reports whether the checkout has a file with one of the names, in any folder.
func (o Options) tracks(names ...string) bool {
	return slices.ContainsFunc(o.Tracked, func(name string) bool { return slices.Contains(names, path.Base(name)) })
}
