package gitrepo

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Fetched returns the tip that a branch had on origin when it was last fetched, or zero.
func (r *Repo) Fetched(name string) Hash {
	r.mu.Lock()
	defer r.mu.Unlock()
	ref, err := r.store.Reference(plumbing.NewRemoteReferenceName("origin", name))
	if err != nil {
		return Hash{}
	}
	return ref.Hash()
}

// MovedHere reports whether it was MoveBranch, in this repository, that last moved a branch.
func (r *Repo) MovedHere(ctx context.Context, name string) (bool, error) {
	out, err := r.git(ctx, "log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gs", "refs/heads/"+name, "--")
	return string(out) == "powermode\n", err
}

// BranchesWith lists the branches that hold a commit, naming those of a remote as that remote does.
func (r *Repo) BranchesWith(ctx context.Context, commit Hash) ([]string, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit.String(), "refs/heads", "refs/remotes")
	var names []string
	for ref := range strings.FieldsSeq(string(out)) {
		name, local := strings.CutPrefix(ref, "refs/heads/")
		if !local {
			_, name, _ = strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
		}
		names = append(names, name)
	}
	return names, err
}
