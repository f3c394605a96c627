package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/model"
	"powermode/roles"
	"powermode/roles/mcp"
	"powermode/roles/tools"
	"powermode/sandbox"
	"powermode/sandbox/policy"
)

// crew is what the agents of all a run's tasks share.
type crew struct {
	switchboard
	servers []mcp.Server
}

func newCrew(options Options, c *config.Config) (*crew, error) {
	if err := roles.CheckAgents(c); err != nil || options.MCPConfig == "" {
		return new(crew), err
	}
	servers, err := mcp.Load(options.MCPConfig, options.Environ)
	return &crew{servers: servers}, err
}

// seatOf returns the role that a task names. Until checkAgent has passed, that may be none.
func (p *Plan) seatOf(task config.Task) roles.Role {
	role, _ := roles.Agent(cmp.Or(task.Agent, "build"), p.config)
	return role
}

// seat is the role that makes the change, or gives the answer.
func (j *job) seat() roles.Role { return j.team.Seat }

// answers reports whether a task ends in an answer, and so has no branch.
func (p *Plan) answers(task config.Task) bool { return !p.seatOf(task).Writes() }

const reviewUncommitted = "Review the uncommitted changes."

// forAgent fills in the defaults that depend on a task's agent. One that only answers runs the checks only
// to learn whether, and how, they fail.
func (p *Plan) forAgent(task config.Task) config.Task {
	if !p.answers(task) {
		return task
	}
	if task.Goal == "" && task.Base != "" {
		task.Goal = "Review the changes since " + task.Base + "."
	} else if task.Goal == "" && p.seatOf(task).Name == roles.Reviewer.Name {
		task.Goal = reviewUncommitted
	}
	if task.Goal != "" && task.When != config.Failing {
		task.Verify = []string{config.NoChecks}
	}
	return task
}

func (p *Plan) checkAgent(task plannedTask) error {
	role, err := roles.Agent(task.Agent, p.config)
	switch reviews := role.Name == roles.Reviewer.Name; {
	case err != nil:
		return err
	case !role.Writes() && p.options.Fixup:
		return fmt.Errorf("fixup repairs files, which the agent %s cannot do", task.Agent)
	case !reviews && (task.Base != "" || task.FailOn != ""):
		return fmt.Errorf("`base` and `failOn` are for a reviewer, and the agent is %s; set `agent: reviewer`", task.Agent)
	case reviews && task.Goal == reviewUncommitted && !p.start.Dirty:
		return errors.New("a reviewer needs something to review; set `base` to a ref such as origin/main, or give a goal")
	case role.Name == roles.Tester.Name && task.Unchecked():
		return errors.New("a tester's tests must be seen to run; set `verify` to the command that runs them")
	case task.Base != "":
		_, err = p.repo.PartedFrom(context.Background(), task.Base)
	}
	return err
}

func (j *job) newTeam(client model.Client) *roles.Team {
	return &roles.Team{Client: client, Journal: j.journal, Config: j.config, Secrets: j.secrets, Model: j.options.Model, Seat: j.seatOf(j.task.Task)}
}

// equipTeam does what only a task that comes to need a model pays for. The caller must call dismiss when
// the last session has ended.
func (j *job) equipTeam(ctx context.Context, before []gitrepo.File) (dismiss func(), err error) {
	if j.team.Project, err = j.describeProject(ctx); err != nil {
		return nil, err
	}
	j.team.Lint = j.lintTool(before)
	disconnectServers, disconnectTeam := j.connectServers(ctx, j.crew.servers), j.crew.connect(j.task.ID, j.team)
	return func() {
		disconnectTeam()
		disconnectServers()
	}, nil
}

// forTools returns the view as a session's tools act on it.
func (s *site) forTools() *tools.Workspace {
	j := s.job
	return &tools.Workspace{
		View:     s.view,
		Index:    s,
		Dir:      s.Dir(),
		Logs:     j.logs,
		Hidden:   j.config.Context.Ignore,
		Writable: j.writable,
		Timeout:  j.commandTime(),
		Policy: policy.Policy{
			Checks:   j.task.Verify,
			Approved: j.config.AutoApproval.TerminalCommands,
			Blocked:  j.config.BlockedCommands,
			Unlisted: j.workspace.Kind() == sandbox.Namespace,
		},
	}
}

// commandTime limits one command that a model asks for.
func (j *job) commandTime() time.Duration {
	return cmp.Or(time.Duration(j.task.Timeout), 10*time.Minute)
}
