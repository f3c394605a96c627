package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/tempdir"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"golang.org/x/sync/errgroup"
)

// Index is what is about to be committed.
type Index struct {
	// Start has the index's tree. No run commits that, so it is never Dirty.
	Start
	// Unchanged means that the tree is HEAD's.
	Unchanged bool
	// Staged lists the files that the commit adds or changes.
	Staged []string

	repo *Repo
	// file is empty for the repository's usual index.
	file string
}

// ReadIndex reads the index in file, a hook's GIT_INDEX_FILE, or the usual one if that is empty. Unlike
// `git write-tree`, it writes nothing to it. It must be called before the Repo is shared.
func (r *Repo) ReadIndex(ctx context.Context, file string) (*Index, error) {
	index := &Index{Start: Start{time: fileClock()}, repo: r, file: file}
	var state checkout
	var listing errgroup.Group
	listing.Go(func() error {
		out, err := index.git(ctx, "", listIndex...)
		if err != nil {
			return err
		}
		return r.sortIndex(out, &state.listing)
	})
	listing.Go(func() error {
		out, err := index.git(ctx, "", listOthers...)
		state.others = splitPaths(out)
		return err
	})
	status, err := index.status(ctx)
	if err = errors.Join(err, listing.Wait()); err != nil {
		return nil, err
	}
	if err := r.surveySubmodules(ctx, &state); err != nil {
		return nil, err
	}
	index.Tree, index.Unchanged = status.tree, len(status.edits) == 0
	index.Untracked = slices.Concat(r.setAsideInstalled(status.untracked), status.promised, state.untracked)
	index.Ignored = outside(state.others, index.Untracked, r.installed)
	index.Uncommitted = &Change{Base: index.Tree, Tree: index.Tree}
	index.Tracked = slices.DeleteFunc(state.files, func(name string) bool {
		_, promised := slices.BinarySearch(status.promised, name)
		return promised
	})
	index.Staged = slices.DeleteFunc(slices.Clone(index.Tracked), func(name string) bool { return !status.edits[name].Mode.IsFile() })
	index.Pins, err = r.Files(ctx, index.Tree, append(status.unstaged, state.overlooked...))
	return index, err
}

// indexStatus is how an index differs from HEAD, and the checkout from the index.
type indexStatus struct {
	tree Hash
	// edits lead from HEAD's tree to tree.
	edits               map[string]entry
	unstaged, untracked []string
	// promised lists, sorted, the paths of `git add --intent-to-add`, which a commit leaves out.
	promised []string
}

func (x *Index) status(ctx context.Context) (*indexStatus, error) {
	out, err := x.git(ctx, "", append(listStatus, "--porcelain=v2")...)
	if err != nil {
		return nil, err
	}
	status := &indexStatus{edits: map[string]entry{}}
	for _, line := range splitNUL(out) {
		switch line[0] {
		case '?':
			status.untracked = append(status.untracked, strings.TrimSuffix(line[2:], "/"))
		case 'u':
			return nil, fmt.Errorf("%s has an unresolved merge conflict; finish or abort the merge", strings.SplitN(line, " ", 11)[10])
		case '1':
			if err := status.add(strings.SplitN(line, " ", 9)); err != nil {
				return nil, err
			}
		}
	}
	head, err := x.repo.headTree()
	if err != nil {
		return nil, err
	}
	status.tree, err = x.repo.editTree(head, status.edits)
	return status, err
}

// add takes the fields of one of git's lines for a changed path.
func (s *indexStatus) add(fields []string) error {
	staged, unstaged, submodule, name := fields[1][0], fields[1][1], fields[2][0] == 'S', fields[8]
	mode, err := filemode.New(fields[4])
	if staged != '.' {
		s.edits[name] = entry{mode, plumbing.NewHash(fields[7])}
	}
	if unstaged == 'A' {
		s.promised = append(s.promised, name)
	} else if unstaged != '.' && !submodule {
		s.unstaged = append(s.unstaged, name)
	}
	return err
}

// headTree is the empty tree before the first commit.
func (r *Repo) headTree() (Hash, error) {
	if !r.Head.IsZero() {
		return r.TreeOf(r.Head)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.put(&object.Tree{})
}

func (x *Index) git(ctx context.Context, input string, args ...string) ([]byte, error) {
	cmd := x.repo.command(ctx, args...)
	if x.file != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+x.file)
	}
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	return output(cmd)
}

// Stage makes the index hold tree, provided that it still holds what was read.
func (x *Index) Stage(ctx context.Context, tree Hash) error {
	now, err := x.status(ctx)
	if err != nil {
		return err
	}
	if now.tree != x.Tree {
		return errors.New("the index has changed since the checks ran")
	}
	edits, err := x.repo.editsBetween(x.Tree, tree)
	if err != nil {
		return err
	}
	var input strings.Builder
	for name, edit := range edits {
		fmt.Fprintf(&input, "%o %s\t%s\x00", uint32(edit.Mode), edit.Hash, name)
	}
	indexes := []*Index{x}
	// `git commit PATH` commits a temporary index. The next real one waits in the lock file, and without
	// the same edits it would hold their reversal.
	if strings.HasPrefix(filepath.Base(x.file), "next-index-") {
		indexes = append(indexes, &Index{repo: x.repo, file: filepath.Join(x.repo.GitDir, "index.lock")})
	}
	for _, index := range indexes {
		if _, err := index.git(ctx, input.String(), "update-index", "-z", "--index-info"); err != nil {
			return err
		}
	}
	return nil
}

// Fits reports whether the patch in a file applies to tree.
func (r *Repo) Fits(ctx context.Context, patch string, tree Hash) (bool, error) {
	held, err := tempdir.New()
	if err != nil {
		return false, err
	}
	defer func() { _ = tempdir.Remove(held) }() // the next run tries again
	dir := held.Name()
	scratch := &Index{repo: r, file: filepath.Join(dir, "index")}
	if _, err := scratch.git(ctx, "", slices.Concat(plainIndex, []string{"read-tree", tree.String()})...); err != nil {
		return false, err
	}
	_, err = scratch.git(ctx, "", "apply", "--cached", "--check", "--whitespace=nowarn", patch)
	if declined(err) {
		return false, nil
	}
	return err == nil, err
}
