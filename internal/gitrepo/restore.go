package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// StoreAgain makes sure that the repository has all the objects of some changes, each of which may build on the one
// before. No ref holds them yet, so a `git gc --prune=now` may have removed them.
func (r *Repo) StoreAgain(ctx context.Context, changes ...*Change) error {
	if r.hasTrees(ctx, changes) == nil {
		return nil
	}
	var errs []error
	for _, change := range changes {
		r.noticeNewPacks()
		_, err := r.Rebuild(ctx, change.Base, slices.Clone(change.Files))
		errs = append(errs, err)
	}
	if err := r.hasTrees(ctx, changes); err != nil {
		err = errors.Join(append(errs, err)...)
		return fmt.Errorf("the change has been pruned from the repository, and cannot be stored again: %w", err)
	}
	return nil
}

// hasTrees has git read what each change adds to its base.
func (r *Repo) hasTrees(ctx context.Context, changes []*Change) error {
	for _, change := range changes {
		if change.Base == change.Tree {
			continue
		}
		_, err := r.git(ctx, "diff-tree", "-r", "--shortstat", "--no-ext-diff", "--no-textconv",
			change.Base.String(), change.Tree.String())
		if err != nil {
			return err
		}
	}
	return nil
}
