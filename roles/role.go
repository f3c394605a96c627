// Package roles runs a model in a role. Roles are data: a prompt and a list of tools, given to one loop.
package roles

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"powermode/internal/config"
	"powermode/roles/tools"
)

//go:embed prompts
var prompts embed.FS

// Role is a job that a model can be given.
type Role struct {
	Name string
	// whitelist names the role's tools, in the order offered.
	whitelist []string
	// briefs names the prompts that make up the role's instructions.
	briefs []string
	// agent is set for plan and for custom agents, which are variants of a role.
	agent string
	// tools is the whitelist as one session has it.
	tools []tools.Tool
}

var (
	reading = []string{"read", "list", "glob", "grep", "lint"}
	writing = []string{"edit", "write", "delete", "move", "give_up"}
	shell   = []string{"bash", "terminal"}
	spawns  = []string{"spawn"}
)

func define(name string, more ...[]string) Role {
	return Role{Name: name, briefs: []string{name}, whitelist: slices.Concat(reading, slices.Concat(more...))}
}

// The roles.
var (
	Explorer   = define("explorer", spawns)
	Architect  = define("architect", spawns)
	Reviewer   = define("reviewer", []string{"findings"})
	Editor     = define("editor", writing, spawns)
	Documenter = define("documenter", writing)
	Verifier   = define("verifier", shell, []string{"verdict"})
	Debugger   = define("debugger", writing, shell)
	Tester     = define("tester", writing, shell)
)

var all = []Role{Explorer, Architect, Reviewer, Editor, Documenter, Verifier, Debugger, Tester}

// builtIn returns the agents that need no config, by name.
func builtIn() map[string]Role {
	plan := Architect
	plan.agent, plan.briefs = "plan", []string{"plan"}
	agents := map[string]Role{"build": Editor, "plan": plan}
	for _, role := range all {
		agents[role.Name] = role
	}
	return agents
}

// Agent returns the role that a task's `agent` names: build, plan, a role, or one of the config's agents.
func Agent(name string, c *config.Config) (Role, error) {
	agents := builtIn()
	if custom, ok := c.Agents[name]; ok {
		role := agents[string(custom.Role)]
		role.agent = name
		return role, nil
	}
	if role, ok := agents[strings.ToLower(name)]; ok {
		return role, nil
	}
	names := slices.Concat(slices.Sorted(maps.Keys(agents)), slices.Sorted(maps.Keys(c.Agents)))
	return Role{}, fmt.Errorf("there is no agent %q; %s", name, config.Suggest(name, names))
}

// CheckAgents refuses a config whose agents could not all be used.
func CheckAgents(c *config.Config) error {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if _, taken := builtIn()[strings.ToLower(name)]; taken || name == "" {
			return fmt.Errorf("%s: agents.%s needs a name that no built-in agent has", config.FileName, name)
		}
		if _, ok := builtIn()[string(c.Agents[name].Role)]; !ok {
			return fmt.Errorf("%s: agents.%s needs the `role` that it is based on, such as editor or reviewer", config.FileName, name)
		}
	}
	return nil
}

// ID is the name by which tasks and reports know the role or agent.
func (r Role) ID() string { return cmp.Or(r.agent, r.Name) }

// Writes reports whether the role changes files, and so can take the Editor's place.
func (r Role) Writes() bool { return r.has("write") }

// HasShell reports whether the role runs commands.
func (r Role) HasShell() bool { return r.has("bash") }

// Alone returns the role as it is when its answer is the task's, and no other role comes before or after.
func (r Role) Alone() Role {
	if r.Name == Explorer.Name || r.Name == Verifier.Name {
		r.briefs = []string{r.Name + "-alone"}
	}
	return r
}

func (r Role) has(tool string) bool { return slices.Contains(r.whitelist, tool) }

// meant returns the name of the tool that a call is for. Servers let parts of a chat template into it, as in
// functions.read<|channel|>commentary.
func (r Role) meant(name string) string {
	if _, known := r.tool(name); known {
		return name
	}
	bare, _, _ := strings.Cut(name, "<")
	bare = strings.TrimSpace(bare[strings.LastIndexAny(bare, "./")+1:])
	for _, tool := range r.tools {
		if strings.EqualFold(tool.Name, bare) {
			return tool.Name
		}
	}
	return name
}

func (r Role) tool(name string) (tools.Tool, bool) {
	i := slices.IndexFunc(r.tools, func(t tools.Tool) bool { return t.Name == name })
	if i < 0 {
		return tools.Tool{}, false
	}
	return r.tools[i], true
}

func prompt(name string) string {
	text, err := prompts.ReadFile("prompts/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return string(text)
}
