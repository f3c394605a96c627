package pipeline

import (
	"context"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/deliver"
	"powermode/runner/workspace"
)

// Fixup repairs what is about to be committed. The run's start is the index, and the task's scope is the staged
// files.
type Fixup struct {
	Index *gitrepo.Index
	To    deliver.Target
}

func (f Fixup) run(ctx context.Context, s *steps) (outcome, error) {
	if f.Index.Unchanged {
		return unchanged("nothing is staged"), nil
	}
	if len(s.Verify) == 0 {
		return unchanged("no staged file is one that the checks take"), nil
	}
	prover, nothingToDo, err := s.takeBaseline(ctx, workspace.Landing{Staged: true})
	if nothingToDo != "" || err != nil {
		return unchanged(nothingToDo), err
	}
	if err := prover.Attainable(); err != nil {
		return outcome{}, err
	}
	if len(s.Scope) == 0 { // which would allow any path
		return outcome{}, session.Stopf(session.Blocked, "%s, and no staged file may be changed to repair it", prover.Baseline.Why())
	}
	// What the user saves meanwhile would otherwise show through, and become part of the repair.
	if err := s.workspace.Pin(ctx, f.Index.Staged); err != nil {
		return outcome{}, err
	}
	fixed, err := s.runFixes(ctx, prover)
	if err != nil || fixed.Proof != nil {
		return s.fixedBy(fixed.Proof, f.To), err
	}
	return s.solve(ctx, prover, fixed, f.To)
}
