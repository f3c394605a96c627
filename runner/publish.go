package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"powermode/internal/gitrepo"
	"powermode/internal/secrets"
	"powermode/internal/session"
	"powermode/report"
	"powermode/runner/forge"
)

// startingBranch is what a pull request for the run's work should be against. GitHub Actions checks out a
// pull request, for one, with no branch.
func (p *Plan) startingBranch() string {
	switch branch := p.repo.CurrentBranch(); {
	case branch != "" || p.getenv("GITHUB_SHA") != p.repo.Head.String():
		return branch
	case p.getenv("GITHUB_HEAD_REF") == "" && p.getenv("GITHUB_REF_TYPE") == "branch":
		return p.getenv("GITHUB_REF_NAME")
	}
	return p.getenv("GITHUB_HEAD_REF")
}

// PublishOptions is what the operator asks of Publish.
type PublishOptions struct {
	// Out is the run's output folder, and Dir is the repository.
	Out, Dir string
	Remote   string
	// Repository is GitHub's owner/name, where the remote's URL does not say.
	Repository string
	// Base is the branch that pull requests are against. Empty is the one that the run started on.
	Base string
	// MaxOpen caps powermode's open pull requests. Zero is no cap.
	MaxOpen                               int
	IncludeDirty, Draft, PushOnly, Reopen bool
	Environ                               []string
	Observe                               session.Observer
}

// Publisher pushes the branches of a finished run, and keeps one pull request for each. It runs no model
// and none of the repository's code, so that the token which it holds is safe.
type Publisher struct {
	PublishOptions
	ids     []string
	secrets *secrets.Set
	repo    *gitrepo.Repo
	remote  gitrepo.Remote
	// pulls is nil if there can be no pull requests, and noPulls then says why.
	pulls   *forge.Repository
	noPulls string

	// These are fetched at first need.
	tips map[string]gitrepo.Hash
	open *int
}

// NewPublisher checks all input. If it fails, nothing was pushed.
func NewPublisher(ctx context.Context, options PublishOptions) (*Publisher, error) {
	runs, err := report.FindRuns(options.Out)
	if err != nil || len(runs) != 1 {
		return nil, fmt.Errorf("%s is not the output folder of one run; join shards with `report merge` first", options.Out)
	}
	p := &Publisher{PublishOptions: options, ids: runs[0].IDs, secrets: secrets.Find(options.Environ)}
	if p.Out, err = filepath.Abs(runs[0].Dir); err != nil {
		return nil, err
	}
	if p.repo, err = gitrepo.Open(ctx, options.Dir, options.Environ); err != nil {
		return nil, err
	}
	host := forge.HostFrom(os.Getenv)
	p.remote = p.repo.Remote(options.Remote, host.GitEnv(os.Getenv))
	if options.PushOnly {
		return p, nil
	}
	if p.pulls, err = host.Repository(options.Repository, p.remote.URL(ctx)); errors.Is(err, forge.ErrNoPullRequests) {
		p.noPulls, err = err.Error(), nil
	}
	return p, err
}

// Run publishes each task that made a branch, records how that went, and writes the reports again.
func (p *Publisher) Run(ctx context.Context) (*report.Report, error) {
	var errs []error
	for _, id := range p.ids {
		errs = append(errs, p.publishTask(ctx, id))
	}
	result, err := report.Load(p.Out, p.ids)
	if err != nil {
		return nil, errors.Join(append(errs, err)...)
	}
	return result, errors.Join(append(errs, result.Write(p.Out))...)
}

func (p *Publisher) publishTask(ctx context.Context, id string) error {
	dir := filepath.Join(p.Out, id)
	past, err := loadPast(dir)
	if err != nil || past.started == nil || past.ended == nil || past.ended.Commit == "" || past.started.Member {
		return err
	}
	journal, err := session.ReopenJournal(dir, id, p.secrets, p.Observe)
	if err != nil {
		return err
	}
	const patience = 10 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	o := offer{Publisher: p, id: id, dir: dir, started: *past.started, ended: *past.ended, record: session.Published{Remote: p.Remote}}
	if err := o.publish(ctx); err != nil {
		o.record.Error = cmp.Or(context.Cause(ctx), err).Error()
	}
	journal.Record("", o.record)
	return journal.Close()
}
