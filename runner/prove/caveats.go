package prove

import (
	"fmt"
	"slices"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/runner/workspace"
)

func (t *trial) caveat(format string, args ...any) {
	t.caveats = append(t.caveats, fmt.Sprintf(format, args...))
}

// noteCaveats says in what a green run may differ from one in a fresh clone, and what of it was not seen.
func (t *trial) noteCaveats(clone *workspace.Clone, run checkRun) {
	ws := t.workspace
	t.caveats = append(t.caveats, t.lendingCaveat(run.lending)...)
	if absent := ws.Repo.Absent(); absent > 0 {
		t.caveat("the checkout is sparse, so the checks ran without %d of the commit's files", absent)
	}
	// What the manifests declare has been fetched by other means.
	isUnread := func(name string) bool { return ws.Start.Tracks(name) && !ws.ReadBySetup(name) }
	if unbuilt := slices.DeleteFunc(t.Change.Paths(), isUnread); clone.NotRebuilt != nil && len(unbuilt) > 0 {
		t.caveat("the setup reads the source, and could not be run again on %s", plain.List(unbuilt, 300))
		ws.Journal.Notef("the setup's second run failed: %s", plain.Line(clone.NotRebuilt.Error(), 600))
	}
	mayLiveOn := func(file gitrepo.File) bool { return file.Deleted() && ws.BuiltElsewhere(file.Path) }
	if at := slices.IndexFunc(t.Change.Files, mayLiveOn); at >= 0 {
		t.caveat("the change deletes %s, and the setup may have left a copy outside the checkout", t.Change.Files[at].Path)
	}
	if clone.NoGit != "" {
		t.caveat("git did not work in the checks: %s", clone.NoGit)
	}
	for _, check := range run.checks {
		if t.guard.Unobserved(check, t.detected) {
			t.caveat("`%s` named no tests, so only its exit code speaks", plain.Line(check.Command, 200))
		}
	}
}

// Caveats says the same of a green baseline.
func (p *Prover) Caveats() []string {
	caveats := p.lendingCaveat(p.lending)
	if !p.baseRewrite.Empty() {
		rewritten := plain.List(p.baseRewrite.Paths(), 300)
		caveats = append(caveats, "the checks rewrite "+rewritten+", which the task may not change")
	}
	return caveats
}
