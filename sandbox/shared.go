package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"powermode/sandbox/supervisor"
)

// Shared is what the workspaces of one run have in common. They must have the same Limits, Repo, Tracked and
// Hidden. A nil one shares nothing.
type Shared struct {
	// spare gives, once, a supervisor that awaits its Spec.
	spare chan *supervisor.Supervisor

	mu      sync.Mutex
	scan    scan
	scanned time.Time

	// links maps folders of programs to a func() []string that returns their linksOut.
	links sync.Map
}

// Share starts the first workspace's supervisor, and a look at PATH, which so get ready while the caller reads the
// repository.
func Share(limits Limits) *Shared {
	s := &Shared{spare: make(chan *supervisor.Supervisor, 1)}
	go func() {
		defer close(s.spare)
		if runtime.GOOS == "linux" && limits.Kind != Landlock && limits.Kind != None {
			spare, _ := supervisor.Spawn(supervisor.Spec{Namespace: &supervisor.Namespace{Network: limits.Network}}) // the workspace tries again, and reports
			s.spare <- spare
		}
	}()
	go func() {
		for _, dir := range realFolders(filepath.SplitList(os.Getenv("PATH"))) {
			s.linksOut(dir)
		}
	}()
	return s
}

func (s *Shared) linksOut(dir string) []string {
	if s == nil {
		return linksOut(dir)
	}
	links, _ := s.links.LoadOrStore(dir, sync.OnceValue(func() []string { return linksOut(dir) }))
	return links.(func() []string)()
}

// Close ends what no workspace has taken.
func (s *Shared) Close() {
	if spare := s.takeSpare(); spare != nil {
		spare.Stop()
	}
}

func (s *Shared) takeSpare() *supervisor.Supervisor {
	if s == nil {
		return nil
	}
	return <-s.spare
}

// scanOf keeps a scan for as long as none of its folders changes.
func (s *Shared) scanOf(o Options) scan {
	if s == nil {
		return o.scan()
	}
	s.mu.Lock()
	last, taken := s.scan, s.scanned
	s.mu.Unlock()
	const coarsest = 2 * time.Second // of the clocks by which file systems stamp
	if last.folders != nil && !slices.ContainsFunc(last.folders, func(dir string) bool {
		var stat unix.Stat_t
		return unix.Lstat(dir, &stat) != nil || time.Unix(stat.Ctim.Unix()).After(taken.Add(-coarsest))
	}) {
		return last
	}
	taken = time.Now()
	last = o.scan()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scan, s.scanned = last, taken
	return last
}
