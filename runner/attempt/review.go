package attempt

import (
	"context"
	"fmt"

	"powermode/internal/checks"
	"powermode/internal/lazy"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/prove"
	"powermode/runner/workspace"
)

// Review is a prove.Reviewer that asks a Verifier. Where the checks went from red to green it has to object to
// stop the change, and otherwise it has to agree. A reply with no verdict is asked for again.
func (a *Attempt) Review(ctx context.Context, green prove.Green) (prove.Review, error) {
	diff, err := a.showDiff(ctx, green.Change)
	if err != nil {
		return prove.Review{}, err
	}
	verifier := a.start(roles.Verifier, green.View, fmt.Sprintf("Review iteration %d", green.Iteration))
	first, err := verifier.Turn(ctx, plain.Paragraphs(
		section("Goal", a.Task.GoalText()), section("Rules", rules(green.Prover)), a.whatChecksShow(green.Prover.Baseline),
		section("New tests that fail without the rest of the change", plain.List(green.FailOnBase, 2000)),
		section("Changed files that no check opened", plain.List(green.Unexercised, 2000)),
		section("A Verifier objected to an earlier version", plain.Clip(a.objection, 4000)), diff))
	reply := first
	if err == nil && reply.Verdict == nil {
		reply, err = verifier.Turn(ctx, "Call verdict now.")
	}
	words := plain.Paragraphs(first.Text, reply.Text)
	tried := first.VerdictFailed || reply.VerdictFailed || verdictInText().MatchString(words)
	switch {
	case err != nil || reply.Verdict != nil && reply.Verdict.Met:
		return prove.Review{}, err
	case reply.Verdict != nil:
		a.objection = reply.Verdict.Reason
	case tried || green.Evidence != session.RedToGreen:
		a.objection = "it did not confirm that the goal is met. " + words
	default:
		return prove.Review{Caveat: "the Verifier gave no verdict, and said: " + plain.Line(words, 400)}, nil
	}
	return prove.Review{Objection: &session.Refused{By: session.ByVerifier, Reason: a.objection}}, nil
}

// verdictInText matches an objection whose arguments were written out, and not sent as a call.
var verdictInText = lazy.Regexp(`(?i)\bmet\b\W{1,6}(false|no)\b`)

func (a *Attempt) whatChecksShow(baseline prove.Result) string {
	switch {
	case a.Task.Unchecked():
		return "This task has no checks, so your verdict decides."
	case baseline.Green:
		return "The checks passed before this change too, so they do not show that the goal is met: " + a.Task.CheckList()
	}
	// Without the failure, the Verifier could not tell a fix from a special case for it.
	return plain.Paragraphs("The checks failed before this change, and pass now: "+a.Task.CheckList(),
		section("The failure before", checks.Gist(baseline.Checks)))
}

// diagnose has a Verifier look, with its shell, into a failure that keeps coming back.
func (s *solver) diagnose(ctx context.Context, failed prove.Result) (string, error) {
	diff, err := s.showDiff(ctx, failed.Change)
	if err != nil {
		return "", err
	}
	var reply roles.Reply
	err = s.With(ctx, failed.Change.Files, func(view *workspace.View) (err error) {
		question := plain.Paragraphs(s.briefing(failed), diff, "This failure keeps coming back. Find its cause.")
		reply, err = s.start(roles.Verifier, view, fmt.Sprintf("Diagnose iteration %d", s.Iterations)).Turn(ctx, question)
		return err
	})
	if reply.Verdict != nil {
		reply.Text = reply.Verdict.Reason
	}
	return section("The Verifier's diagnosis", reply.Text), err
}
