package runner

import (
	"cmp"
	"context"

	"powermode/internal/gitrepo"
)

// writable says why a path may not change, if it may not.
func (j *job) writable(path string) error {
	return cmp.Or(j.repo.CheckPath(path), j.guard.Writable(path))
}

// differences is snapshot for listing or undoing changes: it includes those that no commit could hold,
// such as a build's output inside a submodule.
func (s *site) differences(ctx context.Context) (*gitrepo.Change, error) {
	touched, err := s.Touched()
	if err != nil {
		return nil, err
	}
	return s.job.repo.Differences(ctx, s.job.start.Tree, s.Root(), touched)
}
