// Package attempt is one team's try at a task: it explores, edits and reviews until a change is proved or the
// work stalls, or it gives an answer.
package attempt

import (
	"cmp"
	"context"
	"time"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/model"
	"powermode/roles"
	"powermode/roles/mcp"
	"powermode/roles/tools"
	"powermode/runner/control"
	"powermode/runner/prove"
	"powermode/runner/workspace"
	"powermode/sandbox"
	"powermode/sandbox/policy"
)

// Agents says who works on a task.
type Agents struct {
	Config *config.Config
	// Lead is the role that makes the change, or gives the answer.
	Lead roles.Role
	// Model is the operator's choice, and Client reaches it and any other.
	Model  string
	Client model.Client
	// Servers lend their tools, and Control can cancel sub-agents.
	Servers []mcp.Server
	Control *control.Server
}

// RunCommands reports whether an agent can run a program in the draft. No sub-agent has more than the lead.
func (a Agents) RunCommands() bool { return a.Lead.HasShell() || len(a.Servers) > 0 }

// Options is what an attempt is made of.
type Options struct {
	Agents
	Workspace *workspace.Workspace
	// Draft is the view in which the team works.
	Draft  *workspace.View
	Memory roles.Memory
	// Before is the place that comes before the attempt's first session.
	Before roles.Place
	// LintBase turns the start into the state that the lint tool compares with.
	LintBase []gitrepo.File
	// BeforeChange, if set, is the state before a change under review, and the only source of instructions.
	BeforeChange *workspace.View
}

// Attempt is a team at work on a draft. Its steps are taken one at a time.
type Attempt struct {
	*workspace.Workspace
	draft *workspace.View
	// beforeChange is nil unless a change is under review.
	beforeChange *workspace.View
	config       *config.Config
	team         *roles.Team
	// place is that of the latest session.
	place roles.Place
	// best is the change to keep if none passes.
	best *prove.Result
	// objection is the latest of a Verifier's.
	objection string

	disconnect, unregister func()
}

// New does what only a task that comes to need a model pays for.
func New(ctx context.Context, o Options) (*Attempt, error) {
	a := &Attempt{Workspace: o.Workspace, draft: o.Draft, beforeChange: o.BeforeChange, config: o.Config, place: o.Before}
	project, err := a.describeProject(ctx)
	if err != nil {
		return nil, err
	}
	extensions, disconnect := a.connectServers(ctx, o.Servers)
	a.team = &roles.Team{
		Client: o.Client, Journal: a.Journal, Config: o.Config, Secrets: a.Secrets, Model: o.Model, Memory: o.Memory,
		Lead: o.Lead, Project: project, Lint: a.lintTool(o.LintBase), Extensions: extensions,
	}
	a.disconnect, a.unregister = disconnect, o.Control.Register(a.Task.ID, a.team)
	return a, nil
}

// Close must be called when the last session has ended.
func (a *Attempt) Close() {
	a.unregister()
	a.disconnect()
}

// Models lists the models that have answered.
func (a *Attempt) Models() []string { return a.team.ModelsUsed() }

// start opens the attempt's next session.
func (a *Attempt) start(role roles.Role, view *workspace.View, title string) *roles.Session {
	a.place.Number++
	return a.team.Start(a.place, role, a.toolsOn(view), title)
}

// toolsOn returns a view as a session's tools act on it.
func (a *Attempt) toolsOn(view *workspace.View) *tools.Workspace {
	var beforeChange *tools.Workspace
	if a.beforeChange != nil && view != a.beforeChange {
		beforeChange = a.toolsOn(a.beforeChange)
	}
	return &tools.Workspace{
		BeforeChange: beforeChange,

		View:     view.Sandbox,
		Index:    view,
		Dir:      view.Dir(),
		Logs:     a.Logs,
		Hidden:   a.config.Context.Ignore,
		Private:  a.Private,
		Writable: a.Writable,
		Timeout:  a.commandTime(),
		Policy: policy.Policy{
			Checks:   a.Task.Verify,
			Approved: a.config.AutoApproval.TerminalCommands,
			Blocked:  a.config.BlockedCommands,
			Unlisted: a.Kind() == sandbox.Namespace,
		},
	}
}

// commandTime limits one command that a model asks for.
func (a *Attempt) commandTime() time.Duration {
	return cmp.Or(time.Duration(a.Task.Timeout), 10*time.Minute)
}
