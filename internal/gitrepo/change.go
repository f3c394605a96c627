package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Change is the difference between two trees.
type Change struct {
	Base, Tree Hash
	// Files holds the new state of each path that differs, sorted by path.
	Files []File
}

// Empty reports whether nothing differs.
func (c *Change) Empty() bool { return len(c.Files) == 0 }

// Paths lists the paths that differ.
func (c *Change) Paths() []string { return pathsOf(c.Files) }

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

func pathsOf(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// Listing turns the sorted list of Base's files into that of Tree's.
func (c *Change) Listing(base []string) []string {
	if c.Empty() {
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

// Snapshot records how the workspace at root differs from the tree base. Only the touched paths can
// differ; a folder among them stands for all that base holds there. New files that the workspace's own
// rules ignore are left out.
func (r *Repo) Snapshot(ctx context.Context, base Hash, root *os.Root, touched []string) (*Change, error) {
	tracked, untracked, err := r.sortOut(base, touched)
	if err != nil {
		return nil, err
	}
	ignored, err := r.Ignored(ctx, root, untracked)
	if err != nil {
		return nil, err
	}
	paths := append(tracked, slices.DeleteFunc(untracked, func(name string) bool { return ignored[name] })...)
	slices.Sort(paths)
	files, err := Read(root, slices.Compact(paths))
	if err != nil {
		return nil, err
	}
	return r.record(ctx, base, root, files)
}

// Rebuild returns the change that files make to the tree base, by the checkout's attributes.
func (r *Repo) Rebuild(ctx context.Context, base Hash, files []File) (*Change, error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return r.record(ctx, base, root, files)
}

// sortOut splits paths by whether base holds them.
func (r *Repo) sortOut(base Hash, paths []string) (tracked, untracked []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	trees := r.trees(base)
	for _, name := range paths {
		if InGitDir(name) {
			continue
		}
		switch entry, err := trees.entry(name); {
		case err != nil:
			return nil, nil, err
		case entry.Mode == filemode.Dir:
			if tracked, err = trees.appendFiles(tracked, name); err != nil {
				return nil, nil, err
			}
			untracked = append(untracked, name) // a file may have taken the folder's place
		case entry.Mode == filemode.Empty:
			untracked = append(untracked, name)
		case entry.Mode != filemode.Submodule:
			tracked = append(tracked, name)
		}
	}
	return tracked, untracked, nil
}

// InGitDir reports whether a path is, or lies in, a .git folder.
func InGitDir(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

// record stores files as git would, by the attributes under root, and builds their tree on base.
func (r *Repo) record(ctx context.Context, base Hash, root *os.Root, files []File) (*Change, error) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	before, err := r.entries(base, pathsOf(files))
	if err != nil {
		return nil, err
	}
	after, err := r.storeBlobs(ctx, root, files, before)
	if err != nil {
		return nil, err
	}
	change := &Change{Base: base, Files: slices.DeleteFunc(files, func(f File) bool { return before[f.Path] == after[f.Path] })}
	edits := map[string]entry{}
	for _, file := range change.Files {
		edits[file.Path] = after[file.Path]
	}
	change.Tree, err = r.editTree(base, edits)
	return change, err
}

// Files returns paths as a checkout of tree would hold them.
func (r *Repo) Files(ctx context.Context, tree Hash, paths []string) (files []File, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	entries, err := r.entries(tree, append(ruleFiles(".gitattributes", paths), paths...))
	if err != nil {
		return nil, err
	}
	stage, err := r.newStage(entries)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.close()) }()
	if _, err := stage.git(ctx, nil, "checkout-index", "--all"); err != nil {
		return nil, err
	}
	return Read(stage.root, paths)
}
