// Package policy decides whether a model's shell command may run. It is a filter on what is typed, and
// no boundary: an approved program can run anything. The sandbox is the boundary.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"powermode/internal/plain"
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

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

func quote(text string) string { return "`" + plain.Line(text, 100) + "`" }

// Judge returns nil if every command in the script may run, a *Refusal if one may not, and another
// error if the script cannot be parsed.
func (p Policy) Judge(text string) error {
	if p.unrestricted() {
		return nil
	}
	s, err := parse(text)
	if err != nil {
		return err
	}
	if err := p.block(s, certainly); err != nil {
		return err
	}
	if slices.ContainsFunc(p.Checks, func(check string) bool { return strings.TrimSpace(check) == strings.TrimSpace(text) }) {
		return nil
	}
	if len(s.opaque) > 0 {
		return refuse("ask: what %s runs cannot be known beforehand, so %s cannot be applied; spell the command out", quote(s.opaque[0]), p.list())
	}
	if err := p.block(s, possibly); err != nil || !p.needsApproval() {
		return err
	}
	return p.approve(s)
}

func (p Policy) needsApproval() bool {
	return (p.Approved != nil || !p.Unlisted) && !slices.Contains(p.Approved, "*")
}

func (p Policy) unrestricted() bool { return !p.needsApproval() && len(p.Blocked) == 0 }

func (p Policy) list() string {
	if p.needsApproval() {
		return "autoApproval.terminalCommands"
	}
	return "blockedCommands"
}
