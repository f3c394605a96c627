package prove

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/runner/workspace"
)

// opened is the changed source that the checks opened.
type opened struct {
	// byTests is nil unless a check reported tests, and leaves out what only a linter read.
	byAny, byTests map[string]bool
	// unknown says why that could not be seen.
	unknown error
}

func changedSource(change *gitrepo.Change) (names []string) {
	for _, file := range change.Files {
		isFile := !file.Deleted() && file.Mode != filemode.Symlink
		if isFile && toolchain.IsCode(file.Path) && !toolchain.IsDependency(file.Path) {
			names = append(names, file.Path)
		}
	}
	return names
}

func (o *opened) add(check session.Check, watch func() (map[string]bool, error)) {
	seen, err := watch()
	o.byAny, o.unknown = union(o.byAny, seen), cmp.Or(o.unknown, err)
	if len(check.Tests) > 0 {
		o.byTests = union(o.byTests, seen)
	}
}

func union(a, b map[string]bool) map[string]bool {
	all := map[string]bool{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}

// refuseOutdated ends a task whose tests saw only what setup made of the start, and never the change.
func (o opened) refuseOutdated(change *gitrepo.Change, clone *workspace.Clone) error {
	tested := o.byTests
	if tested == nil {
		tested = o.byAny
	}
	unseen := slices.DeleteFunc(changedSource(change), func(name string) bool { return tested[name] || !slices.Contains(clone.Outdated, name) })
	if len(unseen) == 0 || o.unknown != nil {
		return nil
	}
	return session.Stopf(session.Environment, "the setup reads %s and the tests do not, so they test what was built before the change. "+
		"The setup needs the network to run again, which a change's code does not get: build in `verify`, install the project "+
		"as editable, or pass --network", plain.List(unseen, 300))
}

// weighCoverage notes what a green run does not show. Checks that nobody chose have to open some of the change.
func (t *trial) weighCoverage(clone *workspace.Clone, run checkRun) {
	if t.guard.Task.Unchecked() {
		return
	}
	t.caveats = append(t.caveats, t.leftoverCaveat(run.leftovers)...)
	if absent := t.workspace.Repo.Absent(); absent > 0 {
		t.caveats = append(t.caveats, fmt.Sprintf("the checkout is sparse, so the checks ran without %d of the commit's files", absent))
	}
	if len(clone.Outdated) > 0 {
		t.caveats = append(t.caveats, "the setup read "+plain.List(clone.Outdated, 300)+" before the change, and could not be run again")
	}
	for _, check := range run.checks {
		if t.guard.Unobserved(check, t.detected) {
			t.caveats = append(t.caveats, "`"+plain.Line(check.Command, 200)+"` named no tests, so only its exit code speaks")
		}
	}
	if run.opened.unknown != nil {
		t.caveats = append(t.caveats, "it is not known which changed files the checks opened: "+run.opened.unknown.Error())
		return
	}
	source := changedSource(t.Change)
	t.unexercised = slices.DeleteFunc(slices.Clone(source), func(name string) bool { return run.opened.byAny[name] || clone.Built[name] })
	source = slices.DeleteFunc(source, t.guard.IsTest)
	if t.detected && len(source) > 0 && !slices.ContainsFunc(source, func(name string) bool { return !slices.Contains(t.unexercised, name) }) {
		t.refuse("unexercised", source[0], "the checks were detected, and open none of the changed source ("+plain.List(source, 300)+
			"), so they say nothing of it; add a test that loads it (or the task's `verify` must name the checks)")
	}
}

// leftoverCaveat owns up to the ignored files, if any, that setup or the checks had and a fresh clone has not.
func (p *Prover) leftoverCaveat(inChecks []string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.workspace.SetUpWith(), inChecks))))
	if len(all) == 0 {
		return nil
	}
	return []string{"this fails in a fresh clone, and passes with ignored files of this checkout (" + plain.List(all, 300) +
		"); have `setup` make those that are needed"}
}
