package gitrepo

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

	"powermode/internal/paths"

	"golang.org/x/sys/unix"
)

// Drift lists what someone has done to the checkout since the start: tracked files that were written or
// removed, and new paths that are not ignored. A workspace can show such edits through.
//
// It goes by ctime, which also catches an edit that has been undone since.
func (r *Repo) Drift(ctx context.Context, start *Start) ([]string, error) {
	root, err := unix.Open(r.Root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(root)
	pinned := paths.Set(PathsOf(start.Pins)) // no edit to these shows through
	present := slices.DeleteFunc(slices.Clone(start.Tracked), func(name string) bool {
		return pinned[name] || r.absent[name] || r.submodules[name] != nil
	})
	drifted := changedSince(root, present, start.time)
	if len(changedSince(root, append(ancestors(present), "."), start.time)) == 0 {
		return drifted, nil
	}
	now, err := r.unignored(ctx)
	added := slices.DeleteFunc(now, func(name string) bool { return start.Tracks(name) || pinned[name] })
	return append(drifted, outside(added, start.Untracked, r.installed)...), err
}

// Drifted reports whether one tracked file has been written or removed since the start.
func (r *Repo) Drifted(start *Start, name string) bool {
	return !r.absent[name] && changedSince(unix.AT_FDCWD, []string{path.Join(r.Root, name)}, start.time) != nil
}

// unignored lists the files of the checkout and its submodules that are tracked or could be.
func (r *Repo) unignored(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range splitNUL(out) {
		name = path.Clean(name)
		switch sub := r.submodules[name]; {
		case sub != nil && sub.repo != nil:
			inner, err := sub.repo.unignored(ctx)
			if err != nil {
				return nil, err
			}
			names = append(names, prefixed(name, inner)...)
		case sub == nil && (!r.absent[name] || unix.Access(path.Join(r.Root, name), unix.F_OK) == nil):
			names = append(names, name)
		}
	}
	return names, nil
}

func changedSince(root int, paths []string, since time.Time) []string {
	var (
		group   sync.WaitGroup
		mu      sync.Mutex
		changed []string
	)
	const leastPerWorker = 1000
	for chunk := range slices.Chunk(paths, max(leastPerWorker, len(paths)/runtime.GOMAXPROCS(0)+1)) {
		group.Go(func() {
			var stat unix.Stat_t
			for _, name := range chunk {
				if unix.Fstatat(root, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || !time.Unix(stat.Ctim.Unix()).Before(since) {
					mu.Lock()
					changed = append(changed, name)
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	return changed
}

// ancestors lists, once each, the folders below the root that hold paths.
func ancestors(paths []string) []string {
	seen := map[string]bool{".": true}
	var dirs []string
	for _, name := range paths {
		for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
