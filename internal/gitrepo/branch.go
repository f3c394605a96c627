package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sys/unix"
)

// Branch is the state of a branch name.
type Branch struct {
	// Tip is zero if there is no such branch.
	Tip Hash
	// CheckedOut is the work tree that has the branch checked out, if any.
	CheckedOut string
	// Clash is a branch whose name rules this one out, as a rules out a/b.
	Clash string
}

// CheckBranchName refuses a name that git would refuse.
func CheckBranchName(name string) error {
	if name == "HEAD" || plumbing.NewBranchReferenceName(name).Validate() != nil {
		return fmt.Errorf("%q is not a valid branch name", name)
	}
	return nil
}

// CheckWritable says why a change could not be stored, if that can be told before it is made.
func (r *Repo) CheckWritable() error {
	if err := unix.Access(filepath.Join(r.CommonDir, "objects"), unix.W_OK); err != nil {
		return fmt.Errorf("cannot store a change in %s: %w; make it writable, or run on a clone", r.CommonDir, err)
	}
	if err := unix.Access(os.TempDir(), unix.W_OK); err != nil {
		return fmt.Errorf("cannot stage a change in %s: %w; set TMPDIR to a writable folder", os.TempDir(), err)
	}
	return nil
}

// Branch looks up a branch.
func (r *Repo) Branch(ctx context.Context, name string) (_ Branch, err error) {
	var out []byte
	if r.mayHave("refs/heads/" + name) {
		out, err = r.git(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/"+name)
	}
	branch := Branch{CheckedOut: r.workTreeOn("refs/heads/" + name)}
	if found, tip, _ := strings.Cut(strings.TrimSpace(string(out)), " "); found == name {
		branch.Tip = plumbing.NewHash(tip)
	} else {
		branch.Clash = found // a branch below the name, if any
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, parent := range ancestors([]string{name}) {
		if _, err := r.store.Reference(plumbing.NewBranchReferenceName(parent)); err == nil {
			branch.Clash = parent
		}
	}
	return branch, err
}

// mayHave is false only if there is no such ref, and none below it. Git would read every branch beside it to
// tell, and a batch makes thousands. Git packs a ref before it removes its file, hence the order.
func (r *Repo) mayHave(ref string) bool {
	if _, err := os.Lstat(filepath.Join(r.CommonDir, ref)); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	packed, err := os.ReadFile(filepath.Join(r.CommonDir, "packed-refs"))
	return err != nil && !errors.Is(err, fs.ErrNotExist) || bytes.Contains(packed, []byte(ref))
}

// workTreeOn returns the work tree that has a ref checked out, even before its first commit or while HEAD
// is detached to rebase it. Git's own %(worktreepath) misses both.
func (r *Repo) workTreeOn(ref string) string {
	read := func(dir, name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // most of these files exist only at times
		return strings.TrimPrefix(strings.TrimSpace(string(data)), "ref: ")
	}
	holds := func(dir string) bool {
		return slices.ContainsFunc([]string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"}, func(name string) bool { return read(dir, name) == ref })
	}
	if holds(r.GitDir) {
		return r.Root
	}
	if r.setting("core.bare") != "true" && holds(r.CommonDir) {
		return strings.TrimSuffix(r.CommonDir, "/.git")
	}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		if dir := filepath.Join(r.CommonDir, "worktrees", entry.Name()); holds(dir) {
			return filepath.Dir(read(dir, "gitdir"))
		}
	}
	return ""
}

// MoveBranch points a branch at commit, provided that it is still at old (zero: that it does not exist).
func (r *Repo) MoveBranch(ctx context.Context, name string, commit, old Hash) error {
	_, err := r.git(ctx, "update-ref", "--no-deref", "-m", "powermode", "refs/heads/"+name, commit.String(), old.String())
	return err
}
