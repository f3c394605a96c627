package prove

import (
	"context"
	"fmt"
	"slices"

	"powermode/internal/config"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
)

// Part is a commit that a task of this run delivered, with the exceptions that it needed.
type Part struct {
	Commit  provenance.Commit
	Relaxed []session.Relaxation
}

// ProveMerged adds parts to an earlier merger, or to the start if that is nil, and proves the whole or says what
// stands in the way. The guard has read each part already; what is new is how their tests fare together. The
// checks of task, which are theirs, must be among the prover's.
func (p *Prover) ProveMerged(ctx context.Context, task config.Task, earlier *Proof, parts []Part) (_ *Proof, obstacle string, err error) {
	repo, start := p.workspace.Repo, p.workspace.Start
	tree, all := start.Tree, parts
	if earlier != nil {
		tree, all = earlier.change.Tree, slices.Concat(earlier.parts, parts)
	}
	for _, part := range parts {
		if !part.Commit.Intact() || !part.Commit.Follows(repo, start) {
			return nil, "its commit was not made on this start", nil
		}
		merged, conflicts, err := repo.Merge(ctx, start.Tree, tree, part.Commit.Tree)
		if err != nil || conflicts != nil {
			return nil, "it conflicts in " + plain.List(conflicts, 300), err
		}
		tree = merged
	}
	change, err := repo.ChangeBetween(ctx, start.Tree, tree)
	if err != nil {
		return nil, "", err
	}
	t := p.narrowedTo(task).newTrial(Candidate{Change: change, Stage: session.AfterEdit, Final: true})
	for _, part := range all {
		t.relax(part.Relaxed)
	}
	err = t.check(ctx, func(*workspace.View) (*Proof, error) { return weakestOf(all), nil })
	return t.Proof, "with the others, " + t.Why(), err
}

// weakestOf says what the pass of a merger rests on.
func weakestOf(parts []Part) *Proof {
	proof, unchecked := &Proof{evidence: session.RedToGreen, parts: parts}, 0
	for _, part := range parts {
		switch evidence := session.Evidence(part.Commit.Value(provenance.Evidence)); {
		case evidence == "":
			unchecked++
			proof.unchecked = fmt.Sprintf("%d of its %d tasks had no checks (verify: none)", unchecked, len(parts))
		case proof.evidence != session.Review && evidence != session.RedToGreen:
			proof.evidence = evidence
		}
	}
	return proof
}

func (p Prover) narrowedTo(task config.Task) *Prover {
	p.guard.Task = task
	all := p.Baseline.Checks
	p.Baseline.Checks = nil
	for _, command := range task.Verify {
		if i := slices.IndexFunc(all, func(check session.Check) bool { return check.Command == command }); i >= 0 {
			p.Baseline.Checks = append(p.Baseline.Checks, all[i])
		}
	}
	return &p
}
