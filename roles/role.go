// Package roles runs a model in a role. Roles are data: a prompt and a list of tools, given to one loop.
package roles

import (
	"embed"
	"slices"

	"powermode/roles/tools"
)

//go:embed prompts
var prompts embed.FS

// Role is a job that a model can be given.
type Role struct {
	Name string
	// Tools is the role's whitelist, in the order offered.
	Tools []tools.Tool
}

var (
	reading = []tools.Tool{tools.Read, tools.List, tools.Glob, tools.Grep}
	writing = []tools.Tool{tools.Edit, tools.Write, tools.Delete, tools.Move}
	shell   = []tools.Tool{tools.Bash}
)

// The roles.
var (
	Explorer   = Role{"explorer", reading}
	Architect  = Role{"architect", reading}
	Reviewer   = Role{"reviewer", reading}
	Editor     = Role{"editor", slices.Concat(reading, writing, []tools.Tool{tools.GiveUp})}
	Documenter = Role{"documenter", slices.Concat(reading, writing, []tools.Tool{tools.GiveUp})}
	Verifier   = Role{"verifier", slices.Concat(reading, shell, []tools.Tool{tools.Verdict})}
	Debugger   = Role{"debugger", slices.Concat(reading, writing, shell, []tools.Tool{tools.GiveUp})}
	Tester     = Role{"tester", slices.Concat(reading, writing, shell, []tools.Tool{tools.GiveUp})}
)

var all = []Role{Explorer, Architect, Reviewer, Editor, Documenter, Verifier, Debugger, Tester}

// Named returns the role of that name.
func Named(name string) (Role, bool) {
	i := slices.IndexFunc(all, func(role Role) bool { return role.Name == name })
	if i < 0 {
		return Role{}, false
	}
	return all[i], true
}

// Writes reports whether the role changes files, and so can take the Editor's seat.
func (r Role) Writes() bool {
	_, has := r.tool(tools.Write.Name)
	return has
}

// instructions is the part of the system prompt that belongs to the role.
func (r Role) instructions() string {
	if r.Writes() {
		return prompt(r.Name) + "\n" + prompt("writing")
	}
	return prompt(r.Name)
}

func prompt(name string) string {
	text, err := prompts.ReadFile("prompts/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (r Role) tool(name string) (tools.Tool, bool) {
	i := slices.IndexFunc(r.Tools, func(t tools.Tool) bool { return t.Name == name })
	if i < 0 {
		return tools.Tool{}, false
	}
	return r.Tools[i], true
}
