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

	// filesOnly means that no command runs in the view, so that nothing is written without an Invalidate.
	filesOnly bool

	mu sync.Mutex
	// change and files are nil when they have to be worked out again.
	change *gitrepo.Change
	files  []string
}

// open returns a new view: the state after setup, plus files.
func (j *job) open(ctx context.Context, access sandbox.Access, files []gitrepo.File) (*site, error) {
	if !access.Network && !j.options.Limits.Network {
		access.Env = j.project().OfflineEnv()
	}
	view, err := j.workspace.Open(ctx, access)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(gitrepo.Write(view.Root(), j.start.Pins), gitrepo.Write(view.Root(), j.pins), gitrepo.Write(view.Root(), files)); err != nil {
		return nil, errors.Join(err, view.Close())
	}
	s := &site{job: j, filesOnly: access.FilesOnly}
	s.view = shielded{view, s}
	return s, nil
}

// openWork opens the view in which the change is made.
func (j *job) openWork(ctx context.Context) (err error) {
	commands := len(j.task.Fix) > 0 || j.seat().HasShell() || len(j.crew.servers) > 0 // no sub-agent has more than the seat
	j.work, err = j.open(ctx, sandbox.Access{FilesOnly: !commands}, nil)
	return err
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

// snapshot records how the view differs from the start, as a change that can be committed.
func (s *site) snapshot(ctx context.Context) (*gitrepo.Change, error) {
	change, err := s.differences(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range change.Files {
		if err := s.job.repo.CheckPath(file.Path); err != nil {
			return nil, err
		}
	}
	return change, nil
}

// differences is snapshot for listing or undoing changes: it includes those that no commit could hold,
// such as a build's output inside a submodule.
func (s *site) differences(ctx context.Context) (*gitrepo.Change, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.change == nil || !s.filesOnly {
		if err := s.look(ctx); err != nil {
			return nil, err
		}
	}
	return s.change, nil
}

// look works out s.change. Its caller holds s.mu.
func (s *site) look(ctx context.Context) error {
	s.change, s.files = nil, nil
	touched, err := s.Touched()
	if err == nil {
		s.change, err = s.job.repo.Differences(ctx, s.job.start.Tree, s.Root(), touched)
	}
	return err
}

// restore gives paths the state that they have in tree.
func (s *site) restore(ctx context.Context, tree gitrepo.Hash, paths []string) error {
	files, err := s.job.repo.Files(ctx, tree, paths)
	if err != nil {
		return err
	}
	return s.write(files)
}

func (s *site) write(files []gitrepo.File) error {
	defer s.Invalidate()
	return gitrepo.Write(s.Root(), files)
}

func (s *site) Files(ctx context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.change == nil {
		if err := s.look(ctx); err != nil {
			return nil, err
		}
	}
	if s.files == nil {
		s.files = s.change.Listing(s.job.start.Tracked)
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
	s.change, s.files = nil, nil
}

func (j *job) tracked(path string) bool {
	_, found := slices.BinarySearch(j.start.Tracked, path)
	return found
}
