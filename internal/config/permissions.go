package config

import (
	"fmt"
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

// ToolName is one of our tools, an MCP tool, or * for all that are not named.
type ToolName string

var toolNames = []string{"*", "read", "list", "glob", "grep", "lint", "edit", "write", "delete", "move", "bash", "terminal", "spawn"}

func (t *ToolName) parse(node *yaml.Node) error {
	if !slices.Contains(toolNames, node.Value) && !strings.HasPrefix(node.Value, "mcp__") {
		return fmt.Errorf("names no tool; %s", Suggest(node.Value, toolNames))
	}
	*t = ToolName(node.Value)
	return nil
}

// Permissions maps tools to levels.
type Permissions map[ToolName]Level

// Tiers maps tools, by our names or the IDE's, to the IDE's approval tiers.
type Tiers map[string]string

// ideTools maps the IDE's tool ids to ours.
var ideTools = map[string]ToolName{
	"read_file": "read", "ls_dir": "list", "search_pathnames_only": "glob", "search_for_files": "grep",
	"edit_file": "edit", "rewrite_file": "write", "delete_file_or_folder": "delete", "run_command": "bash",
}

// Permission is the level of one tool, and why.
type Permission struct {
	Level Level
	// Setting is the key that decided, or empty for the default.
	Setting string
}

// Permission returns the level of a tool. The setting that names it most closely decides.
func (c *Config) Permission(tool string) Permission {
	name := ToolName(tool)
	if level, ok := c.Permissions[name]; ok {
		return Permission{level, "permissions." + tool}
	}
	for id, tier := range c.ApprovalTiers {
		if (id == tool || ideTools[id] == name) && tier == "confirm" {
			return Permission{Ask, "approvalTiers." + id}
		}
	}
	writes := slices.Contains([]ToolName{"edit", "write", "delete", "move"}, name)
	if edits := c.AutoApproval.FileEdits; writes && edits != nil && !*edits {
		return Permission{Ask, "autoApproval.fileEdits"}
	}
	if level, ok := c.Permissions["*"]; ok {
		return Permission{level, "permissions.*"}
	}
	return Permission{Level: Allow}
}
