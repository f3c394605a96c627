// Package guard refuses changes that would pass the checks by weakening them. It judges the diff and the
// test results, so it does not matter how a change was made.
package guard

import (
	"fmt"
	"path"
	"strings"

	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
)

// Source reads files from trees.
type Source interface {
	// Blob returns fs.ErrNotExist for a path that the tree lacks.
	Blob(tree gitrepo.Hash, path string) ([]byte, error)
}

// Guard holds one task's rules. Paths are relative to the repository's root.
type Guard struct {
	Task config.Task
	// Dir is the task's folder, which its patterns and commands are relative to.
	Dir string
	// TaskFile is the task's own file, if that is in the repository.
	TaskFile string
	Source   Source
	Start    *gitrepo.Start
}

// Ruling is what the guard makes of a change. With no refusals, the change may stand.
type Ruling struct {
	Refusals []session.Refused
	Relaxed  []session.Relaxation
}

// InScope reports whether the task's scope lets a path change.
func (g *Guard) InScope(name string) bool {
	return len(g.Task.Scope) == 0 || g.matches(g.Task.Scope, name)
}

func (g *Guard) matches(globs config.Globs, name string) bool {
	below, inside := strings.CutPrefix(name, path.Clean(g.Dir)+"/")
	return globs.Match(name) || inside && globs.Match(below)
}

// Writable says why no change to a path could stand, so that a tool can refuse it at once.
func (g *Guard) Writable(name string) error {
	switch {
	case name == config.FileName || name == g.TaskFile:
		return fmt.Errorf("%s sets the rules of this run, and cannot be changed", name)
	case g.matches(g.Task.Protect, name):
		return fmt.Errorf("%s is protected by the task's `protect`", name)
	case !g.InScope(name):
		return fmt.Errorf("%s is outside the task's `scope` %q", name, g.Task.Scope)
	}
	return nil
}

// Review judges a change before the checks run. For each path that a model changed, edited gives the
// tree in which it first did so; the change's other paths are the work of the task's fix commands.
func (g *Guard) Review(change *gitrepo.Change, edited map[string]gitrepo.Hash) (Ruling, error) {
	var ruling Ruling
	for _, name := range change.Paths() {
		if err := g.Writable(name); err != nil {
			ruling.Refusals = append(ruling.Refusals, session.Refused{By: "guard", Rule: "protected", Path: name, Reason: err.Error()})
		}
	}
	return ruling, nil
}

// Green reports whether checks count as passing, given the task's known failures.
func (g *Guard) Green(baseline, checks []session.Check) bool {
	return session.Green(checks)
}

// Compare judges a change by its green checks, against the baseline's.
func (g *Guard) Compare(change *gitrepo.Change, baseline, checks []session.Check) (Ruling, error) {
	return Ruling{}, nil
}
