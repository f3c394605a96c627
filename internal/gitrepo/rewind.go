package gitrepo

import (
	"context"
	"errors"
	"slices"
)

// Rewind makes start that of an earlier run on the same HEAD, whose uncommitted changes were those given.
// It returns the files that turn the checkout into that state.
func (r *Repo) Rewind(ctx context.Context, start *Start, uncommitted []File) (pins []File, err error) {
	head := start.Uncommitted.Base
	// The rules for storing files are those of the earlier state too.
	rules, err := r.Files(ctx, head, ruleFiles(".gitattributes", pathsOf(uncommitted)))
	if err != nil {
		return nil, err
	}
	stage, err := r.newStage(nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.close()) }()
	if err := errors.Join(Write(stage.root, rules), Write(stage.root, uncommitted)); err != nil {
		return nil, err
	}
	then, err := r.record(ctx, head, stage.root, slices.Clone(uncommitted))
	if err != nil {
		return nil, err
	}
	differing := then.Since(start.Uncommitted)
	slices.Sort(differing)
	if pins, err = r.Files(ctx, then.Tree, differing); err != nil {
		return nil, err
	}
	committed, err := r.headTree()
	start.Tree, start.Dirty, start.Uncommitted = then.Tree, then.Tree != committed, then
	start.Tracked = (&Change{Files: pins}).Listing(start.Tracked)
	return pins, err
}
