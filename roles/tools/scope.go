package tools

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"powermode/internal/config"
)

// Scope is the paths that a sub-agent may change, relative to the repository's root.
type Scope config.Globs

// ScopeOf turns a model's files, folders and patterns into a scope. None stands for everything.
func (w *Workspace) ScopeOf(paths []string) (Scope, error) {
	if len(paths) == 0 {
		return Scope{"**"}, nil
	}
	var scope Scope
	for _, given := range paths {
		fixed, pattern := given, ""
		if strings.Contains(given, "*") { // brackets alone are more often part of a name, as in app/[id]
			if !doublestar.ValidatePattern(given) {
				return nil, fmt.Errorf("%q is not a valid pattern", given)
			}
			fixed, pattern = doublestar.SplitPattern(given)
		}
		name, err := w.resolve(fixed)
		if err != nil {
			return nil, err
		}
		if name = path.Join(escapeGlob.Replace(name), pattern); name == "." {
			name = "**"
		}
		scope = append(scope, config.Glob(name))
	}
	return scope, nil
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// Overlaps reports whether some path could be in both scopes. A pattern counts as all of its folder.
func (s Scope) Overlaps(other Scope) bool {
	folder := func(glob config.Glob) string {
		fixed, _ := doublestar.SplitPattern(string(glob) + "/*")
		return strings.TrimPrefix(fixed+"/", "./")
	}
	for _, a := range s {
		for _, b := range other {
			if strings.HasPrefix(folder(a), folder(b)) || strings.HasPrefix(folder(b), folder(a)) {
				return true
			}
		}
	}
	return false
}

// Within returns a workspace on the same files, in which only what both it and scope allow may change.
func (w *Workspace) Within(scope Scope) *Workspace {
	narrowed := *w
	narrowed.Writable = func(name string) error {
		if !config.Globs(scope).Match(name) {
			return fmt.Errorf("%s is outside the `paths` %q that this sub-agent was given", name, scope)
		}
		return w.Writable(name)
	}
	return &narrowed
}
