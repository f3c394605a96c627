package gitrepo

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// WorkTree is the user's own files, for writing.
type WorkTree struct {
	Repo *Repo
	// Applied is a tree that was applied before, if any. Files that still hold what it wrote count as unedited.
	Applied Hash
}

// Apply merges a change into the files, whatever those hold by now. It returns the paths that it left as they
// were, because the merge was not clean.
func (w WorkTree) Apply(ctx context.Context, change *Change) (left []string, err error) {
	r := w.Repo
	change, err = r.after(ctx, change, w.Applied)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	paths := change.Paths()
	seen, err := Read(root, paths)
	if err != nil {
		return nil, err
	}
	// Merging what git would store, and not the files, keeps line-end conversion from being a conflict.
	local, err := r.record(ctx, change.Base, root, slices.Clone(seen))
	if err != nil {
		return nil, err
	}
	merged, left, err := r.Merge(ctx, change.Base, local.Tree, change.Tree)
	if err != nil {
		return nil, err
	}
	writes, err := r.ChangeBetween(ctx, local.Tree, merged)
	if err != nil {
		return nil, err
	}
	edited := local.Paths()
	// Removals come first, since a file may take the place of a folder.
	for _, removals := range []bool{true, false} {
		for _, file := range writes.Files {
			if file.Deleted() != removals {
				continue
			}
			i, _ := slices.BinarySearch(paths, file.Path)
			if _, isMerge := slices.BinarySearch(edited, file.Path); !isMerge {
				file = change.Files[i] // the very bytes that were tested
			}
			if !stillHolds(root, seen[i]) {
				left = append(left, file.Path)
			} else if err := r.keepLineEnds(file, seen[i], local.Tree, merged).replace(root); err != nil {
				return left, fmt.Errorf("write %s: %w", file.Path, err)
			}
		}
	}
	return left, nil
}

// after returns a change as it is to be applied where applied, another tree of its base, was applied before.
func (r *Repo) after(ctx context.Context, change *Change, applied Hash) (*Change, error) {
	if applied.IsZero() {
		return change, nil
	}
	written, err := r.editsBetween(change.Base, applied)
	if err != nil {
		return nil, err
	}
	local, err := r.recordCheckout(ctx, r.record, change.Base, slices.Collect(maps.Keys(written)), nil)
	if err != nil {
		return nil, err
	}
	edited, err := r.editsBetween(applied, local.Tree)
	if err != nil {
		return nil, err
	}
	for name := range edited {
		delete(written, name)
	}
	base, err := r.editTree(change.Base, written)
	if err != nil {
		return nil, err
	}
	return r.ChangeBetween(ctx, base, change.Tree)
}

// keepLineEnds gives a file the line ends of the user's, if git stores the same text with either kind.
// before and after are the trees that hold the two.
func (r *Repo) keepLineEnds(file, users File, before, after Hash) File {
	crlf, lf := []byte("\r\n"), []byte("\n")
	stored := func(f File, tree Hash) bool {
		blob, err := r.Blob(tree, f.Path)
		return err == nil && bytes.Equal(blob, bytes.ReplaceAll(f.Data, crlf, lf))
	}
	usesCRLF := bytes.Contains(users.Data, crlf)
	if usesCRLF == bytes.Contains(file.Data, crlf) || !stored(users, before) || !stored(file, after) {
		return file
	}
	if usesCRLF {
		file.Data = bytes.ReplaceAll(file.Data, lf, crlf)
	} else {
		file.Data = bytes.ReplaceAll(file.Data, crlf, lf)
	}
	return file
}

// stillHolds reports whether a path is as it was seen, and nothing that Read takes for absent is in the way.
func stillHolds(root *os.Root, seen File) bool {
	if !seen.Deleted() {
		now, err := Read(root, []string{seen.Path})
		return err == nil && now[0].Mode == seen.Mode && bytes.Equal(now[0].Data, seen.Data)
	}
	for name := seen.Path; name != "."; name = path.Dir(name) {
		info, err := root.Lstat(name)
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || name == seen.Path || !info.IsDir()) {
			return false
		}
	}
	return true
}

// replace gives a user's file its new state in one step, so that a crash or a full disk leaves the old one.
func (f File) replace(root *os.Root) error {
	if f.Deleted() {
		return remove(root, f.Path)
	}
	previous, _ := root.Lstat(f.Path) // nil for a new file
	draft := f
	draft.Path = path.Join(path.Dir(f.Path), ".powermode-"+rand.Text())
	err := draft.write(root)
	if err == nil && f.Mode != filemode.Symlink {
		err = draft.settle(root, previous)
	}
	if err == nil {
		err = root.Rename(draft.Path, f.Path)
	}
	if err != nil {
		_ = root.Remove(draft.Path) // it may never have been made
	}
	return err
}

// settle gives a draft the permissions of the file that it replaces, and puts it on disk.
func (f File) settle(root *os.Root, previous fs.FileInfo) error {
	file, err := root.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if previous == nil || !previous.Mode().IsRegular() {
		return file.Sync()
	}
	perm := previous.Mode().Perm()
	if f.Mode != filemode.Executable {
		perm &^= 0o111
	} else if perm&0o100 == 0 {
		perm |= perm & 0o444 >> 2
	}
	return errors.Join(file.Chmod(perm), Supersede(root, f.Path, previous), file.Sync())
}
