package attempt

import (
	"cmp"
	"context"
	"errors"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/prove"
)

// Problem is where the work on a change begins.
type Problem struct {
	Prover *prove.Prover
	// From is the draft's change, and how it fared.
	From prove.Result
	// Failed returns the checks of a tree that is known to fail them.
	Failed func(gitrepo.Hash) []session.Check
	// Conversation, if any, is an earlier Editor's, which took so many Iterations and whose edits are in the
	// draft. The Editor carries on with it, given the Instruction, and no Explorer comes first.
	Conversation []session.Message
	Iterations   int
	Instruction  string
}

// solver is an attempt while it works on a change.
type solver struct {
	*Attempt
	Problem
	editor *roles.Session
	// edited is the Edited of every candidate.
	edited      map[string]gitrepo.Hash
	progress    *progress
	deniedTurns int
}

// Solve runs Explorer, Editor and Verifier until a change is proved, or there is no point in going on. It
// returns the proof with the Editor's account of the change.
func (a *Attempt) Solve(ctx context.Context, problem Problem) (*prove.Proof, string, error) {
	s := &solver{Attempt: a, Problem: problem, edited: map[string]gitrepo.Hash{}, progress: newProgress(problem.From)}
	s.keepIfBest(s.From)
	message, err := s.startEditor(ctx)
	if err != nil {
		return nil, "", err
	}
	for last, limit := s.From, s.Iterations+s.Task.MaxIterations; ; {
		s.Iterations++
		s.Journal.Record("", session.IterationStarted{Number: s.Iterations})
		reply, undone, err := s.edit(ctx, message, last)
		if err != nil {
			return nil, "", err
		}
		next, err := s.judge(ctx, last.Change, reply)
		if err != nil || next.Proof != nil {
			return next.Proof, reply.Text, err
		}
		if s.Iterations == limit {
			return nil, "", session.Stopf(session.MaxIterations,
				"no pass in %d iterations (maxIterations): %s", s.Task.MaxIterations, next.Why())
		}
		advice, err := s.steer(ctx, next)
		if err != nil {
			return nil, "", err
		}
		message, last = plain.Paragraphs(undone, rewritten(next), s.feedback(next, last), advice), next
	}
}

// startEditor opens the session that will make the change, and returns its first message.
func (s *solver) startEditor(ctx context.Context) (string, error) {
	if s.Conversation != nil {
		s.editor = s.start(s.team.Lead, s.draft, s.Task.Title)
		s.editor.Inherit(s.Conversation)
		instruction := cmp.Or(s.Instruction, "The task's rules have changed. Go on under them.")
		return plain.Paragraphs(
			section("A further instruction; your changes so far are in the workspace", instruction),
			section("Rules", rules(s.Prover)),
		), nil
	}
	findings, cited, err := s.explore(ctx, s.briefing(s.From))
	if err != nil {
		return "", err
	}
	s.editor = s.start(s.team.Lead, s.draft, s.Task.Title)
	return plain.Paragraphs(s.briefing(s.From), findings, s.editor.Guidance(ctx, cited...)), nil
}

// edit gives the Editor a turn. It also returns what to tell it of any edits that were undone.
func (s *solver) edit(ctx context.Context, message string, last prove.Result) (reply roles.Reply, undone string, err error) {
	reply, err = s.editor.Turn(ctx, message)
	// A refusal names the setting that would let the task through, and the Editor's reason may not.
	if stop, ok := errors.AsType[*session.Stop](err); ok && stop.Reason == session.GaveUp && last.Refusals != nil {
		err = session.Stopf(session.GaveUp, "%w\nBefore that, %s", err, last.Why())
	}
	if err != nil {
		return reply, "", err
	}
	denials, err := s.undoForbidden(ctx, last.Change)
	reply.Denials = append(reply.Denials, denials...)
	return reply, section("The permissions hold for commands too", plain.Clip(plain.Join("\n", denials...), 4000)), err
}

// judge puts what a turn left in the draft to the prover, unless it has been there before.
func (s *solver) judge(ctx context.Context, before *gitrepo.Change, reply roles.Reply) (prove.Result, error) {
	change, err := s.finishDraft(ctx, before)
	if unfit, ok := errors.AsType[*gitrepo.Unfit](err); ok {
		return s.Prover.RefuseUnfit(prove.Candidate{Change: before, Iteration: s.Iterations}, unfit), nil
	}
	if err != nil {
		return prove.Result{}, err
	}
	result, known := s.progress.tried[change.Tree]
	if !known {
		result, err = s.Prover.Prove(ctx, prove.Candidate{
			Change: change, Edited: s.edited, Stage: session.AfterEdit, Iteration: s.Iterations, Failed: s.Failed(change.Tree),
			MustAddTest: s.team.Lead.Name == roles.Tester.Name && s.Task.Goal != "",
			Reviewer:    s.Review,
		})
		s.keepIfBest(result)
	}
	if err != nil || result.Proof != nil || change.Tree != before.Tree || len(reply.Denials) == 0 {
		return result, err
	}
	s.deniedTurns++
	if s.deniedTurns > 1 || !s.team.MayWrite() {
		err = session.Stopf(session.Blocked, "the change cannot be made: %s", reply.Denials[len(reply.Denials)-1])
	}
	return result, err
}

// finishDraft notes what the model changed, adds what the task's own commands make of it, and returns the whole.
func (s *solver) finishDraft(ctx context.Context, before *gitrepo.Change) (*gitrepo.Change, error) {
	change, err := s.draft.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range change.Since(before) {
		s.edited[path] = cmp.Or(s.edited[path], before.Tree)
	}
	if change.Tree != before.Tree {
		change, err = s.Fix(ctx, s.draft, change)
		if err != nil {
			return nil, err
		}
	}
	return s.AddLockfiles(ctx, s.draft, change)
}

func (a *Attempt) keepIfBest(r prove.Result) {
	judged := r.Checks != nil || r.Refusals != nil
	if judged && !r.Change.Empty() && (a.best == nil || !a.best.Beats(r)) {
		a.best = &r
	}
}

// Best returns the best change that was judged, or nil.
func (a *Attempt) Best() *gitrepo.Change {
	if a.best == nil {
		return nil
	}
	return a.best.Change
}
