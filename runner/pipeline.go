package runner

import (
	"context"
	"errors"
	"strings"

	"powermode/internal/config"
	"powermode/internal/session"
)

// run takes a task as far as a change that may be delivered. Code goes first, and a model only if need be.
func (j *job) run(ctx context.Context) (*outcome, error) {
	if j.submitted != nil {
		return j.judge(ctx, j.submitted)
	}
	if j.answers(j.task.Task) && j.task.Unfit == "" {
		return j.answer(ctx)
	}
	if result, err := j.begin(ctx); result != nil || err != nil {
		return result, err
	}
	if err := j.openWorkspace(); err != nil {
		return nil, err
	}
	result, err := j.survey(ctx)
	if result != nil || err != nil {
		return result, err
	}
	if err := j.attainable(); err != nil {
		return nil, err
	}
	if err := j.repo.CheckWritable(); err != nil {
		return nil, err
	}
	if result, err := j.takeOver(ctx); result != nil || err != nil {
		return result, err
	}
	if err := j.openWork(ctx); err != nil {
		return nil, err
	}
	first, err := j.fixFirst(ctx)
	if err != nil || first.passed != nil {
		return first.passed, err
	}
	dismiss, err := j.equipTeam(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer dismiss()
	return j.iterate(ctx, first)
}

// fixFirst runs the fix commands before any model, and returns the state in which they leave the task.
func (j *job) fixFirst(ctx context.Context) (attempt, error) {
	start := attempt{change: j.unchanged(), checks: j.baseline.checks, green: j.baseline.green}
	if len(j.task.Fix) == 0 {
		return start, nil
	}
	change, err := j.runFixes(ctx, start.change)
	if err != nil || change.Empty() {
		return start, err
	}
	if j.baseline.green {
		start.change = change
		return start, nil
	}
	fixed, err := j.assess(ctx, session.AfterFix, change, func(_ *trial, a *attempt) error {
		if j.task.Goal == "" || j.options.Fixup {
			a.passed = j.pass(a, session.RedToGreen, "Ran "+strings.Join(j.task.Fix, "; ")+". No model was used.")
		}
		return nil
	})
	if err == nil && fixed.checks == nil {
		fixed.checks = start.checks
	}
	return fixed, err
}

// iterate runs Explorer, Editor and Verifier until a change passes, or there is no point in going on.
func (j *job) iterate(ctx context.Context, last attempt) (*outcome, error) {
	editor, message, err := j.opening(ctx, last)
	if err != nil {
		return nil, err
	}
	course := newCourse(last)
	for limit := j.iteration + j.task.MaxIterations; ; {
		j.iteration++
		j.journal.Record("", session.IterationStarted{Number: j.iteration})
		reply, err := editor.Turn(ctx, message)
		// A refusal names the setting that would let the task through, and the Editor's reason may not.
		if stop, ok := errors.AsType[*session.Stop](err); ok && stop.Reason == session.GaveUp && last.refusals != nil {
			err = session.Stopf(session.GaveUp, "%w\nBefore that, %s", err, last.gist())
		}
		if err != nil {
			return nil, err
		}
		undone, err := j.restrain(ctx, editor, last.change, &reply)
		if err != nil {
			return nil, err
		}
		next, err := j.conclusionOf(ctx, last, reply, course)
		if err != nil || next.passed != nil {
			return next.passed, err
		}
		if j.iteration == limit {
			return nil, session.Stopf(session.MaxIterations, "no pass in %d iterations (maxIterations): %s", j.task.MaxIterations, next.gist())
		}
		advice, err := j.steer(ctx, course, next, editor)
		if err != nil {
			return nil, err
		}
		message, last = sections(undone, j.feedback(next, last), advice), next
	}
}

// pass returns the outcome of an attempt that stands.
func (j *job) pass(a *attempt, evidence session.Evidence, answer string) *outcome {
	result := &outcome{status: session.Passed, evidence: evidence, answer: answer, change: a.change, relaxed: a.relaxed}
	switch {
	case a.change.Empty():
		result.status, result.evidence, result.detail = session.Unchanged, "", "the goal is already met"
	case j.task.Unchecked():
		result.status, result.evidence, result.detail = session.Unverified, "", "no checks ran (verify: "+config.NoChecks+")"
	}
	return result
}
