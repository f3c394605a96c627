package config

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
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
}
