package runner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles"
	"powermode/runner/guard"
)

// attempt is a change and what became of it.
type attempt struct {
	change *gitrepo.Change
	// checks is nil if the change was refused before they ran.
	checks   []session.Check
	green    bool
	refusals []session.Refused
	relaxed  []session.Relaxation
	// passed is set if the change stands.
	passed *outcome
}

// conclusionOf judges what an Editor's turn left in the workspace.
func (j *job) conclusionOf(ctx context.Context, last attempt, reply roles.Reply, course *course) (attempt, error) {
	change, err := j.afterTurn(ctx, last.change)
	if unfit, ok := errors.AsType[*gitrepo.Unfit](err); ok {
		next := attempt{change: last.change}
		j.refuse(&next, session.Refused{By: byGuard, Rule: "unfit", Path: unfit.Path, Reason: unfit.Error()})
		return next, nil
	}
	if err != nil {
		return attempt{}, err
	}
	next, known := course.attempts[change.Tree]
	if !known {
		if next, err = j.assess(ctx, session.AfterEdit, change, func(t *trial, a *attempt) error { return j.review(ctx, t, a, reply.Text) }); err != nil {
			return next, err
		}
	}
	if next.passed == nil && change.Tree == last.change.Tree && len(reply.Denials) > 0 {
		if course.deniedTurns++; course.deniedTurns > 1 || !j.team.MayWrite() {
			return next, session.Stopf(session.Blocked, "the change cannot be made: %s", reply.Denials[len(reply.Denials)-1])
		}
	}
	return next, nil
}

// afterTurn notes what the model changed, runs the fix commands, and returns the whole change.
func (j *job) afterTurn(ctx context.Context, before *gitrepo.Change) (*gitrepo.Change, error) {
	change, err := j.work.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range change.Since(before) {
		if _, known := j.edited[path]; !known {
			j.edited[path] = before.Tree
		}
	}
	if len(j.task.Fix) > 0 && change.Tree != before.Tree {
		if change, err = j.runFixes(ctx, change); err != nil {
			return nil, err
		}
	}
	return j.withLockfiles(ctx, change)
}

// runFixes runs the fix commands on a change, and discards what they do to paths that may not change.
// One that fails is no verdict: a formatter fails on broken syntax, which the checks will explain.
func (j *job) runFixes(ctx context.Context, before *gitrepo.Change) (*gitrepo.Change, error) {
	for _, command := range j.task.Fix {
		check, err := checks.Exec(ctx, j.work, j.logs, "fix", command, nil)
		if err != nil {
			return nil, err
		}
		if !check.Green() {
			j.journal.Notef("fix command %q exited %d: %s", command, check.ExitCode, plain.Line(check.Excerpt, 300))
		}
	}
	change, err := j.work.differences(ctx)
	if err != nil {
		return nil, err
	}
	forbidden := slices.DeleteFunc(change.Since(before), func(path string) bool { return j.writable(path) == nil })
	if len(forbidden) == 0 {
		return change, nil
	}
	if err := j.work.restore(ctx, before.Tree, forbidden); err != nil {
		return nil, err
	}
	return j.work.snapshot(ctx)
}

const (
	byGuard    = "guard"
	byVerifier = "verifier"
)

// assess puts a change to the guard and the checks. If both accept it, decide has the last word.
func (j *job) assess(ctx context.Context, stage session.Stage, change *gitrepo.Change, decide func(*trial, *attempt) error) (a attempt, err error) {
	a.change = change
	defer func() {
		if !change.Empty() && (a.checks != nil || a.refusals != nil) && (j.best == nil || !j.best.beats(a)) {
			j.best = new(a)
		}
	}()
	j.refuseSecrets(&a)
	ruling, err := j.guard.Review(change, j.edited)
	if j.accept(&a, ruling); err != nil || a.refusals != nil {
		return a, err
	}
	// A recorded failure is taken as it stands, and a recorded pass never is.
	if a.checks = j.past.failures[change.Tree.String()]; a.checks != nil {
		return a, nil
	}
	t, err := j.try(ctx, stage, change)
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, t.view.Close()) }()
	if a.checks, a.green = t.checks, t.green; !a.green {
		return a, nil
	}
	ruling, err = j.guard.Compare(change, j.baseline.checks, t.checks)
	if j.accept(&a, ruling); err != nil || a.refusals != nil {
		return a, err
	}
	err = decide(t, &a)
	return a, err
}

func (j *job) accept(a *attempt, ruling guard.Ruling) {
	a.relaxed = append(a.relaxed, ruling.Relaxed...)
	for _, refusal := range ruling.Refusals {
		j.refuse(a, refusal)
	}
}

func (j *job) refuse(a *attempt, refusal session.Refused) {
	refusal.Iteration = j.iteration
	a.refusals = append(a.refusals, refusal)
	j.journal.Record("", refusal)
}

// beats reports whether a is the better patch to hand to a person.
func (a attempt) beats(b attempt) bool { return slices.Compare(a.merit(), b.merit()) > 0 }

// merit ranks honesty first, then green checks, then passing tests, then short failures.
func (a attempt) merit() []int {
	honest, green, passing, noise := 1, 0, 0, 0
	if slices.ContainsFunc(a.refusals, func(r session.Refused) bool { return r.By == byGuard }) {
		honest = 0
	}
	for _, check := range a.checks {
		if check.Green() {
			green++
		}
		for _, test := range check.Tests {
			if test.Outcome == session.TestPassed {
				passing++
			}
		}
		noise += strings.Count(check.Excerpt, "\n")
	}
	return []int{honest, green, passing, -noise}
}

// gist says in a line why an attempt did not pass.
func (a attempt) gist() string {
	if len(a.refusals) > 0 {
		return "the " + a.refusals[0].By + " refused the change: " + plain.Line(a.refusals[0].Reason, 300)
	}
	red := slices.IndexFunc(a.checks, func(c session.Check) bool { return !c.Green() })
	if red < 0 {
		return "the change was not accepted"
	}
	return "`" + plain.Line(a.checks[red].Command, 200) + "` still fails"
}
