package runner

import (
	"context"
	"os"
	"slices"

	"powermode/roles/tools/search"
	"powermode/sandbox"
)

// The namespace sandbox shows the checkout through every file that a view has not written. That makes
// searching cheap, and means that what the user saves meanwhile has to be kept out of the change.

func (s *site) showsCheckout() bool { return s.job.workspace.Kind() == sandbox.Namespace }

func (s *site) touchedSet() (map[string]bool, error) {
	touched, err := s.Touched()
	set := make(map[string]bool, len(touched))
	for _, path := range touched {
		set[path] = true
	}
	return set, err
}

// Source reads unchanged files from the checkout itself, which is faster than through the overlay.
func (s *site) Source() (search.Source, func(), error) {
	source := search.Source{View: s.Root()}
	if !s.showsCheckout() {
		return source, func() {}, nil
	}
	touched, err := s.touchedSet()
	if err != nil {
		return source, nil, err
	}
	source.Sieve, source.Stable = &s.job.sieve, func(path string) bool { return !touched[path] && s.job.tracked(path) }
	source.Checkout, err = os.OpenRoot(s.job.repo.Root)
	return source, func() { source.Checkout.Close() }, err
}

// Claim undoes the user's edit to a file that a tool is about to change.
func (s *site) Claim(ctx context.Context, path string) error {
	if !s.job.tracked(path) || !s.job.repo.Drifted(s.job.start, path) {
		return nil
	}
	return s.shield(ctx, []string{path})
}

// shield gives those of paths that still show through their starting state.
func (s *site) shield(ctx context.Context, paths []string) error {
	if len(paths) == 0 || !s.showsCheckout() {
		return nil
	}
	touched, err := s.touchedSet()
	if err != nil {
		return err
	}
	return s.restore(ctx, s.job.start.Tree, slices.DeleteFunc(paths, func(path string) bool { return touched[path] }))
}

// shielded is a view that, if the change is made in it, undoes the user's edits before each command.
type shielded struct {
	sandbox.View
	site *site
}

func (v shielded) Start(command sandbox.Command) (sandbox.Process, error) {
	if s, ctx := v.site, context.Background(); s == s.job.work && s.showsCheckout() && !command.Aside {
		drifted, err := s.job.repo.Drift(ctx, s.job.start)
		if err == nil {
			err = s.shield(ctx, drifted)
		}
		if err != nil {
			return nil, err
		}
	}
	return v.View.Start(command)
}
