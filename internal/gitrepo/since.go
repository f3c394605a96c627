package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// PartedFrom returns the commit at which HEAD's history parted from a ref's.
func (r *Repo) PartedFrom(ctx context.Context, ref string) (Hash, error) {
	out, err := r.git(ctx, "merge-base", "--end-of-options", ref, r.Head.String())
	if err != nil {
		return Hash{}, fmt.Errorf("%q names no commit that shares history with HEAD; fetch it, and deepen a shallow clone (%w)", ref, err)
	}
	return plumbing.NewHash(strings.TrimSpace(string(out))), nil
}

// PathsSince lists the files in which a tree differs from a commit.
func (r *Repo) PathsSince(ctx context.Context, commit, tree Hash) ([]string, error) {
	out, err := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", commit.String(), tree.String())
	return splitNUL(out), err
}

// ChangeSince returns the change that leads from a commit to a tree, and its files as they were before it.
func (r *Repo) ChangeSince(ctx context.Context, commit, tree Hash) (change *Change, before []File, err error) {
	base, err := r.TreeOf(commit)
	if err != nil {
		return nil, nil, err
	}
	change, err = r.ChangeBetween(ctx, base, tree)
	if err != nil {
		return nil, nil, err
	}
	files, _ := r.bySubmodule(change.Paths())
	before, err = r.Files(ctx, base, files)
	return change, before, err
}

// FileAt returns a file as a commit has it, following its symlinks within that commit, or fs.ErrNotExist.
func (r *Repo) FileAt(ctx context.Context, commit Hash, name string) ([]byte, error) {
	cmd := r.command(ctx, "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
	cmd.Stdin = strings.NewReader(commit.String() + ":" + name + "\n")
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	data, isFile := bytes.CutPrefix(out, []byte("blob\n"))
	if !isFile {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return bytes.TrimSuffix(data, []byte("\n")), nil
}
