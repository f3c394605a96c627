package gitrepo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"powermode/internal/paths"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sync/errgroup"
)

// Start is the state of the checkout that a run begins from.
type Start struct {
	// Tree is HEAD's tree plus any uncommitted changes to tracked files.
	Tree Hash
	// Dirty means that Tree is not HEAD's.
	Dirty bool
	// Uncommitted holds the files that Tree takes from the checkout. Its Base is HEAD's tree, with
	// any submodules that have moved.
	Uncommitted *Change
	// Tracked lists, sorted, the files of Tree and of its submodules, less those that a sparse checkout leaves out.
	Tracked []string
	// Untracked lists what is neither tracked nor ignored. A folder stands for all that it holds.
	Untracked []string
	// Ignored lists all else that no commit holds: what is ignored, and folders that hold no file.
	Ignored []string
	// Pins turn the checkout's files into Tree's. They undo the edits that no commit would hold: those
	// inside submodules, those that the user has told git to overlook, and all since an earlier start.
	Pins []File

	time time.Time
}

// Tracks reports whether a path is one of Tracked.
func (s *Start) Tracks(path string) bool {
	_, found := slices.BinarySearch(s.Tracked, path)
	return found
}

// Unchanged is the change that changes nothing.
func (s *Start) Unchanged() *Change { return &Change{Base: s.Tree, Tree: s.Tree} }

// pin adds files to Pins, in the place of any with the same paths.
func (s *Start) pin(files []File) {
	replaced := paths.Set(PathsOf(files))
	s.Pins = append(slices.DeleteFunc(s.Pins, func(pin File) bool { return replaced[pin.Path] }), files...)
}

// Start reads the checkout's state. It must be called before the Repo is shared.
func (r *Repo) Start(ctx context.Context) (*Start, error) {
	start := &Start{time: fileClock()}
	head, err := r.TreeOf(r.Head)
	if err != nil {
		return nil, err
	}
	state, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	if start.Uncommitted, err = r.uncommitted(ctx, head, state); err != nil {
		return nil, fmt.Errorf("uncommitted changes: %w", err)
	}
	start.Tree, start.Untracked = start.Uncommitted.Tree, r.setAsideInstalled(state.untracked)
	start.Ignored = outside(state.others, start.Untracked, r.installed)
	start.Dirty, start.Tracked = start.Tree != head, start.Uncommitted.Listing(state.files)
	if dir := r.Prefix + "/"; slices.ContainsFunc(start.Untracked, func(name string) bool { return strings.HasPrefix(dir, name+"/") }) {
		return nil, fmt.Errorf("git tracks nothing in %s, so a run would see none of it; `git add` it, or pass another --dir", r.Prefix)
	}
	start.Pins, err = r.Files(ctx, start.Tree, state.overlooked)
	return start, err
}

// uncommitted records what differs from the tree head. What is not read from a file goes into the base.
func (r *Repo) uncommitted(ctx context.Context, head Hash, state *checkout) (*Change, error) {
	wasFile, err := r.entries(head, state.removed)
	if err != nil {
		return nil, err
	}
	edits := map[string]entry{}
	var removed []File
	for _, name := range state.removed {
		if _, ok := wasFile[name]; ok {
			removed = append(removed, File{Path: name})
		} else {
			edits[name] = entry{}
		}
	}
	var changed []string
	for _, name := range state.changed {
		if sub := r.submodules[name]; sub != nil {
			edits[name] = entry{filemode.Submodule, sub.commit}
		} else if staged, flagged := state.flagged[name]; flagged {
			edits[name] = staged
		} else {
			changed = append(changed, name)
		}
	}
	base, err := r.editTree(head, edits)
	if err != nil {
		return nil, err
	}
	return r.recordCheckout(ctx, r.recordMasked, base, changed, removed)
}

// checkout is what git says of a work tree. Only changed and removed leave out its submodules' files.
type checkout struct {
	listing
	// changed differ from HEAD, and removed were taken out of the index.
	changed, removed, untracked []string
	// others are not in the index, whether or not they are ignored.
	others []string
}

// survey reads the work tree's state, and remembers its shape: what is absent, and its submodules.
func (r *Repo) survey(ctx context.Context) (*checkout, error) {
	var state checkout
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		out, err := r.git(groupCtx, listIndex...)
		if err != nil {
			return err
		}
		return r.sortIndex(out, &state.listing)
	})
	group.Go(func() error { return r.status(groupCtx, &state) })
	group.Go(func() error {
		out, err := r.git(groupCtx, listOthers...)
		state.others = splitPaths(out)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &state, r.surveySubmodules(ctx, &state)
}

var listStatus = []string{"status", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"}

var listOthers = []string{"ls-files", "-z", "--others", "--directory"}

func splitPaths(out []byte) []string {
	names := splitNUL(out)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	return names
}

// outside returns the names that lie in none of the folders.
func outside(names []string, folders ...[]string) []string {
	set := paths.Set(slices.Concat(folders...))
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(append(ancestors([]string{name}), name), func(dir string) bool { return set[dir] })
	})
}

func (r *Repo) status(ctx context.Context, into *checkout) error {
	out, err := r.git(ctx, append(listStatus, "--porcelain")...)
	if err != nil {
		return err
	}
	for _, line := range splitNUL(out) {
		switch state, path := line[:2], strings.TrimSuffix(line[3:], "/"); {
		case state == "??":
			into.untracked = append(into.untracked, path)
		case strings.Contains(state, "U") || slices.Contains([]string{"AA", "DD"}, state):
			return fmt.Errorf("%s has an unresolved merge conflict; finish or abort the merge", path)
		case state[0] == 'D':
			into.removed = append(into.removed, path)
		default:
			into.changed = append(into.changed, path)
		}
	}
	return nil
}
