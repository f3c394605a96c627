package roles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/roles/tools"
)

// rights is what one session may call.
type rights struct {
	role   Role
	config *config.Config
	// parent is set for a sub-agent, whose rights it bounds.
	parent *rights
	// withheld names the MCP tools that the session lacks because they may write.
	withheld []string
}

// admit enforces the whitelist and the permissions, whatever was offered.
func (r rights) admit(name string) (tools.Tool, error) {
	tool, listed := r.role.tool(name)
	if !listed {
		return tool, r.lack(name)
	}
	permission := r.permission(tool)
	if permission.Level == config.Allow {
		return tool, tool.Unavailable
	}
	rule := fmt.Sprintf("%s is %q by %s", name, permission.Level, cmp.Or(permission.Setting, "default"))
	if permission.Level == config.Ask {
		rule += ", and nobody is here to ask"
	}
	owner, _, isAgents := strings.Cut(permission.Setting, ".permissions.")
	if isAgents {
		return tool, &tools.Denied{Rule: fmt.Sprintf(`%s; %s.permissions.%s: "allow" would let it run`, rule, owner, name)}
	}
	return tool, &tools.Denied{Rule: fmt.Sprintf(`%s; permissions.%s: "allow" would let it run`, rule, name)}
}

// lack explains a call of a tool that the session does not have.
func (r rights) lack(name string) error {
	var offered []string
	for _, spec := range r.offered() {
		offered = append(offered, spec.Name)
	}
	switch {
	case slices.Contains(r.withheld, name):
		return &tools.Denied{Rule: fmt.Sprintf("this %s gets only the MCP tools that are marked read-only, and %s is not", r.role.Name, name)}
	case slices.ContainsFunc(all, func(role Role) bool { return role.has(name) }):
		return &tools.Denied{Rule: fmt.Sprintf("the %s role has no %s; its tools are %s", r.role.Name, name, strings.Join(offered, ", "))}
	}
	return fmt.Errorf("there is no tool %q; %s", name, config.Suggest(name, offered))
}

// offered describes the tools that are neither denied nor unavailable.
func (r rights) offered() (specs []model.Tool) {
	for _, tool := range r.role.tools {
		if tool.Unavailable == nil && r.permission(tool).Level != config.Deny {
			specs = append(specs, tool.Spec())
		}
	}
	return specs
}

func (r rights) permission(tool tools.Tool) config.Permission {
	if tool.Effect == tools.EndsTurn {
		return config.Permission{Level: config.Allow} // a role can always finish
	}
	own := r.config.AgentPermission(r.role.agent, tool.Name)
	if r.parent != nil {
		return own.Within(r.parent.permission(tool))
	}
	return own
}

// covers reports whether the session has every power of a role, and so may start it as a sub-agent.
func (r rights) covers(role Role) bool {
	return (r.role.Writes() || !role.Writes()) && (r.role.HasShell() || !role.HasShell())
}

// depth counts the sessions above this one.
func (r rights) depth() int {
	if r.parent == nil {
		return 0
	}
	return 1 + r.parent.depth()
}

// Forbids returns the rule, if there is one, that keeps the session from calling a tool.
func (s *Session) Forbids(tool string) error {
	_, err := s.admit(tool)
	return err
}
