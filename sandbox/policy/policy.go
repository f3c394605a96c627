// Package policy decides whether a model's shell command may run. It is a filter on what is typed, and
// no boundary: the sandbox is the boundary.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Policy is one task's rules for shell commands.
type Policy struct {
	// Checks are the task's own checks, which a model may run too.
	Checks []string
	// Approved is nil when the config has no list.
	Approved []string
	Blocked  []string
	// Unlisted says whether any command may run when there is no list.
	Unlisted bool
}

// Refusal says why a command may not run, and names the setting that would allow it.
type Refusal struct{ Rule string }

func (r *Refusal) Error() string { return r.Rule }

var harmless = []string{"cd", "echo", "head", "tail", "wc", "grep"}

// Judge returns nil if every command in the script may run, a *Refusal if one may not, and another
// error if the script does not parse.
func (p Policy) Judge(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return fmt.Errorf("shell syntax: %w", err)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
		starts := func(rule string) bool {
			want := strings.Fields(rule)
			return len(want) > 0 && len(want) <= len(words) && slices.Equal(want, words[:len(want)])
		}
		if i := slices.IndexFunc(p.Blocked, starts); i >= 0 {
			return &Refusal{fmt.Sprintf("blockedCommands has %q", p.Blocked[i])}
		}
		if (p.Approved != nil || !p.Unlisted) && !slices.ContainsFunc(slices.Concat(p.Approved, p.Checks, harmless), starts) {
			return &Refusal{fmt.Sprintf("ask: %q is not in autoApproval.terminalCommands", words[0])}
		}
	}
	return nil
}
