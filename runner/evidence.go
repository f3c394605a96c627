package runner

import (
	"context"

	"powermode/internal/session"
)

// evidenceFor says what the pass of a green attempt would rest on, and refuses the attempt if that is
// less than the task requires.
func (j *job) evidenceFor(_ context.Context, a *attempt) (session.Evidence, error) {
	if !j.baseline.green {
		return session.RedToGreen, nil
	}
	if j.task.RequireEvidence != session.Review {
		j.refuse(a, session.Refused{By: byGuard, Rule: "requireEvidence", Reason: "the checks passed before this change too, and the task requires " + string(j.task.RequireEvidence)})
	}
	return session.Review, nil
}
