package workspace

import (
	"path/filepath"

	"powermode/internal/checks"
	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/internal/session"
)

// Private reports whether a path is one that git ignores, and that no tool or digest may show.
func (w *Workspace) Private(name string) bool { return w.sandbox.Private(name) }

// Closed tells which of the names in the output of a view's commands stand for paths that they could not read.
func (w *Workspace) Closed(view *View) checks.Closed {
	return func(name string) (path string, outside bool) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(view.Path(), view.Dir(), name)
		}
		path = w.sandbox.Unreadable(name)
		return path, !paths.Within(path, w.Repo.Root)
	}
}

// setupHints names what a failing setup was not given, and the flags that give it.
func (w *Workspace) setupHints(view *View, check session.Check) string {
	return plain.Paragraphs(w.WithheldFrom(check, "--setup-env", w.SetupEnv), w.Closed(view).Hint(check))
}
