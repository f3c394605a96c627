package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/report"
)

// Delivery is where a verified change goes, beyond its branch.
type Delivery struct {
	// Apply merges it into the working tree.
	Apply bool
	// Fixup starts from the index, repairs only staged files, and applies that, with no branch.
	Fixup bool
	// Stage adds a fixup's repair to the index.
	Stage bool
}

// apply merges a verified change into the user's files. If that falls short, the ending says so.
func (j *job) apply(ctx context.Context, change *gitrepo.Change, ended *session.TaskEnded) error {
	// The patch comes first: a hook framework may undo all that follows.
	patch := filepath.Join(j.Out, j.task.ID, report.PatchName)
	if err := report.WriteFile(patch, ended.Patch); err != nil {
		return err
	}
	withheld, err := j.write(ctx, change)
	if err != nil {
		return fmt.Errorf("the change passed, but could not be applied: %w", err)
	}
	if withheld != "" {
		ended.Status, ended.Reason, ended.Evidence, ended.Detail = session.Failed, session.Blocked, "", "the change passed, but "+withheld
	}
	return nil
}

// write puts a change in the working tree and, if asked, in the index. It says what it did not do, and why.
func (j *job) write(ctx context.Context, change *gitrepo.Change) (withheld string, err error) {
	if clash, err := j.clashesWithShelved(ctx, change); clash || err != nil {
		return "was not applied: it conflicts with the unstaged edits that pre-commit has set aside", err
	}
	if change, err = j.afterEarlierApply(ctx, change); err != nil {
		return "", err
	}
	left, err := j.repo.Apply(ctx, change)
	if len(left) > 0 || err != nil {
		return "conflicts with your edits in these files, which were left as they are: " + plain.Clip(strings.Join(left, ", "), 600), err
	}
	j.journal.Notef("applied to the working tree: %s", plain.Clip(strings.Join(change.Paths(), ", "), 600))
	if j.options.Stage {
		if err := j.index.Stage(ctx, change.Tree); err != nil {
			return "was not staged: " + err.Error(), nil
		}
	}
	return "", nil
}

// afterEarlierApply keeps what the task applied before it was resumed from being taken for the user's edits.
func (j *job) afterEarlierApply(ctx context.Context, change *gitrepo.Change) (*gitrepo.Change, error) {
	if j.past.commit == "" {
		return change, nil
	}
	applied, err := j.repo.TreeOf(plumbing.NewHash(j.past.commit))
	if err != nil { // it was made and applied on another machine
		return change, nil
	}
	return j.repo.After(ctx, change, applied)
}

// clashesWithShelved protects the unstaged edits that the pre-commit framework takes out of the working tree
// while hooks run, into patch<time>-<pid> in its cache. If that patch no longer applies, the framework resets
// the working tree to the index, which loses whatever was saved meanwhile. If it does not apply to the index
// either, the edits stay out.
func (j *job) clashesWithShelved(ctx context.Context, change *gitrepo.Change) (bool, error) {
	if j.getenv("PRE_COMMIT") == "" {
		return false, nil
	}
	userCache := cmp.Or(j.getenv("XDG_CACHE_HOME"), filepath.Join(j.getenv("HOME"), ".cache"))
	cache := cmp.Or(j.getenv("PRE_COMMIT_HOME"), filepath.Join(userCache, "pre-commit"))
	patches, _ := fs.Glob(os.DirFS(cache), "patch*-*") // the pattern is valid
	for _, name := range patches {
		_, owner, _ := strings.Cut(name, "-")
		if pid, err := strconv.Atoi(owner); err != nil || syscall.Kill(pid, 0) != nil { // of a run that has ended
			continue
		}
		before, beforeErr := j.repo.Fits(ctx, filepath.Join(cache, name), change.Base)
		after, afterErr := j.repo.Fits(ctx, filepath.Join(cache, name), change.Tree)
		if err := errors.Join(beforeErr, afterErr); before && !after || err != nil {
			return true, err
		}
	}
	return false, nil
}
