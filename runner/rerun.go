package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
)

// begin does what comes before a workspace. It returns an outcome if the task needs no more than that.
func (j *job) begin(ctx context.Context) (*outcome, error) {
	switch {
	case j.task.Unfit != "":
		return nil, errors.New(j.task.Unfit)
	case j.index != nil:
		return j.beginFixup(), nil
	case j.task.Branch == "":
		return nil, nil
	}
	if err := j.claimBranch(ctx); err != nil {
		return nil, err
	}
	if j.task.Combines {
		return j.combine(ctx)
	}
	return j.standing(ctx)
}

// takeOver does what comes between the baseline and the first edit. It returns an outcome if an earlier
// run's change still serves.
func (j *job) takeOver(ctx context.Context) (*outcome, error) {
	if j.index != nil {
		return nil, j.prepareRepair(ctx)
	}
	if err := j.checkNoLoop(ctx); err != nil {
		return nil, err
	}
	return j.reapply(ctx)
}

// earlier returns the commit that an earlier run of this very task left, here or else on origin.
func (j *job) earlier() (signed, bool) {
	if j.options.Fresh || j.options.Replay != "" || j.task.Branch == "" {
		return signed{}, false
	}
	for _, tip := range []gitrepo.Hash{j.tip, j.repo.Fetched(j.task.Branch)} {
		if tip.IsZero() {
			continue
		}
		if commit, err := j.readSigned(tip); err == nil && commit.madeBy(j.task.ID) && commit.trailer(specTrailer) == j.spec() && len(commit.Parents) == 1 {
			return commit, true
		}
	}
	return signed{}, false
}

// standing returns the earlier outcome if the task's branch was verified on this very start. Anyone can
// write trailers, so a commit that came from elsewhere is left for reapply to verify. So is one that
// needed an exception, which every report has to list.
func (j *job) standing(ctx context.Context) (*outcome, error) {
	commit, ok := j.earlier()
	if !ok || commit.hash != j.tip || commit.trailer(relaxedTrailer) != "" || !j.standsAt(commit.Tree) {
		return nil, nil
	}
	if here, err := j.repo.MovedHere(ctx, j.task.Branch); !here {
		return nil, err
	}
	change, err := j.repo.ChangeBetween(ctx, j.start.Tree, commit.Tree)
	if err != nil {
		return nil, err
	}
	result := j.pass(&attempt{change: change}, session.Evidence(commit.trailer(evidenceTrailer)), commit.account())
	if result.status == session.Passed {
		result.detail = "an earlier run verified " + j.task.Branch + " for this task and base, so nothing ran (--fresh starts over)"
	}
	return result, nil
}

// carriedOver starts the account of a change that was reapplied.
const carriedOver = "Carried over from "

// reapply tries the earlier run's change on this start, and puts it to the guard and the checks.
func (j *job) reapply(ctx context.Context) (*outcome, error) {
	commit, ok := j.earlier()
	if !ok {
		return nil, nil
	}
	change, obstacle := j.rebase(ctx, commit)
	if obstacle != nil {
		j.journal.Notef("the earlier change, %.12s, cannot be reapplied: %v", commit.hash, obstacle)
		return nil, nil
	}
	if change.Empty() {
		return nil, nil
	}
	j.journal.Notef("trying the earlier change, %.12s, before any model", commit.hash)
	// It is judged as a model's work, and if it fails it is forgotten.
	for _, path := range change.Paths() {
		j.edited[path] = j.start.Tree
	}
	defer func() { clear(j.edited); j.best = nil }()
	account := commit.account()
	if strings.HasPrefix(account, carriedOver) { // and not for the first time
		_, account, _ = strings.Cut(account, "\n\n")
	}
	account = sections(fmt.Sprintf("%s%.12s, and verified again.", carriedOver, commit.hash), account)
	a, err := j.assess(ctx, session.AfterEdit, change, func(t *trial, a *attempt) error {
		evidence, err := j.evidenceFor(ctx, a)
		switch {
		case err != nil || a.refusals != nil:
		case evidence == session.Review && commit.trailer(evidenceTrailer) != string(session.Review):
			return j.review(ctx, t, a, account) // the pass now rests on a verdict, which it did not before
		default:
			a.passed = j.pass(a, evidence, account)
		}
		return err
	})
	if err == nil && a.passed == nil {
		j.journal.Notef("the earlier change no longer passes: %s", a.gist())
	}
	return a.passed, err
}

// rebase returns a commit's change as one of this start.
func (j *job) rebase(ctx context.Context, commit signed) (*gitrepo.Change, error) {
	base, err := j.repo.TreeOf(commit.Parents[0]) // a shallow clone may lack it
	if err != nil {
		return nil, err
	}
	tree, conflicts, err := j.repo.Merge(ctx, base, j.start.Tree, commit.Tree)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, errors.New(conflictIn(conflicts))
	}
	return j.repo.ChangeBetween(ctx, j.start.Tree, tree)
}

func conflictIn(paths []string) string {
	return "it conflicts in " + plain.Clip(strings.Join(paths, ", "), 300)
}

// mostRepairs is how many commits in a row may only make the checks pass, on a branch of the user's.
const mostRepairs = 3

// checkNoLoop stops a run that repairs powermode's own work. Where a red build starts a run, and a run's
// commit starts a build, nothing else would.
func (j *job) checkNoLoop(ctx context.Context) error {
	if j.task.Goal != "" || j.options.Apply || j.start.Dirty { // then a person is at work
		return nil
	}
	const advice = "a person should look at it, or give the task a goal"
	head, err := j.readSigned(j.repo.Head)
	if err != nil {
		return err
	}
	if head.repairs() >= mostRepairs {
		return session.Stopf(session.Blocked, "the last %d commits are powermode's repairs, and the checks fail again; %s", head.repairs(), advice)
	}
	if len(head.Parents) == 2 { // a forge tests a pull request as a merge into its base
		head, _ = j.readSigned(head.Parents[1]) // what a shallow clone lacks is not intact
	}
	if !head.intact() {
		return nil
	}
	branches, err := j.repo.BranchesWith(ctx, head.hash)
	if err != nil || slices.ContainsFunc(branches, func(name string) bool { return !strings.HasPrefix(name, branchPrefix) }) {
		return err
	}
	return session.Stopf(session.Blocked, "the checks fail on %.12s, an unmerged commit of powermode's own; %s", head.hash, advice)
}
