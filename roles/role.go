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

// The roles of the pipeline.
var (
	Explorer = Role{"explorer", reading}
	Editor   = Role{"editor", slices.Concat(reading, writing, []tools.Tool{tools.GiveUp})}
	Verifier = Role{"verifier", slices.Concat(reading, shell, []tools.Tool{tools.Verdict})}
)

var all = []Role{Explorer, Editor, Verifier}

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
