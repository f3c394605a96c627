// Package tools holds what a model can call. A tool knows nothing of roles or permissions: the agent
// loop decides whether a call may run.
package tools

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"powermode/internal/model"
	"powermode/internal/session"
)

// Effect is what a tool's calls do, which decides how they are scheduled.
type Effect int

// The effects.
const (
	// Reads can run side by side.
	Reads Effect = iota
	// Writes may change the workspace, and run one at a time, in order.
	Writes
	// EndsTurn ends the turn once it succeeds.
	EndsTurn
)

// Tool is something that a model can call.
type Tool struct {
	Name   string
	Effect Effect
	// Unavailable, if set, is why no call could work here. Such a tool is not offered.
	Unavailable error
	// Spec is how the tool is offered.
	Spec func() model.Tool
	// Run returns an error that the model can act on. A *Denied is also reported; a *session.Stop ends the task.
	Run func(ctx context.Context, w *Workspace, input string) (Result, error)
}

// Result is what a call gives.
type Result struct {
	Output string
	// Title says in a few words what the call was about.
	Title    string
	Metadata map[string]string
}

// Denied is the error of a call that a rule forbids.
type Denied struct {
	// Rule names the setting that would allow the call.
	Rule string
}

const deniedPrefix = "not allowed: "

func (d *Denied) Error() string { return deniedPrefix + d.Rule }

// DeniedBy returns the rule that refused a finished call, if one did.
func DeniedBy(call *session.Call) (rule string, denied bool) {
	return strings.CutPrefix(call.Error, deniedPrefix)
}

// Define makes a tool whose parameters are the fields of Args. A field without omitempty is required,
// unless it is a pointer, which is the tool's own to check.
func Define[Args any](name string, effect Effect, description string, run func(context.Context, *Workspace, Args) (Result, error)) Tool {
	schema := sync.OnceValue(schemaOf[Args])
	return Tool{
		Name:   name,
		Effect: effect,
		Spec: sync.OnceValue(func() model.Tool {
			parameters, err := json.Marshal(schema())
			if err != nil {
				panic(err)
			}
			return model.Tool{Name: name, Description: description, Parameters: parameters}
		}),
		Run: func(ctx context.Context, w *Workspace, input string) (Result, error) {
			args, err := parseArgs[Args](input, schema())
			if err != nil {
				return Result{}, err
			}
			return run(ctx, w, args)
		},
	}
}
