package pipeline

import (
	"cmp"
	"context"
	"strings"

	"powermode/internal/config"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/attempt"
	"powermode/runner/deliver"
	"powermode/runner/prove"
	"powermode/runner/workspace"
)

// open makes the workspace. If the task does not apply, it says why.
func (s *steps) open(ctx context.Context, landing workspace.Landing) (nothingToDo string, err error) {
	s.workspace, err = prove.Open(s.Checkout, s.Task.Task, landing, s.Journal)
	if err != nil {
		return "", err
	}
	if s.Detected {
		s.Journal.Notef("no `verify` was given, so these checks were detected: %s", strings.Join(s.Verify, "; "))
	}
	if applies, err := prove.Applies(ctx, s.workspace); err != nil || !applies {
		return "the task's `if` does not hold", err
	}
	return "", nil
}

// takeBaseline is open, followed by setup and the baseline checks.
func (s *steps) takeBaseline(ctx context.Context, landing workspace.Landing) (prover *prove.Prover, nothingToDo string, err error) {
	if nothingToDo, err := s.open(ctx, landing); nothingToDo != "" || err != nil {
		return nil, nothingToDo, err
	}
	prover, err = prove.New(ctx, s.workspace, s.Detected)
	if err == nil && prover.AlreadyGreen {
		nothingToDo, s.caveats = "the checks already pass", prover.Caveats()
	}
	return prover, nothingToDo, err
}

// runFixes opens the draft, runs the fix commands there before any model, and returns how that leaves the task.
func (s *steps) runFixes(ctx context.Context, prover *prove.Prover) (result prove.Result, err error) {
	s.draft, err = s.workspace.Draft(ctx, s.Agents.RunCommands())
	if err != nil {
		return result, err
	}
	change, err := s.workspace.Fix(ctx, s.draft, prover.Baseline.Change)
	switch {
	case err != nil || change.Empty() && !prover.Repairs():
		return prover.Baseline, err
	case prover.Baseline.Green && s.When != config.Failing:
		return prove.Result{Change: change, Green: true}, nil
	}
	result, err = prover.Prove(ctx, prove.Candidate{Change: change, Stage: session.AfterFix})
	if result.Checks == nil {
		result.Checks = prover.Baseline.Checks
	}
	return result, err
}

// fixedBy is the outcome of a proof that took no more than the fix commands.
func (s *steps) fixedBy(proof *prove.Proof, to deliver.Target) outcome {
	ran := cmp.Or(strings.Join(s.Fix, "; "), "the checks, which rewrite files")
	return outcome{proof: proof, to: to, Account: deliver.Account{Text: "Ran " + ran + ". No model was used."}}
}

// solve has a team work on the draft until its change is proved.
func (s *steps) solve(ctx context.Context, prover *prove.Prover, from prove.Result, to deliver.Target) (outcome, error) {
	options, memory := s.attemptOn(s.draft), s.History.Memory(s.workspace, s.draft)
	options.Memory = memory
	team, err := attempt.New(ctx, options)
	if err != nil {
		return outcome{}, err
	}
	defer team.Close()
	defer func() { s.best = team.Best() }()
	handover := s.History.Handover
	if err := memory.RestoreHandover(ctx); err != nil {
		return outcome{}, err
	}
	proof, text, err := team.Solve(ctx, attempt.Problem{
		Prover: prover, From: from, Failed: s.History.Failed,
		Conversation: handover.Conversation, Iterations: handover.Iterations, Instruction: handover.Instruction,
	})
	result := outcome{proof: proof, to: to, Account: deliver.Account{Text: text, Authors: deliver.CoAuthors(team.Models())}}
	if proof != nil && proof.Change().Empty() {
		result.Detail = "the goal is already met"
	}
	return result, err
}

// attemptOn describes the task's main attempt, on a draft.
func (s *steps) attemptOn(draft *workspace.View) attempt.Options {
	before := roles.Place{Number: s.History.Handover.Sessions}
	return attempt.Options{Agents: s.Agents, Workspace: s.workspace, Draft: draft, Memory: s.History, Before: before}
}
