package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/attempt"
	"powermode/runner/deliver"
	"powermode/runner/guard"
	"powermode/runner/prove"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
)

// keepBranch returns the earlier outcome if the task's branch was proved on this very start.
func (b Build) keepBranch(ctx context.Context, s *steps, tip provenance.Commit) (outcome, error) {
	if b.Fresh {
		return outcome{}, nil
	}
	proof, err := prove.OfBranch(ctx, s.Checkout, s.Task.Task, b.To.Branch, tip)
	account := deliver.Account{Text: tip.Account()}
	if !s.Unchecked() {
		account.Detail = "an earlier run verified " + b.To.Branch + " for this task and base, so nothing ran (--fresh starts over)"
	}
	return outcome{proof: proof, to: b.To, Account: account}, err
}

// carriedOver starts the account of a change that an earlier run made.
const carriedOver = "Carried over from "

// carryOver proves on this start the change that an earlier run of the task left, here or else on origin. It is
// judged as a model's work, and if it fails it is forgotten.
func (b Build) carryOver(ctx context.Context, s *steps, prover *prove.Prover, earlier provenance.Commit) (outcome, error) {
	repo := s.Checkout.Repo
	if fetched := repo.Fetched(b.To.Branch); !fetched.IsZero() && !earlier.MadeFor(s.Task.Task, repo.Prefix) {
		earlier, _ = provenance.Read(repo, fetched) // one that cannot be read was made for nothing
	}
	if b.Fresh || !earlier.MadeFor(s.Task.Task, repo.Prefix) {
		return outcome{}, nil
	}
	change, obstacle := rebase(ctx, s.Checkout, earlier)
	if obstacle != nil {
		s.Journal.Notef("the earlier change, %.12s, cannot be reapplied: %v", earlier.Hash, obstacle)
	}
	if obstacle != nil || change.Empty() {
		return outcome{}, nil
	}
	s.Journal.Notef("trying the earlier change, %.12s, before any model", earlier.Hash)
	text := earlier.Account()
	if strings.HasPrefix(text, carriedOver) { // and not for the first time
		_, text, _ = strings.Cut(text, "\n\n")
	}
	account := deliver.Account{
		Text:    plain.Paragraphs(fmt.Sprintf("%s%.12s, and judged again.", carriedOver, earlier.Hash), text),
		Authors: earlier.Values(provenance.Author),
	}
	reviewed := earlier.Value(provenance.Evidence) == string(session.Review)
	result, err := prover.Prove(ctx, prove.Candidate{
		Change: change, Edited: guard.Everything(change), Stage: session.AfterEdit, Failed: s.History.Failed(change.Tree),
		Reviewer: func(ctx context.Context, green prove.Green) (prove.Review, error) {
			if green.Evidence != session.Review || reviewed {
				return prove.Review{}, nil
			}
			// The change now rests on a verdict, and no earlier run had both that and the checks.
			options := s.attemptOn(green.View)
			options.Before.Attempt = "rerun"
			team, err := attempt.New(ctx, options)
			if err != nil {
				return prove.Review{}, err
			}
			defer team.Close()
			return team.Review(ctx, green)
		},
	})
	if err == nil && result.Proof == nil {
		s.Journal.Notef("the earlier change no longer passes: %s", result.Why())
	}
	return outcome{proof: result.Proof, to: b.To, Account: account}, err
}

// rebase returns a commit's change as one of the start.
func rebase(ctx context.Context, c *workspace.Checkout, commit provenance.Commit) (*gitrepo.Change, error) {
	base, err := c.Repo.TreeOf(commit.Parents[0]) // a shallow clone may lack it
	if err != nil {
		return nil, err
	}
	tree, conflicts, err := c.Repo.Merge(ctx, base, c.Start.Tree, commit.Tree)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, errors.New("it conflicts in " + plain.List(conflicts, 300))
	}
	return c.Repo.ChangeBetween(ctx, c.Start.Tree, tree)
}
