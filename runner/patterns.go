package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"powermode/internal/config"
)

// idlePatterns says which of a task's patterns match no file. That is no error, since the task may add one.
func (p *Plan) idlePatterns(task plannedTask) []string {
	if task.Combines {
		return nil
	}
	// As in the guard, a pattern holds from the root or from the task's folder.
	local := p.below(p.Start.Tracked)
	matches := func(glob config.Glob) bool { return glob.MatchesAny(local) || glob.MatchesAny(p.Start.Tracked) }
	return slices.Concat(
		idle("scope", task.Scope, matches), idle("protect", task.Protect, matches),
		idle("allowTestEdits", task.AllowTestEdits.Globs, matches),
	)
}

// idleContext is the same for the config's patterns, which may well name what git ignores.
func (p *Plan) idleContext() []string {
	matches := func(glob config.Glob) bool {
		_, err := os.Lstat(filepath.Join(p.Repo.Root, string(glob)))
		return err == nil || glob.MatchesAny(p.Start.Tracked)
	}
	c := p.config.Context
	return append(idle("context.alwaysInclude", c.AlwaysInclude, matches), idle("context.ignore", c.Ignore, matches)...)
}

func idle[P ~string](key string, patterns []P, matches func(P) bool) (notes []string) {
	for _, pattern := range patterns {
		if !matches(pattern) {
			notes = append(notes, fmt.Sprintf("%s: %q matches no tracked file", key, pattern))
		}
	}
	return notes
}

// Notices is what the operator should know of the whole run before it starts.
func (p *Plan) Notices() []string {
	if p.options.Fixup || p.options.Base != "" { // a hook or a gate would say it every time
		return nil
	}
	notices := slices.Concat(p.tokenLimit(), p.idleItems, p.idleContext())
	for i := range notices {
		notices[i] = p.Secrets.Mask(notices[i])
	}
	return notices
}
