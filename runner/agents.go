package runner

import (
	"cmp"
	"fmt"
	"time"

	"powermode/internal/model"
	"powermode/roles"
	"powermode/roles/tools"
	"powermode/sandbox"
	"powermode/sandbox/policy"
)

func (p *Plan) checkAgent(task plannedTask) error {
	if role, ok := roles.Named(task.Agent); task.Agent != "build" && (!ok || !role.Writes()) {
		return fmt.Errorf("unknown agent %q", task.Agent)
	}
	return nil
}

// seat is the role that makes the change.
func (j *job) seat() roles.Role {
	if role, ok := roles.Named(j.task.Agent); ok {
		return role
	}
	return roles.Editor
}

func (j *job) newTeam(client model.Client) *roles.Team {
	return &roles.Team{Client: client, Journal: j.journal, Config: j.config, Secrets: j.secrets, Model: j.options.Model}
}

// forTools returns the view as a session's tools act on it.
func (s *site) forTools() *tools.Workspace {
	const commandTime = 10 * time.Minute
	j := s.job
	return &tools.Workspace{
		View:     s.view,
		Index:    s,
		Dir:      s.Dir(),
		Logs:     j.logs,
		Hidden:   j.config.Context.Ignore,
		Writable: j.guard.Writable,
		Timeout:  cmp.Or(time.Duration(j.task.Timeout), commandTime),
		Policy: policy.Policy{
			Checks:   j.task.Verify,
			Approved: j.config.AutoApproval.TerminalCommands,
			Blocked:  j.config.BlockedCommands,
			Unlisted: j.workspace.Kind() == sandbox.Namespace,
		},
	}
}
