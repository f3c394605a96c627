// Package deliver puts a proved change on a branch, or in the user's files.
package deliver

import (
	"context"
	"path/filepath"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/prove"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
)

// BundleName is the file in a task's folder from which another machine can take the task's commits.
const BundleName = "commits.bundle"

// Target is where a change goes, beside the reports. The zero Target is nowhere else.
type Target struct {
	Branch string
	// WorkTree, if set, has the change merged into it.
	WorkTree *gitrepo.WorkTree
	// Index, if set, then has it staged.
	Index *gitrepo.Index
	// Environ is the operator's environment, which tells of a hook framework.
	Environ []string
}

// Account is what is said of a change.
type Account struct {
	// Text says what was changed and why, and Detail is for the ending's.
	Text, Detail string
	// Authors are the models that had a part in it, as the trailer names them.
	Authors []string
	// Caveat, if any, follows the list of checks in the commit's message.
	Caveat string
}

// Deliver takes a proved change to a target, and returns the task's ending.
func Deliver(
	ctx context.Context, c *workspace.Checkout, journal *session.Journal, proof *prove.Proof, account Account, to Target,
) (session.TaskEnded, error) {
	ended := proof.Ending()
	ended.Answer, ended.Detail = account.Text, plain.Join("; ", ended.Detail, account.Detail)
	if proof.Change().Empty() {
		return ended, nil
	}
	if err := c.Repo.StoreAgain(ctx, c.Start.Uncommitted, proof.Change()); err != nil {
		return ended, err
	}
	if err := AttachPatch(ctx, c, proof.Change(), &ended); err != nil {
		return ended, err
	}
	d := delivery{Checkout: c, journal: journal, proof: proof, account: account, to: to}
	if to.Branch != "" {
		commit, err := d.commit(ctx)
		if err != nil {
			return ended, err
		}
		ended.Branch, ended.Commit = to.Branch, commit.String()
		d.bundle(ctx)
	}
	if to.WorkTree == nil {
		return ended, nil
	}
	return d.apply(ctx, ended)
}

type delivery struct {
	*workspace.Checkout
	journal *session.Journal
	proof   *prove.Proof
	account Account
	to      Target
}

// file names a file in the task's output folder.
func (d delivery) file(name string) string { return filepath.Join(d.Out, d.proof.Task().ID, name) }

// AttachPatch shows a change in an ending.
func AttachPatch(ctx context.Context, c *workspace.Checkout, change *gitrepo.Change, ended *session.TaskEnded) error {
	diff, err := c.Repo.Diff(ctx, change)
	ended.Tree, ended.Summary, ended.Patch = change.Tree.String(), diff.Stat, []byte(c.Secrets.Mask(string(diff.Patch)))
	return err
}

// CheckBranch makes sure that the task with this id is free to replace a branch, and returns the branch's tip.
func CheckBranch(ctx context.Context, repo *gitrepo.Repo, name, id string) (tip provenance.Commit, err error) {
	taken := func(format string, args ...any) error {
		return session.Stopf(session.BranchTaken, format+", or pass --branch", args...)
	}
	branch, err := repo.Branch(ctx, name)
	switch {
	case err != nil:
		return tip, err
	case branch.Clash != "":
		return tip, taken("the branch %s rules out one named %s; rename it", branch.Clash, name)
	case branch.CheckedOut != "":
		return tip, taken("%s is checked out in %s; switch away from it", name, branch.CheckedOut)
	case branch.Tip.IsZero():
		return tip, nil
	}
	tip, err = provenance.Read(repo, branch.Tip)
	if err == nil && !tip.MadeBy(id) {
		err = taken("%s ends in a commit that this task did not make; delete or rename it", name)
	}
	return tip, err
}

const dirtyMessage = "Record uncommitted changes\n\nThe checkout held these when powermode started.\n\nPowermode-Dirty: true\n"

// commit points the branch at a commit of the change, on top of the start.
func (d delivery) commit(ctx context.Context) (hash gitrepo.Hash, err error) {
	task, tree := d.proof.Task(), d.proof.Change().Tree
	tip, err := CheckBranch(ctx, d.Repo, d.to.Branch, task.ID) // it may have been checked out meanwhile
	if err != nil {
		return hash, err
	}
	if tip.Tree == tree && tip.MadeFor(task, d.Repo.Prefix) && tip.Follows(d.Repo, d.Start) {
		return tip.Hash, nil
	}
	commits := []gitrepo.Commit{{Tree: tree, Message: d.message()}}
	if d.Start.Dirty {
		commits = slices.Insert(commits, 0, gitrepo.Commit{Tree: d.Start.Tree, Message: dirtyMessage})
	}
	hash = d.Repo.Head
	for _, commit := range commits {
		commit.Parents = []gitrepo.Hash{hash}
		hash, err = d.Repo.WriteCommit(ctx, commit)
		if err != nil {
			return hash, err
		}
	}
	if err := d.Repo.MoveBranch(ctx, d.to.Branch, hash, tip.Hash); err != nil {
		return hash, session.Stopf(session.BranchTaken, "cannot move %s: %w", d.to.Branch, err)
	}
	return hash, nil
}

// bundle saves the branch with the reports. Without that the pass still stands.
func (d delivery) bundle(ctx context.Context) {
	// A bundle is compressed, so nothing in it can be masked.
	if slices.ContainsFunc(d.Start.Uncommitted.Files, func(f gitrepo.File) bool { return d.Secrets.In(string(f.Data)) }) {
		d.journal.Notef("the uncommitted changes hold a secret, so the branch is not bundled with the reports")
		return
	}
	if err := d.Repo.Bundle(ctx, d.file(BundleName), d.to.Branch); err != nil {
		d.journal.Notef("the branch could not be bundled with the reports: %v", err)
	}
}
