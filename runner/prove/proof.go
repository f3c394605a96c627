package prove

import (
	"context"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/runner/provenance"
	"powermode/runner/workspace"
)

// Proof says that a change met all that its task demands. Only this package can make one, and only from one
// can a change be delivered.
type Proof struct {
	task     config.Task
	change   *gitrepo.Change
	evidence session.Evidence
	relaxed  []session.Relaxation
	// caveats say what the proof does not show, beside the changed source that no check opened.
	caveats, unexercised []string
	// unchecked says why the checks do not vouch for all of the change, if they do not.
	unchecked string
	// parts are those of a merger.
	parts []Part
}

// Task is the task, with the very checks that passed.
func (p *Proof) Task() config.Task { return p.task }

// Change is what was proved.
func (p *Proof) Change() *gitrepo.Change { return p.change }

// Ending says how much the proof shows. No other code names these statuses for a change.
func (p *Proof) Ending() session.TaskEnded {
	ended := session.TaskEnded{Relaxed: p.relaxed, Caveats: p.caveats, Unexercised: p.unexercised}
	switch {
	case p.change.Empty():
		ended.Status = session.Unchanged
	case p.task.Unchecked():
		ended.Status, ended.Detail = session.Unverified, "no checks ran (verify: "+config.NoChecks+")"
	case p.unchecked != "":
		ended.Status, ended.Detail = session.Unverified, p.unchecked
	default:
		ended.Status, ended.Evidence = session.Passed, p.evidence
	}
	return ended
}

// OfBranch returns the proof that the tip of a task's branch carries, if a run in this very repository made it
// for the same task and start. Otherwise it returns nil: a commit from elsewhere has only its own word, and one
// that needed an exception, or has files that no check opened, does not say which, though every report has to.
func OfBranch(ctx context.Context, c *workspace.Checkout, task config.Task, branch string, tip provenance.Commit) (*Proof, error) {
	if !tip.MadeFor(task, c.Repo.Prefix) || !tip.Follows(c.Repo, c.Start) || tip.Value(provenance.Proof) != provenance.Rules {
		return nil, nil
	}
	if tip.Value(provenance.Relaxed)+tip.Value(provenance.Unexercised) != "" {
		return nil, nil
	}
	if here, err := c.Repo.MovedHere(ctx, branch); err != nil || !here {
		return nil, err
	}
	change, err := c.Repo.ChangeBetween(ctx, c.Start.Tree, tip.Tree)
	if err != nil {
		return nil, err
	}
	evidence := session.Evidence(tip.Value(provenance.Evidence))
	return &Proof{task: task, change: change, evidence: evidence, caveats: tip.Values(provenance.Caveat)}, nil
}
