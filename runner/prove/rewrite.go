package prove

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/runner/workspace"
)

// A check that rewrites tracked files has tested another tree than the one that it was given.

// rewriting is how far a change has come in taking in what the checks make of it.
type rewriting struct {
	// given is the change that became the candidate in so many rounds, and next what one more makes of it.
	given, next *gitrepo.Change
	rounds      int
	// restless lists files that the checks write anew each time, with or without the change. They are left as they were.
	restless []string
}

// takeRewrite deals with what a run did to tracked files, and reports whether the change is to be tried again.
func (t *trial) takeRewrite(ctx context.Context, clone *workspace.Clone, run checkRun) (again bool, err error) {
	const mostRounds = 2
	var taken, refused, old []string
	atBaseline, changed := paths.Set(t.baseRewrite.Paths()), paths.Set(t.given.Paths())
	for _, name := range run.rewrite.Paths() {
		mayTake := !t.candidate.Final && t.workspace.Writable(name) == nil && !slices.Contains(t.restless, name)
		switch isOld := atBaseline[name] && !changed[name]; {
		case mayTake && t.rounds < mostRounds:
			taken = append(taken, name)
		case mayTake && isOld:
			t.restless, again = append(slices.Clip(t.restless), name), true
		case isOld:
			old = append(old, name)
		default:
			refused = append(refused, name)
		}
	}
	switch {
	case again:
	case refused != nil && run.green:
		t.refuse("rewrite", refused[0], "the checks rewrite "+plain.List(refused, 300)+
			", so they tested other files than the change's; it must leave the checks nothing to rewrite")
	case taken != nil:
		t.next, err = t.rewritten(ctx, clone, t.Change, taken)
		again = true
	case old != nil:
		t.caveat("the checks rewrite %s, as they did before the change", plain.List(old, 300))
	}
	return again, err
}

// rewritten returns a change with some paths as they now are in its clone.
func (p *Prover) rewritten(
	ctx context.Context, clone *workspace.Clone, change *gitrepo.Change, names []string,
) (*gitrepo.Change, error) {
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
	rewritten := next.Since(c.Change)
	p.workspace.Journal.Notef("the checks rewrote %s, so they run again on that", plain.List(rewritten, 300))
	if len(c.Edited) > 0 {
		c.Edited = maps.Clone(c.Edited)
		beyond := paths.Set(next.Since(p.baseRewrite))
		for _, name := range rewritten {
			if beyond[name] {
				c.Edited[name] = cmp.Or(c.Edited[name], c.Change.Tree)
			}
		}
	}
	c.Change, c.Failed = next, nil
	return c
}
