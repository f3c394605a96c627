package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Tiers maps tools, by our names or the IDE's, to the IDE's approval tiers.
type Tiers map[string]string

var tierNames = []string{"auto", "notify", "confirm"}

// ideTools maps the IDE's tool ids to ours.
var ideTools = map[string]string{
	"read_file": "read", "ls_dir": "list", "get_dir_tree": "list", "search_pathnames_only": "glob",
	"search_for_files": "grep", "search_in_file": "grep", "read_lint_errors": "lint",
	"edit_file": "edit", "multi_replace_file_content": "edit", "rewrite_file": "write", "create_file_or_folder": "write",
	"delete_file_or_folder": "delete", "run_command": "bash", "spawn_agent": "spawn",
	"run_persistent_command": "terminal", "open_persistent_terminal": "terminal", "send_command_input": "terminal",
}

// otherIDETools have no counterpart here, or only look at or end what another call began.
const otherIDETools = `read_terminal kill_persistent_terminal update_agent_status generate_document
	grc_violations grc_domain_summary grc_blocking_violations grc_framework_rules grc_impact_chain grc_rescan grc_ai_scan
	ask_checksagent ask_powermode query_ni_agent ask_user web_fetch memory_read memory_write
	tasks_create tasks_list tasks_update tasks_get get_agent_status wait_for_agent list_agents
	plan_mode_enter plan_mode_exit todo_write`

// parse refuses an unknown id only with `confirm`: ignoring that could let a tool run which the user meant
// to hold back, while the IDE may well have tools that are not listed here.
func (t *Tiers) parse(node *yaml.Node) error {
	var tiers map[string]string
	if decode(node, &tiers) != nil {
		return fmt.Errorf("must give each tool, once, one of: %s", strings.Join(tierNames, ", "))
	}
	ours := slices.Concat(slices.Sorted(maps.Keys(ideTools)), toolNames)
	for _, id := range slices.Sorted(maps.Keys(tiers)) {
		known := slices.Contains(ours, id) || slices.Contains(strings.Fields(otherIDETools), id) || strings.HasPrefix(id, mcpPrefix)
		switch tier := tiers[id]; {
		case !slices.Contains(tierNames, tier):
			return fmt.Errorf("cannot give %s the tier %q; %s", id, tier, Suggest(tier, tierNames))
		case tier == "confirm" && !known:
			return fmt.Errorf("has \"confirm\" for %q, which names no tool; %s", id, Suggest(id, ours))
		}
	}
	*t = tiers
	return nil
}

func (t Tiers) level(id string) Level {
	if t[id] == "confirm" {
		return Ask
	}
	return Allow
}
