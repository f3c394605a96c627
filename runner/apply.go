package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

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
	if err := os.WriteFile(patch, ended.Patch, 0o666); err != nil {
		return err
	}
	left, err := j.repo.Apply(ctx, change)
	if err != nil {
		return fmt.Errorf("the change passed, but could not be applied: %w", err)
	}
	if len(left) > 0 {
		ended.Status, ended.Reason, ended.Evidence = session.Failed, session.Blocked, ""
		ended.Detail = "the change passed, but conflicts with your edits in these files, which were left as they are: " + plain.Clip(strings.Join(left, ", "), 600)
		return nil
	}
	j.journal.Notef("applied to the working tree: %s", plain.Clip(strings.Join(change.Paths(), ", "), 600))
	if !j.options.Stage {
		return nil
	}
	if err = j.checkShelved(ctx, change); err == nil {
		err = j.index.Stage(ctx, change.Tree)
	}
	if err != nil {
		ended.Status, ended.Reason, ended.Evidence = session.Failed, session.Blocked, ""
		ended.Detail = "the repair passed, but was not staged: " + err.Error()
	}
	return nil
}

// checkShelved protects the unstaged edits that the pre-commit framework takes out of the working tree while
// hooks run. It puts them back as a patch, on the index if need be, and cannot if a staged repair is in
// their way. The patch is patch<time>-<pid> in the framework's cache.
func (j *job) checkShelved(ctx context.Context, change *gitrepo.Change) error {
	if j.getenv("PRE_COMMIT") == "" {
		return nil
	}
	userCache := cmp.Or(j.getenv("XDG_CACHE_HOME"), filepath.Join(j.getenv("HOME"), ".cache"))
	cache := cmp.Or(j.getenv("PRE_COMMIT_HOME"), filepath.Join(userCache, "pre-commit"))
	entries, err := os.ReadDir(cache)
	if err != nil {
		return fmt.Errorf("cannot tell whether pre-commit has set edits aside: %w", err)
	}
	for _, entry := range entries {
		_, owner, _ := strings.Cut(entry.Name(), "-")
		if pid, err := strconv.Atoi(owner); err != nil || !strings.HasPrefix(entry.Name(), "patch") || syscall.Kill(pid, 0) != nil {
			continue
		}
		before, beforeErr := j.repo.Fits(ctx, filepath.Join(cache, entry.Name()), change.Base)
		after, afterErr := j.repo.Fits(ctx, filepath.Join(cache, entry.Name()), change.Tree)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return err
		}
		if before && !after {
			return errors.New("it is too close to unstaged edits that pre-commit has set aside, and could not put back")
		}
	}
	return nil
}
