package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"
	"powermode/internal/tempdir"
	"powermode/internal/toolchain"
)

// Secluded is a workspace that can say what it keeps private.
type Secluded interface {
	Workspace
	// Private reports whether a path of the checkout is ignored, and is neither a dependency nor source in a folder of
	// build output. It stays so if commands may read it.
	Private(name string) bool
	// Unreadable returns the host's path that an absolute one in a view stands for, if that exists, commands cannot
	// read it, and Limits.Readable would let them. Otherwise it returns "".
	Unreadable(seen string) string
}

func (l *loginWorkspace) Private(name string) bool {
	if _, loose := slices.BinarySearch(l.hidden.loose, name); loose || paths.WithinAny(name, l.hidden.private) {
		return true
	}
	// Data that was among the build output before the task may be anything.
	return !toolchain.IsCode(name) && !toolchain.InPackage(name) && paths.WithinAny(name, l.hidden.built) &&
		isFile(filepath.Join(l.options.Repo, name))
}

func (l *loginWorkspace) Unreadable(seen string) string {
	h, path := l.hidden, l.hostPath(filepath.Clean(seen))
	actual, err := filepath.EvalSymlinks(path)
	name, inside := strings.CutPrefix(actual, l.options.Repo+"/")
	switch {
	case err != nil || paths.WithinAny(actual, l.options.Private):
	case slices.Contains(h.work, actual) || paths.Within(l.options.Repo, actual): // which are only on the way to a path
	case slices.ContainsFunc(scratchPlaces(), func(place string) bool { return paths.Within(actual, tempdir.ParentIn(place)) }):
	case inside && !l.Private(name):
	case h.hides(path) || h.hides(actual) || h.empties(actual):
		return path
	}
	return ""
}

func (c *privateCopy) hostPath(seen string) string {
	for place, original := range map[string]string{"work": filepath.Dir(c.options.Repo), "home": c.options.home()} {
		if place = c.activePath(place); paths.Within(seen, place) && original != "" {
			return filepath.Join(original, seen[len(place):])
		}
	}
	return seen
}

// linkNeighbours lets ../other lead from a copy of the checkout in dir to a neighbour that is allowed, or a dependency.
func linkNeighbours(o Options, hidden *hiddenFiles, dir string) error {
	parent, open := filepath.Dir(o.Repo), slices.Concat(hidden.allowed, hidden.packages)
	entries, _ := os.ReadDir(parent) // nor can a command read it
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if path != o.Repo && (paths.WithinAny(path, open) || holdsAny(path, open)) {
			if err := os.Symlink(path, filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
