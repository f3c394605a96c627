package gitrepo

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Differences records how the workspace at root differs from the tree base. Only the touched paths can
// differ; a folder among them stands for all that base holds there. New files that the workspace's own
// rules ignore are left out. It may hold paths that CheckPath refuses, and must not be committed until that is
// ruled out. Any other difference that no commit can hold is an *Unfit, never dropped.
func (r *Repo) Differences(ctx context.Context, base Hash, root *os.Root, touched []string) (*Change, error) {
	own, inner := r.bySubmodule(touched)
	for dir := range r.submodules {
		if slices.ContainsFunc(own, func(name string) bool { return name == "." || strings.HasPrefix(dir, name+"/") }) {
			inner[dir] = append(inner[dir], ".")
		}
	}
	tracked, untracked, err := r.sortOut(base, own)
	if err != nil {
		return nil, err
	}
	ignored, err := r.Ignored(ctx, root, untracked)
	if err != nil {
		return nil, err
	}
	paths := slices.Concat(tracked, slices.DeleteFunc(untracked, func(name string) bool { return ignored[name] }))
	slices.Sort(paths)
	files, err := Read(root, slices.Compact(paths))
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f File) bool { return f.Deleted() && r.absent[f.Path] })
	change, err := r.recordMasked(ctx, base, root, files)
	if err != nil {
		return nil, err
	}
	for dir, touched := range inner {
		files, err := r.submodules[dir].differences(ctx, root, dir, touched)
		if err != nil {
			return nil, err
		}
		change.Files = append(change.Files, files...)
	}
	sortFiles(change.Files)
	return change, nil
}

func sortFiles(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Rebuild returns the change that files make to the tree base, by the checkout's attributes.
func (r *Repo) Rebuild(ctx context.Context, base Hash, files []File) (*Change, error) {
	return r.recordCheckout(ctx, r.recordMasked, base, nil, files)
}

// recorder is record or recordMasked.
type recorder func(ctx context.Context, base Hash, root *os.Root, files []File) (*Change, error)

// recordCheckout records paths as the checkout holds them, and more files besides.
func (r *Repo) recordCheckout(ctx context.Context, record recorder, base Hash, paths []string, more []File) (*Change, error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := Read(root, paths)
	if err != nil {
		return nil, err
	}
	return record(ctx, base, root, append(files, more...))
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
			if name != "." {
				untracked = append(untracked, name) // a file may have taken the folder's place
			}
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
	sortFiles(files)
	before, err := r.entries(base, PathsOf(files))
	if err != nil {
		return nil, err
	}
	after, err := r.storeBlobs(ctx, root, files, before)
	if err != nil {
		return nil, err
	}
	change := &Change{Base: base, Files: slices.DeleteFunc(files, func(f File) bool { return before[f.Path] == after[f.Path] })}
	if r.readOnly {
		return change, nil
	}
	edits := map[string]entry{}
	for _, file := range change.Files {
		edits[file.Path] = after[file.Path]
	}
	change.Tree, err = r.editTree(base, edits)
	return change, err
}

// Files returns paths as a checkout of tree would hold them, with its submodules as they were at the start.
func (r *Repo) Files(ctx context.Context, tree Hash, paths []string) ([]File, error) {
	own, inner := r.bySubmodule(paths)
	files, err := r.checkOut(ctx, tree, own)
	if err != nil || len(inner) == 0 {
		return files, err
	}
	for dir, paths := range inner {
		more, err := r.submodules[dir].files(ctx, dir, paths)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	sortFiles(files)
	return files, nil
}

// AsCommitted returns a change's files with the content that a checkout of its tree would give. That is not
// what was written where a filter or a line-end rule loses something.
func (r *Repo) AsCommitted(ctx context.Context, change *Change) ([]File, error) {
	stored, err := r.entries(change.Tree, change.Paths())
	if err != nil {
		return nil, err
	}
	var converted []string
	files, place := slices.Clone(change.Files), map[string]int{}
	for i, file := range files {
		if entry, ok := stored[file.Path]; ok && entry.Hash != plumbing.ComputeHash(plumbing.BlobObject, file.Data) {
			converted, place[file.Path] = append(converted, file.Path), i
		}
	}
	back, err := r.checkOut(ctx, change.Tree, converted)
	for _, file := range back {
		files[place[file.Path]].Data = file.Data
	}
	return files, err
}

func (r *Repo) checkOut(ctx context.Context, tree Hash, paths []string) (files []File, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	err = r.withCheckedOut(ctx, tree, append(ruleFiles(".gitattributes", paths), paths...), func(s *stage) (err error) {
		files, err = Read(s.root, paths)
		return err
	})
	return files, err
}
