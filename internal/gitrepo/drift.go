package gitrepo

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sync"
	"time"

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
	drifted := changedSince(root, start.Tracked, start.time)
	if len(changedSince(root, append(ancestors(start.Tracked), "."), start.time)) == 0 {
		return drifted, nil
	}
	out, err := r.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	hidden := map[string]bool{}
	for _, name := range start.Untracked {
		hidden[name] = true
	}
	for _, name := range splitNUL(out) {
		name = path.Clean(name)
		_, tracked := slices.BinarySearch(start.Tracked, name)
		if !tracked && !hidden[name] && !slices.ContainsFunc(ancestors([]string{name}), func(dir string) bool { return hidden[dir] }) {
			drifted = append(drifted, name)
		}
	}
	return drifted, nil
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
