package gitrepo

import (
	"context"
	"time"

	"powermode/internal/lazy"

	"github.com/go-git/go-git/v5/plumbing/object"
)

// Commit is what powermode needs to know of a commit.
type Commit struct {
	Tree    Hash
	Parents []Hash
	Message string
}

// ReadCommit returns the commit of that hash.
func (r *Repo) ReadCommit(hash Hash) (Commit, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var commit object.Commit
	err := r.load(&commit, hash)
	return Commit{commit.TreeHash, commit.ParentHashes, commit.Message}, err
}

// TreeOf returns a commit's tree.
func (r *Repo) TreeOf(hash Hash) (Hash, error) {
	commit, err := r.ReadCommit(hash)
	return commit.Tree, err
}

// WriteCommit stores a commit in the user's name, or in powermode's where git knows none.
func (r *Repo) WriteCommit(ctx context.Context, commit Commit) (Hash, error) {
	r.identify.Do(func() { r.author = r.identity(context.WithoutCancel(ctx)) })
	author := r.author
	author.When = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.put(&object.Commit{Author: author, Committer: author, Message: commit.Message, TreeHash: commit.Tree, ParentHashes: commit.Parents})
}

var identityLine = lazy.Regexp(`^(.+) <(.*)> \d+`)

func (r *Repo) identity(ctx context.Context) object.Signature {
	out, _ := r.git(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT") // fails when no identity is set
	if match := identityLine().FindSubmatch(out); match != nil {
		return object.Signature{Name: string(match[1]), Email: string(match[2])}
	}
	return object.Signature{Name: "powermode", Email: "noreply@powermode.invalid"}
}
