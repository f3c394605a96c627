package gitrepo

import (
	"bytes"
	"maps"
	"slices"
	"sync/atomic"
)

// Change is the difference between two trees.
type Change struct {
	// Tree has a mask in the place of each secret that the change adds, and must not be committed if there is one.
	Base, Tree Hash
	// Files holds the new state of each path that differs, sorted by path.
	Files []File

	diff atomic.Pointer[Diff]
}

// Empty reports whether nothing differs. A submodule that has moved is in the trees alone.
func (c *Change) Empty() bool { return len(c.Files) == 0 && c.Base == c.Tree }

// Paths lists the paths that differ.
func (c *Change) Paths() []string { return PathsOf(c.Files) }

// Since lists the paths in which c differs from an earlier change of the same base.
func (c *Change) Since(earlier *Change) []string {
	then := map[string]File{}
	for _, file := range earlier.Files {
		then[file.Path] = file
	}
	var paths []string
	for _, file := range c.Files {
		if old, changed := then[file.Path]; !changed || old.Mode != file.Mode || !bytes.Equal(old.Data, file.Data) {
			paths = append(paths, file.Path)
		}
		delete(then, file.Path)
	}
	return slices.AppendSeq(paths, maps.Keys(then))
}

// PathsOf lists the paths of files.
func PathsOf(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// Listing turns the sorted list of Base's files into that of Tree's, which may be the same slice.
func (c *Change) Listing(base []string) []string {
	if !slices.ContainsFunc(c.Files, func(file File) bool {
		_, found := slices.BinarySearch(base, file.Path)
		return found == file.Deleted()
	}) {
		return base
	}
	listing := make([]string, 0, len(base)+len(c.Files))
	for _, file := range c.Files {
		at, found := slices.BinarySearch(base, file.Path)
		listing = append(listing, base[:at]...)
		if !file.Deleted() {
			listing = append(listing, file.Path)
		}
		if found {
			at++
		}
		base = base[at:]
	}
	return append(listing, base...)
}

// Unfit is an error for a change that cannot be committed as it stands.
type Unfit struct{ Path, Reason string }

func (u *Unfit) Error() string { return u.Path + ": " + u.Reason }
