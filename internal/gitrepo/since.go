package gitrepo

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// HeadBranch names the branch that is checked out, or nothing if HEAD is detached.
func (r *Repo) HeadBranch() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if head, err := r.store.Reference(plumbing.HEAD); err == nil && head.Type() == plumbing.SymbolicReference {
		return head.Target().Short()
	}
	return ""
}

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
