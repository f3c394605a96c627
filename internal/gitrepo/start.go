package gitrepo

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Start is the state of the checkout that a run begins from.
type Start struct {
	// Tree is HEAD's tree plus any uncommitted changes to tracked files.
	Tree Hash
	// Dirty means that Tree is not HEAD's.
	Dirty bool
	// Uncommitted is the change from HEAD's tree to Tree.
	Uncommitted *Change
	// Tracked lists the files of Tree, sorted.
	Tracked []string
	// Untracked lists what is neither tracked nor ignored. A folder stands for all that it holds.
	Untracked []string

	time time.Time
}

// Start reads the checkout's state.
func (r *Repo) Start(ctx context.Context) (*Start, error) {
	start := &Start{time: fileClock()}
	var changed, removed []string
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		out, err := r.git(groupCtx, "ls-files", "-z")
		start.Tracked = splitNUL(out)
		return err
	})
	group.Go(func() (err error) {
		changed, removed, start.Untracked, err = r.status(groupCtx)
		return err
	})
	head, err := r.TreeOf(r.Head)
	if waitErr := group.Wait(); waitErr != nil {
		return nil, waitErr
	}
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := Read(root, changed)
	if err != nil {
		return nil, err
	}
	for _, path := range removed {
		files = append(files, File{Path: path})
	}
	change, err := r.record(ctx, head, root, files)
	if err != nil {
		return nil, err
	}
	start.Tree, start.Dirty, start.Tracked = change.Tree, !change.Empty(), change.Listing(start.Tracked)
	start.Uncommitted = change
	return start, nil
}

// status returns the tracked paths that differ from HEAD, those taken out of the index, and the untracked.
func (r *Repo) status(ctx context.Context) (changed, removed, untracked []string, err error) {
	out, err := r.git(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all")
	if err != nil {
		return nil, nil, nil, err
	}
	for _, entry := range splitNUL(out) {
		switch state, path := entry[:2], strings.TrimSuffix(entry[3:], "/"); {
		case state == "??":
			untracked = append(untracked, path)
		case strings.Contains(state, "U") || slices.Contains([]string{"AA", "DD"}, state):
			return nil, nil, nil, fmt.Errorf("%s has an unresolved merge conflict; finish or abort the merge", path)
		case state[0] == 'D':
			removed = append(removed, path)
		default:
			changed = append(changed, path)
		}
	}
	return changed, removed, untracked, nil
}
