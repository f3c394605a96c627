package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles/tools"
)

const (
	// mostGenerations bounds a chain of sub-agents.
	mostGenerations  = 3
	childAnswerLimit = 16 << 10
)

type spawnArgs struct {
	Role  string   `json:"role"`
	Goal  string   `json:"goal" description:"All that it is told"`
	Paths []string `json:"paths,omitempty" description:"Files or folders it may change; must not overlap a sibling's"`
}

// spawner returns the session's spawn tool. Its effect is Reads because the calls of one step must run side
// by side, and sub-agents that write are kept apart by their scopes.
func (s *Session) spawner(turn *slot) tools.Tool {
	description := "Start a sub-agent and get its answer. Calls in one step run in parallel. Only for large jobs that split. Roles: "
	return tools.Define("spawn", tools.Reads, description+strings.Join(s.spawnable(), ", ")+".",
		func(ctx context.Context, _ *tools.Workspace, args spawnArgs) (tools.Result, error) {
			result := tools.Result{Title: args.Role + ": " + plain.Line(args.Goal, 100)}
			role, scope, err := s.appoint(args)
			if err == nil && role.Writes() {
				err = s.claim(scope, callPlace(ctx))
			}
			if err != nil {
				return result, err
			}
			defer turn.lend(ctx)()
			id := s.id + "." + callPlace(ctx)
			result.Metadata = map[string]string{"session": id}
			result.Output, err = s.delegate(ctx, id, role, s.workspace.Within(scope), args)
			return result, err
		})
}

func (s *Session) spawnable() (names []string) {
	for _, role := range all {
		if s.covers(role) {
			names = append(names, role.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.config.Agents)) {
		if role, err := Agent(name, s.config); err == nil && s.covers(role) {
			names = append(names, name)
		}
	}
	return names
}

// appoint returns the role and scope that a call asks for, if the session may grant them.
func (s *Session) appoint(args spawnArgs) (Role, tools.Scope, error) {
	role, err := Agent(args.Role, s.config)
	switch {
	case err != nil:
		return role, nil, fmt.Errorf("there is no role %q; use one of: %s", args.Role, strings.Join(s.spawnable(), ", "))
	case !s.covers(role):
		return role, nil, &tools.Denied{Rule: fmt.Sprintf("a sub-agent has no more rights than its parent, so the %s can spawn only: %s", s.role.Name, strings.Join(s.spawnable(), ", "))}
	case s.depth() == mostGenerations:
		return role, nil, fmt.Errorf("sub-agents nest only %d deep; do this yourself", mostGenerations)
	case strings.TrimSpace(args.Goal) == "":
		return role, nil, errors.New("the goal is empty")
	}
	scope, err := s.workspace.ScopeOf(args.Paths)
	return role, scope, err
}

// claim refuses a scope that overlaps that of an earlier call which runs beside the one at place. Only
// those can be live, since a parent waits and its descendants stay inside its scope. Judging by the message,
// and not by who started first, gives the same result in every run.
func (s *Session) claim(scope tools.Scope, place string) error {
	var live []tools.Scope
	for i, call := range s.messages[len(s.messages)-1].Calls() {
		if place == fmt.Sprintf("%d.%d", s.steps, i+1) {
			break
		}
		if tool, _ := s.role.tool(call.Tool); tool.Effect != tools.Reads {
			live = nil
		} else if args, err := tools.Arguments[spawnArgs](call.Input); tool.Name == "spawn" && err == nil {
			if role, other, err := s.appoint(args); err == nil && role.Writes() && !slices.ContainsFunc(live, other.Overlaps) {
				live = append(live, other)
			}
		}
	}
	if i := slices.IndexFunc(live, scope.Overlaps); i >= 0 {
		return fmt.Errorf("not started: its paths %q overlap %q, which another sub-agent is changing; give each its own `paths`, or start it in a later step", scope, live[i])
	}
	return nil
}

// delegate waits for a place, runs a sub-agent, and returns its answer.
func (s *Session) delegate(parent context.Context, id string, role Role, workspace *tools.Workspace, args spawnArgs) (string, error) {
	ctx, turn, leave := s.team.enrol(parent, s, id)
	defer leave()
	if err := turn.acquire(ctx); err != nil {
		return "", cmp.Or(context.Cause(parent), fmt.Errorf("the sub-agent did not start: %w", err))
	}
	limit := time.Duration(s.config.SubAgents.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it used all of its %s (subAgents.timeout)", limit))
	defer cancel()
	text := "## Goal\n" + args.Goal
	if role.Writes() && len(args.Paths) > 0 {
		text += fmt.Sprintf("\n\nYou may change only %q. Others are changing other files meanwhile.", args.Paths)
	}
	child := s.team.start(id, role.Alone(), workspace, plain.Line(args.Goal, 100), turn)
	reply, err := child.Turn(ctx, text)
	stop, stopped := errors.AsType[*session.Stop](err)
	switch {
	case parent.Err() != nil:
		return "", context.Cause(parent)
	case stopped && stop.Reason == session.GaveUp:
		return "", child.unfinished("it gave up: " + err.Error())
	case stopped && stop.Reason != session.MaxSteps:
		return "", err // such as a spent budget, which is the whole task's
	case err != nil:
		return "", child.unfinished(err.Error())
	case reply.Looping:
		return "", child.unfinished("it went in circles")
	}
	return child.answer(reply)
}

// unfinished is what a parent is told of a sub-agent that stopped early.
func (s *Session) unfinished(why string) error {
	if s.role.Writes() {
		why += ". The edits that it made remain"
	}
	return fmt.Errorf("the sub-agent %s did not finish: %s", s.id, why)
}

// answer is what a parent is told of a sub-agent that finished.
func (s *Session) answer(reply Reply) (string, error) {
	lines := []string{reply.Text}
	review, err := s.Review()
	if review != nil {
		lines = []string{review.Summary}
		for _, finding := range review.Findings {
			lines = append(lines, fmt.Sprintf("- %s (%s): %s", finding.Place(), finding.Severity, finding.Message))
		}
	}
	for _, rule := range slices.Compact(reply.Denials) {
		lines = append(lines, "[a call of its was refused: "+rule+"]")
	}
	return plain.Clip(strings.Join(lines, "\n"), childAnswerLimit), err
}
