package gitrepo

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/tempdir"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// ChangeBetween returns the change that leads from one tree to another.
func (r *Repo) ChangeBetween(ctx context.Context, base, tree Hash) (*Change, error) {
	edits, err := r.editsBetween(base, tree)
	if err != nil {
		return nil, err
	}
	files, err := r.Files(ctx, tree, slices.Sorted(maps.Keys(edits)))
	return &Change{Base: base, Tree: tree, Files: files}, err
}

// editsBetween returns what editTree needs to turn one tree into another.
func (r *Repo) editsBetween(from, to Hash) (map[string]entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edits := map[string]entry{}
	return edits, compare(r.trees(from), r.trees(to), ".", edits)
}

func compare(from, to *treeReader, dir string, edits map[string]entry) error {
	before, beforeErr := from.dir(dir)
	after, afterErr := to.dir(dir)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	names := maps.Clone(before)
	maps.Copy(names, after)
	for name := range names {
		was, is := before[name], after[name]
		if was == is {
			continue
		}
		if was.leaf() != is.leaf() {
			edits[path.Join(dir, name)] = is.leaf()
		}
		if was.Mode == filemode.Dir || is.Mode == filemode.Dir {
			if err := compare(from, to, path.Join(dir, name), edits); err != nil {
				return err
			}
		}
	}
	return nil
}

// leaf is the entry, unless that is a folder.
func (e entry) leaf() entry {
	if e.Mode == filemode.Dir {
		return entry{}
	}
	return e
}

// Merge adds to the tree ours what theirs changed since base. Paths that do not merge cleanly stay as ours
// has them, and are listed. Renames are not followed.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs Hash) (merged Hash, conflicts []string, err error) {
	edits, err := r.editsBetween(base, theirs)
	if err != nil {
		return merged, nil, err
	}
	paths := slices.Sorted(maps.Keys(edits))
	original, baseErr := r.entries(base, paths)
	current, oursErr := r.entries(ours, paths)
	if err := errors.Join(baseErr, oursErr); err != nil {
		return merged, nil, err
	}
	for _, name := range paths {
		result, clean, err := r.mergeFile(ctx, original[name], current[name], edits[name])
		if err != nil {
			return merged, nil, err
		}
		if !clean {
			conflicts = append(conflicts, name)
		}
		if edits[name] = result; !clean || result == current[name] {
			delete(edits, name)
		}
	}
	if merged, err = r.editTree(ours, edits); err != nil {
		return merged, nil, err
	}
	// Where a file meets a folder, one of them has pushed the other out.
	made, err := r.editsBetween(ours, merged)
	if !maps.Equal(made, edits) {
		return ours, paths, err
	}
	return merged, conflicts, err
}

// pick merges a value that cannot be split.
func pick[T comparable](base, ours, theirs T) (merged T, clean bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

func (r *Repo) mergeFile(ctx context.Context, base, ours, theirs entry) (merged entry, clean bool, err error) {
	if merged, clean = pick(base, ours, theirs); clean {
		return merged, true, nil
	}
	sides := []entry{ours, base, theirs}
	if slices.ContainsFunc(sides, func(e entry) bool { return e.Mode != filemode.Regular && e.Mode != filemode.Executable }) {
		return ours, false, nil
	}
	merged.Mode, _ = pick(base.Mode, ours.Mode, theirs.Mode) // three sides cannot differ in one bit
	if merged.Hash, clean = pick(base.Hash, ours.Hash, theirs.Hash); !clean {
		merged.Hash, clean, err = r.mergeLines(ctx, sides)
	}
	return merged, clean, err
}

// mergeLines merges the blobs of ours, base and theirs, given in that order.
func (r *Repo) mergeLines(ctx context.Context, sides []entry) (merged Hash, clean bool, err error) {
	held, err := tempdir.New()
	if err != nil {
		return merged, false, err
	}
	defer func() { _ = tempdir.Remove(held) }() // the next run tries again
	dir := held.Name()
	files := []string{filepath.Join(dir, "ours"), filepath.Join(dir, "base"), filepath.Join(dir, "theirs")}
	for i, side := range sides {
		content, err := r.git(ctx, "cat-file", "blob", side.Hash.String())
		if err = errors.Join(err, os.WriteFile(files[i], content, 0o600)); err != nil {
			return merged, false, err
		}
	}
	_, err = r.git(ctx, append([]string{"merge-file", "--quiet"}, files...)...)
	if declined(err) { // a conflict, or a binary file
		return merged, false, nil
	}
	if err != nil {
		return merged, false, err
	}
	out, err := r.git(ctx, "hash-object", "-w", "--no-filters", files[0])
	return plumbing.NewHash(strings.TrimSpace(string(out))), err == nil, err
}

// declined reports whether git ran to its end and said no, rather than being killed or never starting.
func declined(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Exited()
}
