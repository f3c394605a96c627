package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"powermode/internal/gitrepo"
	"powermode/sandbox"
)

// site is a view of a job's workspace. It is the checks' Site and the tools' Index.
type site struct {
	job  *job
	view sandbox.View

	mu    sync.Mutex
	files []string // nil when it has to be worked out again
}

// open returns a new view: the state after setup, plus files.
func (j *job) open(ctx context.Context, access sandbox.Access, files []gitrepo.File) (*site, error) {
	view, err := j.workspace.Open(ctx, access)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(gitrepo.Write(view.Root(), j.start.Pins), gitrepo.Write(view.Root(), j.pins), gitrepo.Write(view.Root(), files)); err != nil {
		return nil, errors.Join(err, view.Close())
	}
	s := &site{job: j}
	s.view = shielded{view, s}
	return s, nil
}

func (s *site) Root() *os.Root             { return s.view.Root() }
func (s *site) Path() string               { return s.view.Dir() }
func (s *site) Dir() string                { return s.job.repo.Prefix }
func (s *site) Touched() ([]string, error) { return s.view.Touched() }

// Shell runs one of the task's own commands.
func (s *site) Shell(ctx context.Context, script string, env []string, output io.Writer) (int, bool, error) {
	defer s.Invalidate()
	exit, err := sandbox.Run(ctx, s.view, sandbox.Script{Text: script, Dir: s.Dir(), Env: env, Strict: true, Timeout: time.Duration(s.job.task.Timeout)}, output)
	return exit.Code, exit.TimedOut, err
}

// snapshot records how the view differs from the start.
func (s *site) snapshot(ctx context.Context) (*gitrepo.Change, error) {
	touched, err := s.Touched()
	if err != nil {
		return nil, err
	}
	return s.job.repo.Snapshot(ctx, s.job.start.Tree, s.Root(), touched)
}

// restore gives paths the state that they have in tree.
func (s *site) restore(ctx context.Context, tree gitrepo.Hash, paths []string) error {
	defer s.Invalidate()
	files, err := s.job.repo.Files(ctx, tree, paths)
	if err != nil {
		return err
	}
	return gitrepo.Write(s.Root(), files)
}

func (s *site) Files(ctx context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		change, err := s.differences(ctx)
		if err != nil {
			return nil, err
		}
		s.files = change.Listing(s.job.start.Tracked)
	}
	return s.files, nil
}

func (s *site) Ignored(ctx context.Context, path string) (bool, error) {
	if s.job.tracked(path) {
		return false, nil
	}
	ignored, err := s.job.repo.Ignored(ctx, s.Root(), []string{path})
	return ignored[path], err
}

func (s *site) Invalidate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = nil
}

func (j *job) tracked(path string) bool {
	_, found := slices.BinarySearch(j.start.Tracked, path)
	return found
}
