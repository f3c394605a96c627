package pipeline

import (
	"context"
	"errors"
	"slices"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/attempt"
	"powermode/runner/deliver"
	"powermode/runner/prove"
	"powermode/runner/workspace"
)

// Answer runs an agent that changes nothing.
type Answer struct{}

func (Answer) run(ctx context.Context, s *steps) (outcome, error) {
	s.best = s.Checkout.Start.Unchanged() // whatever a shell does here is no patch
	change, before, err := s.underReview(ctx)
	if err != nil {
		return outcome{}, err
	}
	if s.Base != "" && change.Empty() {
		return unchanged("nothing has changed since " + s.Base), nil
	}
	checks, nothingToDo, err := s.checksToExplain(ctx)
	if nothingToDo != "" || err != nil {
		return unchanged(nothingToDo), err
	}
	s.draft, err = s.workspace.Draft(ctx, s.Agents.RunCommands())
	if err != nil {
		return outcome{}, err
	}
	options := s.attemptOn(s.draft)
	options.Memory, options.LintBase = s.History.Memory(s.workspace, s.draft), before
	if len(before) > 0 {
		options.BeforeChange, err = s.viewBefore(ctx, before)
		if err != nil {
			return outcome{}, err
		}
		defer options.BeforeChange.Close()
	}
	team, err := attempt.New(ctx, options)
	if err != nil {
		return outcome{}, err
	}
	defer team.Close()
	answer, err := team.Answer(ctx, change, checks)
	return outcome{answered: true, Account: deliver.Account{Text: answer}}, err
}

// underReview returns the change that a Reviewer reads, with its files as they were before it: all since the
// task's base, or else what is uncommitted.
func (s *steps) underReview(ctx context.Context) (change *gitrepo.Change, before []gitrepo.File, err error) {
	repo, start := s.Checkout.Repo, s.Checkout.Start
	if s.Agents.Lead.Name != roles.Reviewer.Name {
		return start.Unchanged(), nil, nil
	}
	from := repo.Head
	if s.Base != "" {
		from, err = repo.PartedFrom(ctx, s.Base)
	}
	if err != nil {
		return nil, nil, err
	}
	return repo.ChangeSince(ctx, from, start.Tree)
}

// viewBefore returns a view of the state before the change under review. The caller closes it.
func (s *steps) viewBefore(ctx context.Context, before []gitrepo.File) (*workspace.View, error) {
	for _, file := range before {
		if file.Path == config.FileName || slices.Contains(s.Checkout.TaskFiles, file.Path) {
			s.Journal.Notef("the change edits %s, so its review goes by the version from before it", file.Path)
		}
	}
	view, err := s.workspace.Draft(ctx, false)
	if err != nil {
		return nil, err
	}
	if err := view.Write(before); err != nil {
		return nil, errors.Join(err, view.Close())
	}
	return view, nil
}

// checksToExplain is takeBaseline, less the setup that an agent which runs nothing has no use for.
func (s *steps) checksToExplain(ctx context.Context) (checks []session.Check, nothingToDo string, err error) {
	if s.Unchecked() && !s.Agents.Lead.HasShell() && len(s.Setup) == 0 {
		nothingToDo, err = s.open(ctx, workspace.Landing{})
		return nil, nothingToDo, err
	}
	var prover *prove.Prover
	prover, nothingToDo, err = s.takeBaseline(ctx, workspace.Landing{})
	if prover != nil {
		checks = prover.Baseline.Checks
	}
	return checks, nothingToDo, err
}
