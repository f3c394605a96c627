package config

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"powermode/internal/session"
)

// RoleName is the name of a built-in role, in lower case.
type RoleName string

// RoleNames lists the built-in roles, and the summarizer, which can be given a model too.
var RoleNames = []string{"explorer", "editor", "verifier", "debugger", "reviewer", "tester", "documenter", "architect", "summarizer"}

func (r *RoleName) parse(node *yaml.Node) error {
	name := strings.ToLower(node.Value)
	if !slices.Contains(RoleNames, name) {
		return fmt.Errorf("names no role; %s", Suggest(name, RoleNames))
	}
	*r = RoleName(name)
	return nil
}

// Agent is a custom agent: a role with instructions, a model and permissions of its own.
type Agent struct {
	Role         RoleName    `yaml:"role"`
	Instructions string      `yaml:"instructions"`
	Model        string      `yaml:"model"`
	Permissions  Permissions `yaml:"permissions" oneOf:"allow ask deny"`
}

// AgentSettings is a task's keys about who works on it.
type AgentSettings struct {
	Agent string `yaml:"agent"`
	// Base is the ref that a Reviewer's diff starts from.
	Base string `yaml:"base"`
	// FailOn is the mildest finding that fails the task. By default none does.
	FailOn session.Severity `yaml:"failOn" oneOf:"low medium high critical"`
}

// AgentPermission is Permission for a custom agent, or for none if the name is empty. An agent can
// tighten the config's level in any way, and loosen one that is set only by naming the very tool.
func (c *Config) AgentPermission(agent, tool string) Permission {
	shared, permissions := c.Permission(tool), c.Agents[agent].Permissions
	own := (&Config{Permissions: permissions}).Permission(tool)
	if !own.set() {
		return shared
	}
	own.Setting = "agents." + agent + "." + own.Setting
	if _, named := permissions[ToolName(tool)]; named || !shared.set() {
		return own
	}
	return own.Within(shared)
}

// set reports whether a setting decided, and not a default.
func (p Permission) set() bool { return p.Setting != "" && !strings.HasPrefix(p.Setting, "default") }

// Within returns the stricter of two permissions.
func (p Permission) Within(limit Permission) Permission {
	if limit.Level.strictness() > p.Level.strictness() {
		return limit
	}
	return p
}
