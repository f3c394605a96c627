package runner

import (
	"context"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/roles"
)

// course remembers a task's attempts, to notice when it goes in circles.
type course struct {
	// attempts holds the trees that did not pass, which need not be tried again.
	attempts map[gitrepo.Hash]attempt
	failures map[string]bool
	// doubt grows with each repetition, and is cleared by a new kind of failure.
	doubt int
	// diagnosed and explored say which remedies have been tried since then.
	diagnosed, explored bool
	deniedTurns         int
}

// The same tree again is worse than the same failure from a new tree, which may yet be progress.
const (
	doubtOfSameFailure, doubtOfSameTree = 1, 2
	doubtToRethink, doubtToEnd          = 3, 6
)

func newCourse(start attempt) *course {
	c := &course{attempts: map[gitrepo.Hash]attempt{}, failures: map[string]bool{}}
	if !start.green {
		c.note(start)
	}
	return c
}

// note adds a failed attempt, and reports whether its tree was tried before.
func (c *course) note(a attempt) (sameTree bool) {
	signs := []string{checks.Fingerprint(a.checks)}
	for _, refusal := range a.refusals {
		signs = append(signs, refusal.By, refusal.Rule, refusal.Path)
	}
	failure := strings.Join(signs, "\n")
	_, sameTree = c.attempts[a.change.Tree]
	switch {
	case sameTree:
		c.doubt += doubtOfSameTree
	case c.failures[failure]:
		c.doubt += doubtOfSameFailure
	default:
		c.doubt, c.diagnosed, c.explored = 0, false, false
	}
	c.attempts[a.change.Tree], c.failures[failure] = a, true
	return sameTree
}

// steer returns what to tell the Editor beyond why its attempt failed. As repetitions mount, it says so
// and has the failure diagnosed; then explores afresh and moves to a stronger model; then ends the task.
func (j *job) steer(ctx context.Context, c *course, a attempt, editor *roles.Session) (string, error) {
	advice := "That is the same failure as before, so the change missed its cause."
	if c.note(a) {
		advice = "The files are as they were in an attempt that already failed, so nothing new was tried. Change something else, or call give_up."
	}
	if c.doubt >= doubtToRethink {
		if model, ok := editor.Escalate(); ok {
			j.journal.Notef("no progress, so the Editor moves to %s", model)
			c.doubt = doubtOfSameFailure
			return advice, nil
		}
	}
	switch {
	case c.doubt == 0:
		return "", nil
	case c.doubt >= doubtToEnd:
		return "", session.Stopf(session.Stalled, "no progress after %d iterations: %s", j.iteration, a.gist())
	case c.doubt >= doubtToRethink && !c.explored:
		c.explored = true
		diff, err := j.showDiff(ctx, a.change)
		if err != nil {
			return "", err
		}
		findings, cited, err := j.explore(ctx, a, sections("Earlier attempts failed, so doubt the obvious cause. The workspace holds the latest:", diff))
		return sections(advice, findings, editor.Guidance(ctx, cited...)), err
	case a.refusals == nil && !a.change.Empty() && !c.diagnosed:
		c.diagnosed = true
		diagnosis, err := j.diagnose(ctx, a)
		return sections(advice, diagnosis), err
	}
	return advice, nil
}
