package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"powermode/internal/session"
)

// Diff is a change as a patch that `git apply` takes.
type Diff struct {
	Patch []byte
	Stat  session.Diffstat
}

// Diff returns a change as a patch. The change remembers it, since a review and a delivery both need it.
func (r *Repo) Diff(ctx context.Context, change *Change) (Diff, error) {
	if change.Base == change.Tree {
		return Diff{}, nil
	}
	if known := change.diff.Load(); known != nil {
		return *known, nil
	}
	out, err := r.gitAsBefore(ctx, change, "-c", "core.quotePath=false", "diff-tree", "-r", "--numstat", "--patch",
		"--binary", "--find-renames", "--no-ext-diff", "--no-textconv", change.Base.String(), change.Tree.String())
	if err != nil {
		return Diff{}, err
	}
	counts, patch, _ := bytes.Cut(out, []byte("\n\n"))
	diff := Diff{Patch: patch}
	for line := range strings.Lines(string(counts)) {
		var added, deleted int
		_, _ = fmt.Sscan(line, &added, &deleted) // a binary file has dashes, and counts no lines
		diff.Stat.Additions += added
		diff.Stat.Deletions += deleted
		diff.Stat.Files++
	}
	change.diff.Store(&diff)
	return diff, nil
}

// gitAsBefore runs git by the attributes that held before a change, which could otherwise have its own files shown
// as binary.
func (r *Repo) gitAsBefore(ctx context.Context, change *Change, args ...string) (_ []byte, err error) {
	const attributes = ".gitattributes"
	if !slices.ContainsFunc(change.Files, func(file File) bool { return path.Base(file.Path) == attributes }) {
		return r.git(ctx, args...)
	}
	rules, err := r.entries(change.Base, ruleFiles(attributes, change.Paths()))
	if err != nil {
		return nil, err
	}
	stage, err := r.newStage(rules)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.close()) }()
	if _, err := stage.git(ctx, nil, "checkout-index", "--all"); err != nil {
		return nil, err
	}
	return stage.git(ctx, nil, args...)
}
