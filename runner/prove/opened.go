package prove

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/runner/workspace"
)

// opened is the changed source that the checks opened.
type opened struct {
	// byTests leaves out what only a linter read. It is kept only where setup was not run again.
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

func (o *opened) add(watch func() (map[string]bool, error), byTests bool) {
	seen, err := watch()
	o.byAny, o.unknown = union(o.byAny, seen), cmp.Or(o.unknown, err)
	if byTests {
		o.byTests = union(o.byTests, seen)
	}
}

func union(a, b map[string]bool) map[string]bool {
	all := map[string]bool{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}

// outdated lists the files of a change of which a clone has only what setup built before.
func (p *Prover) outdated(change *gitrepo.Change, clone *workspace.Clone) []string {
	if clone.NotRebuilt == nil {
		return nil
	}
	return slices.DeleteFunc(change.Paths(), func(name string) bool { return !p.workspace.ReadBySetup(name) })
}

// builtFrom lists source that setup read, in the languages of the outdated files.
func (p *Prover) builtFrom(change *gitrepo.Change, clone *workspace.Clone) (names []string) {
	const most = 2000
	languages := map[string]bool{}
	for _, name := range p.outdated(change, clone) {
		languages[path.Ext(name)] = toolchain.IsCode(name)
	}
	if len(languages) == 0 {
		return nil
	}
	for _, name := range p.workspace.Start.Tracked {
		if len(names) < most && languages[path.Ext(name)] && p.workspace.ReadBySetup(name) && !p.guard.IsTest(name) {
			names = append(names, name)
		}
	}
	return names
}

// stopIfUntested ends a task whose tests see only what setup built from the start, and so never the change. Tests that
// open any source of a kind take that kind from the checkout.
func (t *trial) stopIfUntested(clone *workspace.Clone, run checkRun) error {
	tested := map[string]bool{}
	for name := range run.opened.byTests {
		tested[path.Ext(name)] = tested[path.Ext(name)] || t.workspace.ReadBySetup(name) && !t.guard.IsTest(name)
	}
	unseen := slices.DeleteFunc(t.outdated(t.Change, clone), func(name string) bool {
		return !toolchain.IsCode(name) || t.guard.IsTest(name) || tested[path.Ext(name)]
	})
	if len(unseen) == 0 || run.opened.unknown != nil {
		return nil
	}
	// A red run may have stopped before it came to them, unless it is the baseline's failure still.
	if !run.green && checks.Fingerprint(run.checks) != checks.Fingerprint(t.Baseline.Checks) {
		return nil
	}
	return session.Stopf(session.Environment, "the setup reads %s and the tests do not, so they test what was built before the "+
		"change. Build in `verify`, or let the setup run a second time, with no secret and, without --network, no network:\n%v",
		plain.List(unseen, 300), clone.NotRebuilt)
}

// findUnexercised notes the changed source that nothing opened. Checks that nobody chose have to open some of it.
func (t *trial) findUnexercised(clone *workspace.Clone, run checkRun) {
	if run.opened.unknown != nil {
		t.caveat("it is not known which changed files the checks opened: %v", run.opened.unknown)
		return
	}
	isOpened := func(name string) bool { return run.opened.byAny[name] || clone.Built[name] }
	t.unexercised = slices.DeleteFunc(changedSource(t.Change), isOpened)
	source := slices.DeleteFunc(changedSource(t.Change), t.guard.IsTest)
	if t.detected && len(source) > 0 && !slices.ContainsFunc(source, isOpened) {
		t.refuse("unexercised", source[0], "the checks were detected, and open none of the changed source ("+
			plain.List(source, 300)+"), so they say nothing of it; add a test that loads it "+
			"(or the task's `verify` must name the checks)")
	}
}
