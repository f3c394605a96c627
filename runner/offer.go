package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/report"
	"powermode/runner/forge"
)

// offer is one task being published.
type offer struct {
	*Publisher
	id, dir string
	started session.TaskStarted
	ended   session.TaskEnded
	record  session.Published
}

func (o *offer) publish(ctx context.Context) error {
	commit, err := o.commit(ctx)
	if err != nil {
		return err
	}
	if o.pulls == nil {
		o.record.Note = o.noPulls
		return o.push(ctx, commit)
	}
	proposal, err := o.proposal()
	if err != nil {
		return err
	}
	pull, err := o.pulls.Find(ctx, o.ended.Branch)
	if err != nil {
		return err
	}
	if o.record.Note, err = o.objection(ctx, pull, commit); o.record.Note != "" || err != nil {
		return err
	}
	if err := o.push(ctx, commit); err != nil {
		return err
	}
	if pull.State == forge.Open {
		o.record.PullRequest = pull.URL
		return o.pulls.Update(ctx, pull, proposal)
	}
	if o.record.PullRequest, err = o.pulls.Create(ctx, o.ended.Branch, proposal, o.Draft); err == nil && o.open != nil {
		*o.open++
	}
	return err
}

// commit returns the task's commit, from its bundle if the run was on another machine.
func (o *offer) commit(ctx context.Context) (signed, error) {
	commit, base := signed{hash: plumbing.NewHash(o.ended.Commit)}, plumbing.NewHash(o.started.Base)
	var err error
	if commit.Commit, err = o.repo.ReadCommit(commit.hash); err != nil {
		if _, err := o.remote.Commit(ctx, base); err != nil {
			return commit, fmt.Errorf("the run began at %s, which is neither here nor on %s: %w", base, o.Remote, err)
		}
		if err := o.repo.Unbundle(ctx, filepath.Join(o.dir, bundleName)); err != nil {
			return commit, err
		}
		commit.Commit, err = o.repo.ReadCommit(commit.hash)
	}
	switch {
	case err != nil:
	case !commit.madeBy(o.id) || len(commit.Parents) != 1:
		err = fmt.Errorf("%s is not a commit of this task", commit.hash)
	case commit.Parents[0] != base && !o.IncludeDirty:
		err = errors.New("the branch holds changes that were uncommitted when the run began; pass --include-dirty to publish those too")
	}
	return commit, err
}

func (o *offer) proposal() (forge.Proposal, error) {
	base := cmp.Or(o.Base, o.started.Branch)
	if base == "" {
		return forge.Proposal{}, errors.New("the run began on no branch, so the pull request has no base; pass --base")
	}
	task, err := report.LoadTask(o.dir)
	if err != nil {
		return forge.Proposal{}, err
	}
	// An earlier attempt's error is no part of the proposal.
	task.Status, task.Reason, task.Detail, task.Evidence, task.Notes = o.ended.Status, "", o.ended.Detail, o.ended.Evidence, nil
	// A title cannot be set as code, so a zero-width space keeps it from mentioning anyone.
	title := strings.ReplaceAll(plain.Line(task.Title, 200), "@", "@\u200b")
	return forge.Proposal{Title: title, Body: task.Markdown(), Base: base}, nil
}

// objection says why a task gets no new pull request, if it does not.
func (o *offer) objection(ctx context.Context, pull forge.PullRequest, commit signed) (string, error) {
	switch pull.State {
	case forge.Open:
		return "", nil
	case forge.Declined:
		if !o.Reopen {
			return fmt.Sprintf("not published, because %s was closed without being merged (see --reopen)", pull.URL), nil
		}
	case forge.Merged:
		if merged, err := o.remote.Commit(ctx, plumbing.NewHash(pull.Head)); err == nil && merged.Tree == commit.Tree {
			return "not published, because it was merged in " + pull.URL, nil
		}
	case forge.Absent:
	}
	if o.MaxOpen == 0 {
		return "", nil
	}
	if o.open == nil {
		count, err := o.pulls.CountOpen(ctx)
		if err != nil {
			return "", err
		}
		o.open = &count
	}
	if *o.open >= o.MaxOpen {
		return fmt.Sprintf("not published, because %d pull requests are open (--max-open)", *o.open), nil
	}
	return "", nil
}

// push replaces the remote branch only if that ends in a commit of this task's own.
func (o *offer) push(ctx context.Context, commit signed) (err error) {
	if o.tips == nil {
		tips, err := o.remote.Tips(ctx)
		if err != nil {
			return err
		}
		o.tips = tips
	}
	tip := signed{hash: o.tips[o.ended.Branch]}
	if !tip.hash.IsZero() {
		switch tip.Commit, err = o.remote.Commit(ctx, tip.hash); {
		case err != nil:
			return err
		case tip.Tree == commit.Tree:
			o.record.Commit = tip.hash.String()
			return nil
		case !tip.madeBy(o.id):
			return fmt.Errorf("%s on %s ends in someone else's commit, %.12s; merge or delete that branch first", o.ended.Branch, o.Remote, tip.hash)
		}
	}
	if bytes.Contains(o.ended.Patch, []byte("\n+oid sha256:")) { // the change has a pointer to a large file
		if err := o.remote.PushLFS(ctx, commit.hash); err != nil {
			return err
		}
	}
	if err := o.remote.Push(ctx, o.ended.Branch, commit.hash, tip.hash); err != nil {
		return err
	}
	o.record.Commit, o.record.Pushed = commit.hash.String(), true
	return nil
}
