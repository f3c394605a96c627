package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Level is what a permission says of a tool.
type Level string

// The levels. Nobody is there to ask, so Ask refuses the call; Deny also hides the tool.
const (
	Allow Level = "allow"
	Ask   Level = "ask"
	Deny  Level = "deny"
)

func (l Level) strictness() int { return slices.Index([]Level{Allow, Ask, Deny}, l) }

// ToolName is one of our tools, an MCP tool or a pattern for several, or * for all that are not named.
type ToolName string

const mcpPrefix = "mcp__"

var toolNames = []string{"*", "read", "list", "glob", "grep", "lint", "edit", "write", "delete", "move", "bash", "terminal", "spawn"}

func (t *ToolName) parse(node *yaml.Node) error {
	name := node.Value
	if _, err := path.Match(name, ""); strings.HasPrefix(name, mcpPrefix) && err != nil {
		return errors.New("is not a valid pattern; write it as mcp__server__*")
	}
	if ours := ideTools[name]; ours != "" {
		return fmt.Errorf("is the IDE's name for a tool; here it is %q", ours)
	}
	if !slices.Contains(toolNames, name) && !strings.HasPrefix(name, mcpPrefix) {
		return fmt.Errorf("names no tool; %s", Suggest(name, toolNames))
	}
	*t = ToolName(name)
	return nil
}

// Permissions maps tools to levels.
type Permissions map[ToolName]Level

// Permission is the level of one tool, and why.
type Permission struct {
	Level Level
	// Setting is the key that decided, or empty for the default.
	Setting string
}

// restrictedBy lists, for a tool, those whose restriction it would otherwise get around.
var restrictedBy = map[string][]string{
	"grep":   {"read"},
	"delete": {"edit", "write"},
	"move":   {"edit", "write", "delete"},
}

// Permission returns the level of a tool. The setting that names it most closely decides.
func (c *Config) Permission(tool string) Permission {
	if strings.HasPrefix(tool, mcpPrefix) {
		return c.mcpPermission(tool)
	}
	if own, named := c.named(tool); named {
		return own
	}
	if tool == "terminal" {
		return c.Permission("bash")
	}
	permission := c.general(tool)
	for _, other := range restrictedBy[tool] {
		if theirs, named := c.named(other); named && theirs.Level.strictness() > permission.Level.strictness() {
			permission = theirs
		}
	}
	return permission
}

// named looks for a setting about this very tool. Of several of the IDE's tools that are one of ours, the
// strictest counts.
func (c *Config) named(tool string) (found Permission, ok bool) {
	if level, ok := c.Permissions[ToolName(tool)]; ok {
		return Permission{level, "permissions." + tool}, true
	}
	for _, id := range slices.Sorted(maps.Keys(c.ApprovalTiers)) {
		if level := c.ApprovalTiers.level(id); (id == tool || ideTools[id] == tool) && level.strictness() > found.Level.strictness() {
			found = Permission{level, "approvalTiers." + id}
		}
	}
	return found, found.Level != ""
}

// general is the permission of a tool that no setting names. An approval answers an Ask, and never lifts a Deny.
func (c *Config) general(tool string) Permission {
	permission := Permission{Level: Allow}
	if level, ok := c.Permissions["*"]; ok {
		permission = Permission{level, "permissions.*"}
	} else if _, ok := c.ApprovalTiers["*"]; ok {
		permission = Permission{c.ApprovalTiers.level("*"), "approvalTiers.*"}
	}
	edits := c.AutoApproval.FileEdits
	switch {
	case edits == nil || permission.Level == Deny || !slices.Contains([]string{"edit", "write", "delete", "move"}, tool):
		return permission
	case *edits:
		return Permission{Allow, "autoApproval.fileEdits"}
	}
	return Permission{Ask, "autoApproval.fileEdits"}
}

// mcpPermission goes by the longest name or pattern in `permissions`, where a server's name stands for all
// its tools. What a server does is beyond the sandbox, so a bare * can deny its tools but not allow them.
func (c *Config) mcpPermission(tool string) Permission {
	if level, ok := c.Permissions[ToolName(tool)]; ok {
		return Permission{level, "permissions." + tool}
	}
	patterns := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Permissions)), func(pattern ToolName) bool {
		matched, _ := path.Match(string(pattern), tool)
		return pattern == "*" && c.Permissions[pattern] != Deny || !matched && !strings.HasPrefix(tool, string(pattern)+"__")
	})
	if len(patterns) == 0 {
		return Permission{Ask, "default, as every MCP tool is"}
	}
	closest := slices.MaxFunc(patterns, func(a, b ToolName) int {
		return cmp.Or(len(a)-len(b), c.Permissions[a].strictness()-c.Permissions[b].strictness())
	})
	return Permission{c.Permissions[closest], "permissions." + string(closest)}
}
