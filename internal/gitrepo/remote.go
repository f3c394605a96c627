package gitrepo

import (
	"context"
	"fmt"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
)

// CurrentBranch is the branch that is checked out, or empty if HEAD is detached.
func (r *Repo) CurrentBranch() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	head, err := r.store.Reference(plumbing.HEAD)
	if err != nil || !head.Target().IsBranch() {
		return ""
	}
	return strings.TrimPrefix(head.Target().String(), "refs/heads/")
}

// Bundle saves what a branch adds to HEAD in a file, for a repository elsewhere.
func (r *Repo) Bundle(ctx context.Context, file, branch string) error {
	_, err := r.git(ctx, "bundle", "create", "--quiet", file, "^"+r.Head.String(), "refs/heads/"+branch)
	return err
}

// Unbundle takes in the objects of a bundle, and moves no ref.
func (r *Repo) Unbundle(ctx context.Context, file string) error {
	_, err := r.git(ctx, "bundle", "unbundle", file)
	r.noticeNewPacks()
	return err
}

func (r *Repo) noticeNewPacks() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store.Reindex()
}

// Remote is another repository, by its name here or its URL.
type Remote struct {
	repo *Repo
	name string
	env  []string
}

// Remote returns a remote. Env adds to git's environment, which keeps a token off command lines.
func (r *Repo) Remote(name string, env []string) Remote { return Remote{r, name, env} }

func (m Remote) git(ctx context.Context, args ...string) (string, error) {
	cmd := m.repo.command(ctx, args...)
	cmd.Env = append(cmd.Env, m.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, ssh cannot ask for anything
	out, err := output(cmd)
	return string(out), err
}

// URL is the remote's address as the config gives it, before any rewriting.
func (m Remote) URL(ctx context.Context) string {
	if url, err := m.git(ctx, "config", "--get", "remote."+m.name+".url"); err == nil {
		return strings.TrimSpace(url)
	}
	return m.name
}

// Tips returns the remote's branches.
func (m Remote) Tips(ctx context.Context) (map[string]Hash, error) {
	out, err := m.git(ctx, "ls-remote", "--heads", "--", m.name)
	tips := map[string]Hash{}
	for line := range strings.Lines(out) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		tips[name] = plumbing.NewHash(hash)
	}
	return tips, err
}

// Commit reads a commit, fetching it first if it is not here. No ref changes.
func (m Remote) Commit(ctx context.Context, hash Hash) (Commit, error) {
	if commit, err := m.repo.ReadCommit(hash); err == nil {
		return commit, nil
	}
	if _, err := m.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", m.name, hash.String()); err != nil {
		return Commit{}, err
	}
	m.repo.noticeNewPacks()
	return m.repo.ReadCommit(hash)
}

// Push points a remote branch at commit, provided that it is still at old (zero: that it does not exist).
func (m Remote) Push(ctx context.Context, branch string, commit, old Hash) error {
	lease := "--force-with-lease=refs/heads/" + branch + ":"
	if !old.IsZero() {
		lease += old.String()
	}
	_, err := m.git(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", lease, "--", m.name, fmt.Sprintf("%s:refs/heads/%s", commit, branch))
	return err
}

// PushLFS uploads the large files of a commit, as the hook that Push does not run would have.
func (m Remote) PushLFS(ctx context.Context, commit Hash) error {
	_, err := m.git(ctx, "lfs", "push", "--", m.name, commit.String())
	return err
}
