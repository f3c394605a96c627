package gitrepo

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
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

// Branch looks up a branch.
func (r *Repo) Branch(ctx context.Context, name string) (Branch, error) {
	args := []string{"for-each-ref", "--format=%(refname:lstrip=2)%00%(objectname)%00%(worktreepath)", "refs/heads/" + name}
	for _, parent := range ancestors([]string{name}) {
		// A pattern with a wildcard matches that name alone, and not all the branches below it.
		runes := []rune(parent)
		args = append(args, "refs/heads/"+string(runes[:len(runes)-1])+"*")
	}
	out, err := r.git(ctx, args...)
	var branch Branch
	for line := range strings.Lines(string(out)) {
		switch fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); {
		case fields[0] == name:
			branch.Tip, branch.CheckedOut = plumbing.NewHash(fields[1]), fields[2]
		case strings.HasPrefix(fields[0], name+"/") || strings.HasPrefix(name, fields[0]+"/"):
			branch.Clash = fields[0]
		}
	}
	return branch, err
}

// MoveBranch points a branch at commit, provided that it is still at old (zero: that it does not exist).
func (r *Repo) MoveBranch(ctx context.Context, name string, commit, old Hash) error {
	_, err := r.git(ctx, "update-ref", "--no-deref", "-m", "powermode", "refs/heads/"+name, commit.String(), old.String())
	return err
}
