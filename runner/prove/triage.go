package prove

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/runner/workspace"
)

// triage says what the checks lack in their environment, if that is why they fail.
func triage(ws *workspace.Workspace, view *workspace.View, results []session.Check) string {
	around := surroundings(ws, view)
	for _, check := range results {
		hint := ws.WithheldFrom(check, "--env", nil)
		if advice := checks.Triage(check, around); advice != "" {
			return plain.Paragraphs(advice, hint)
		}
		if hint = plain.Paragraphs(hint, around.Closed.Hint(check)); hint != "" {
			ws.Journal.Notef("%s", hint)
		}
	}
	return ""
}

func surroundings(ws *workspace.Workspace, view *workspace.View) checks.Surroundings {
	project := ws.Project()
	around := checks.Surroundings{Unmet: project.Unmet, Offline: toolchain.Offline, Scripts: project.Scripts()}
	around.Closed = ws.Closed(view)
	around.Hidden = func(name string) string {
		name, absolute := strings.CutPrefix(name, view.Path()+"/")
		if !absolute {
			name = path.Join(project.Dir, name)
		}
		// What the checks make for themselves is output, though the checkout has an old version of it.
		holders := slices.DeleteFunc(slices.Clone(ws.Start.Untracked), func(dir string) bool { return !paths.Within(name, dir) })
		if view.Lacks(holders) == nil {
			return ""
		}
		if _, err := os.Lstat(filepath.Join(ws.Repo.Root, name)); err != nil {
			return ""
		}
		relative, _ := filepath.Rel(project.Dir, name) // both are relative to the root
		if paths.Within(name, ws.Repo.Relative(ws.Out)) {
			return relative + ", which is in --out and so hidden from the run; pass a folder that holds nothing else"
		}
		return fmt.Sprintf("%s, which is untracked and so hidden from the run; `git add %[1]s` includes it", relative)
	}
	return around
}
