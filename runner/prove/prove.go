// Package prove decides whether a change passes. It takes the baseline, puts a change to the guard and the
// checks, and weighs the evidence. It calls no model, and a Reviewer that does can only object.
package prove

import (
	"context"
	"errors"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/guard"
	"powermode/runner/workspace"
)

// Prover proves changes for one task. It does not change once made, so several proofs may be under way, provided
// that their changes declare the same dependencies.
type Prover struct {
	// Baseline is how the checks fare with no change. A test that proved flaky counts as passed.
	Baseline Result
	// AlreadyGreen means that the task is only for when the checks fail, and none did. Nothing can then be proved.
	AlreadyGreen bool

	workspace *workspace.Workspace
	guard     guard.Guard
	// detected means that nobody named the checks.
	detected bool
	// lending is the one with which each change starts.
	lending lending
	// baseRewrite is what the baseline's checks did to tracked files, and baseRepair the part that may be committed.
	baseRewrite, baseRepair *gitrepo.Change
}

// Candidate is a change that is to be proved.
type Candidate struct {
	Change *gitrepo.Change
	// Edited maps each path that a model or a person changed to the tree in which they first did so. The other
	// paths are the work of the task's own commands.
	Edited map[string]gitrepo.Hash
	// Stage and Iteration label the journal's events.
	Stage     session.Stage
	Iteration int
	// Final means that the change is to be judged as it is, and may not take in what the checks make of it.
	Final bool
	// MustAddTest demands that the checks are seen to run a test that the change adds.
	MustAddTest bool
	// Failed holds the checks of this very change, if it is known to fail them. A pass is never taken on trust.
	Failed []session.Check
	// Reviewer, if set, has the last word. Without one, no pass can rest on a review.
	Reviewer Reviewer
}

// Reviewer reads a change.
type Reviewer func(context.Context, Green) (Review, error)

// Review is what a Reviewer has to say. The zero Review lets the change through.
type Review struct {
	Objection *session.Refused
	// Caveat is for the reports of a pass.
	Caveat string
}

// Green is a change that the guard and the checks accept.
type Green struct {
	Prover *Prover
	Candidate
	// Evidence is what its pass would rest on.
	Evidence session.Evidence
	// FailOnBase names the new tests that fail without the rest of the change.
	FailOnBase []string
	// Unexercised lists the changed source files that no check opened.
	Unexercised []string
	// View is where the checks passed.
	View *workspace.View
}

// Guard holds the rules that a change is held to.
func (p *Prover) Guard() guard.Guard { return p.guard }

// Prove puts a change to the guard, the checks, the experiments and the reviewer, in that order, and stops at
// the first that objects. With an error, the result says how far it got.
//
// If the checks rewrite the change, it starts over with what they made. Only a pass keeps that, since a failing
// test may leave anything behind.
func (p *Prover) Prove(ctx context.Context, c Candidate) (Result, error) {
	first, state := c, rewriting{given: c.Change}
	if c.Change.Empty() && !c.Final && c.Failed == nil && p.Repairs() {
		c, state.rounds = p.withRewrite(c, p.baseRepair), 1
	}
	for {
		t := p.newTrial(c)
		t.rewriting = state
		err := t.prove(ctx)
		switch {
		case err != nil:
		case t.next != nil:
			c = p.withRewrite(c, t.next)
			state.rounds++
			continue
		case len(t.restless) > len(state.restless):
			c, state.rounds, state.restless = first, 0, t.restless
			continue
		}
		if t.Proof == nil {
			t.Change, t.Rewritten = first.Change, c.Change.Since(first.Change)
		}
		return t.Result, err
	}
}

// Repairs reports whether the baseline's checks rewrote files that the task may change, as a formatter does.
func (p *Prover) Repairs() bool { return !p.baseRepair.Empty() }

func (t *trial) prove(ctx context.Context) error {
	c := t.candidate
	t.refuseSecrets()
	if err := t.takeRuling(t.guard.Review(c.Change, c.Edited)); err != nil || t.Refusals != nil {
		return err
	}
	if c.Failed != nil {
		t.Checks = c.Failed
		return nil
	}
	return t.check(ctx, func(view *workspace.View) (*Proof, error) {
		evidence, err := t.weighEvidence(ctx)
		if err == nil && t.Refusals == nil {
			evidence, err = t.review(ctx, view, evidence)
		}
		return &Proof{evidence: evidence}, err
	})
}

// RefuseUnfit is the result of a candidate that cannot be committed as it stands.
func (p *Prover) RefuseUnfit(c Candidate, unfit *gitrepo.Unfit) Result {
	t := p.newTrial(c)
	t.refuse("unfit", unfit.Path, unfit.Error())
	return t.Result
}

// trial is one candidate on its way to a result.
type trial struct {
	*Prover
	Result
	candidate Candidate
	rewriting
	// lent lists the leftovers that the deciding run had.
	lent []string

	relaxed                          []session.Relaxation
	caveats, unexercised, failOnBase []string
}

func (p *Prover) newTrial(c Candidate) *trial {
	return &trial{Prover: p, Result: Result{Change: c.Change}, candidate: c, rewriting: rewriting{given: c.Change}}
}

// check is the one way to a proof for a change that has none. It runs the checks, and has the guard compare
// them with the baseline. If they stand, conclude says what a pass would rest on, and may still refuse it.
func (t *trial) check(ctx context.Context, conclude func(*workspace.View) (*Proof, error)) error {
	var proof *Proof
	_, err := t.workspace.Refetch(ctx, t.Change)
	if err == nil {
		err = t.runChecks(ctx, t.Change, t.candidate.Stage, t.lending, func(clone *workspace.Clone, run checkRun) (err error) {
			if stands, err := t.judgeRun(ctx, clone, run); !stands || err != nil {
				return err
			}
			proof, err = conclude(clone.View)
			return err
		})
	}
	if unfit, ok := errors.AsType[*gitrepo.Unfit](err); ok {
		t.refuse("unfit", unfit.Path, unfit.Error())
		return nil
	}
	if err == nil && proof != nil && t.Refusals == nil {
		proof.task, proof.change, proof.relaxed = t.guard.Task, t.Change, t.relaxed
		proof.caveats, proof.unexercised = t.caveats, t.unexercised
		t.Proof = proof
	}
	return err
}

// judgeRun records a run of the checks, and reports whether a pass could rest on it.
func (t *trial) judgeRun(ctx context.Context, clone *workspace.Clone, run checkRun) (stands bool, err error) {
	if again, err := t.takeRewrite(ctx, clone, run); err != nil || again {
		return false, err
	}
	t.recordRun(run)
	if err := t.stopIfUntested(clone, run); err != nil || !t.Green || t.Refusals != nil {
		return false, err
	}
	if err := t.takeRuling(t.guard.Compare(t.Change, t.Baseline.Checks, t.Checks)); err != nil || t.Refusals != nil {
		return false, err
	}
	if !t.guard.Task.Unchecked() {
		t.noteCaveats(clone, run)
		t.findUnexercised(clone, run)
	}
	return t.Refusals == nil, nil
}

func (t *trial) recordRun(run checkRun) {
	t.Checks, t.Green, t.lent = run.checks, run.green, run.lending.lent
	tree := t.Change.Tree
	if !t.Green {
		tree = t.given.Tree // which is the one that is kept
	}
	t.workspace.Journal.Record("", session.Checked{
		Iteration: t.candidate.Iteration, Stage: t.candidate.Stage, Tree: tree.String(), Green: t.Green, Checks: t.Checks,
	})
}

// review returns what the pass rests on once the reviewer, if there is one, has had its say.
func (t *trial) review(ctx context.Context, view *workspace.View, evidence session.Evidence) (session.Evidence, error) {
	if t.candidate.Reviewer == nil {
		if evidence == session.Review {
			evidence = session.StillGreen
		}
		return evidence, nil
	}
	review, err := t.candidate.Reviewer(ctx, Green{t.Prover, t.candidate, evidence, t.failOnBase, t.unexercised, view})
	if review.Objection != nil {
		t.record(*review.Objection)
	}
	if review.Caveat != "" {
		t.caveats = append(t.caveats, review.Caveat)
	}
	return evidence, err
}

// takeRuling records what the guard has ruled, and passes its error on.
func (t *trial) takeRuling(ruling guard.Ruling, err error) error {
	t.relax(ruling.Relaxed)
	for _, refusal := range ruling.Refusals {
		t.record(refusal)
	}
	return err
}

func (t *trial) relax(exceptions []session.Relaxation) {
	for _, exception := range exceptions {
		if !slices.Contains(t.relaxed, exception) {
			t.relaxed = append(t.relaxed, exception)
		}
	}
}

func (t *trial) refuse(rule, path, reason string) {
	t.record(session.Refused{By: session.ByGuard, Rule: rule, Path: path, Reason: reason})
}

func (t *trial) record(refusal session.Refused) {
	refusal.Iteration = t.candidate.Iteration
	t.Refusals = append(t.Refusals, refusal)
	t.workspace.Journal.Record("", refusal)
}
