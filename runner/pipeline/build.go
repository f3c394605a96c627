package pipeline

import (
	"context"
	"slices"
	"strings"

	"powermode/internal/session"
	"powermode/runner/deliver"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
)

// Build makes a change, and commits it. Code goes first, and a model only if need be.
type Build struct {
	To deliver.Target
	// Fresh makes no use of the branch that an earlier run left.
	Fresh bool
	// Attended means that the run writes to the working tree, so that a person will see its work.
	Attended bool
}

func (b Build) run(ctx context.Context, s *steps) (outcome, error) {
	tip, err := deliver.CheckBranch(ctx, s.Checkout.Repo, b.To.Branch, s.ID)
	if err != nil {
		return outcome{}, err
	}
	if kept, err := b.keepBranch(ctx, s, tip); kept.proof != nil || err != nil {
		return kept, err
	}
	prover, nothingToDo, err := s.takeBaseline(ctx, workspace.Landing{Branch: b.To.Branch})
	if nothingToDo != "" || err != nil {
		return unchanged(nothingToDo), err
	}
	if err := prover.Attainable(); err != nil {
		return outcome{}, err
	}
	if personAtWork := s.Goal != "" || b.Attended || s.Checkout.Start.Dirty; !personAtWork {
		if err := checkNoLoop(ctx, s.Checkout); err != nil {
			return outcome{}, err
		}
	}
	if carried, err := b.carryOver(ctx, s, prover, tip); carried.proof != nil || err != nil {
		return carried, err
	}
	fixed, err := s.runFixes(ctx, prover)
	if err != nil || fixed.Proof != nil && s.Goal == "" { // green checks do not show that a goal is met
		return s.fixedBy(fixed.Proof, b.To), err
	}
	return s.solve(ctx, prover, fixed, b.To)
}

// mostRepairs is how many commits in a row may only make the checks pass, on a branch of the user's.
const mostRepairs = 3

// checkNoLoop stops a run that repairs powermode's own work. Where a red build starts a run, and a run's
// commit starts a build, nothing else would.
func checkNoLoop(ctx context.Context, c *workspace.Checkout) error {
	const advice = "a person should look at it, or give the task a goal"
	head, err := provenance.Read(c.Repo, c.Repo.Head)
	if err != nil {
		return err
	}
	if head.Repairs() >= mostRepairs {
		return session.Stopf(session.Blocked,
			"the last %d commits are powermode's repairs, and the checks fail again; %s", head.Repairs(), advice)
	}
	if len(head.Parents) == 2 { // a forge tests a pull request as a merge into its base
		head, _ = provenance.Read(c.Repo, head.Parents[1]) // what a shallow clone lacks is not intact
	}
	if !head.Intact() {
		return nil
	}
	branches, err := c.Repo.BranchesWith(ctx, head.Hash)
	isUsers := func(name string) bool { return !strings.HasPrefix(name, provenance.BranchPrefix) }
	if err != nil || slices.ContainsFunc(branches, isUsers) {
		return err
	}
	return session.Stopf(session.Blocked, "the checks fail on %.12s, an unmerged commit of powermode's own; %s", head.Hash, advice)
}
