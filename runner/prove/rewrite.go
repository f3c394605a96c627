package prove

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/workspace"
)

// A check that rewrites tracked files has tested another tree than the one that it was given.

// mostRewrites is how many times in a row a change may take in what the checks make of it.
const mostRewrites = 3

// takeRewrite deals with what a run did to tracked files. It sets t.next if the change is to be tried again with that.
func (t *trial) takeRewrite(ctx context.Context, clone *workspace.Clone, run checkRun) error {
	var taken, foreign, old []string
	changed := t.Change.Paths()
	for _, name := range run.rewrite.Paths() {
		switch {
		case !t.candidate.Final && t.workspace.Writable(name) == nil:
			taken = append(taken, name)
		case slices.Contains(t.baseRewrite.Paths(), name) && !slices.Contains(changed, name):
			old = append(old, name) // which the change neither caused nor may mend
		default:
			foreign = append(foreign, name)
		}
	}
	switch {
	case foreign != nil && run.green:
		t.refuse("rewrite", foreign[0], "the checks rewrite "+plain.List(foreign, 300)+", so they tested other files than the change's; "+
			"it must leave the checks nothing to rewrite")
	case taken != nil && t.rewrites < mostRewrites:
		var err error
		t.next, err = t.rewritten(ctx, clone, t.Change, taken)
		return err
	case taken != nil && slices.Contains(t.baseRewrite.Paths(), taken[0]):
		return session.Stopf(session.Blocked, "the checks write something new to %s each time, so no commit holds what they test; "+
			"stop tracking it, or name it in `protect`", taken[0])
	case taken != nil && run.green:
		t.refuse("rewrite", taken[0], "the checks write something new to "+plain.List(taken, 300)+" each time, so no commit holds what they test")
	case old != nil:
		t.caveats = append(t.caveats, "the checks rewrite "+plain.List(old, 300)+", as they did before the change")
	}
	return nil
}

// rewritten returns a change with some paths as they now are in its clone.
func (p *Prover) rewritten(ctx context.Context, clone *workspace.Clone, change *gitrepo.Change, names []string) (*gitrepo.Change, error) {
	repo := p.workspace.Repo
	further, err := repo.Differences(ctx, change.Tree, clone.Root(), names)
	if err != nil {
		return nil, err
	}
	return repo.ChangeBetween(ctx, change.Base, further.Tree)
}

// withRewrite returns the candidate that a rewrite makes of another. The checks run a model's code, so the model answers
// for all that they do beyond what they do to the start.
func (p *Prover) withRewrite(c Candidate, next *gitrepo.Change) Candidate {
	p.workspace.Journal.Notef("the checks rewrote %s, so they run again on that", plain.List(next.Since(c.Change), 300))
	if len(c.Edited) > 0 {
		c.Edited = maps.Clone(c.Edited)
		beyond := next.Since(p.baseRewrite)
		for _, name := range next.Since(c.Change) {
			if slices.Contains(beyond, name) {
				c.Edited[name] = cmp.Or(c.Edited[name], c.Change.Tree)
			}
		}
	}
	c.Change, c.Failed = next, nil
	return c
}
