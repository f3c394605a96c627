package guard

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/gitrepo"
	"powermode/internal/plain"
	"powermode/runner/guard/outline"
)

// testFile is a changed file that holds test code.
type testFile struct {
	gitrepo.File
	// inline means that it is a source file, with tests in it.
	inline bool
	// tests are those that it held before.
	tests       []string
	differences []outline.Difference
	// excused lists the differences that the task's settings let through.
	excused []outline.Difference
}

// onlyGrew reports whether the file's old version should do as well with the changed code as its new one.
func (f testFile) onlyGrew() bool {
	return !slices.ContainsFunc(f.differences, func(d outline.Difference) bool {
		return d.Effect == outline.Tidied || d.Effect == outline.Removed
	})
}

func (r *review) readTests(file gitrepo.File) {
	name, role := file.Path, r.roleOf(file.Path)
	inline := role == source && path.Ext(name) == ".rs"
	if role != testCode && role != testLike && !inline {
		return
	}
	before, existed := r.before.Read(name)
	after, _ := r.after.Read(name)
	if _, run := r.recipe.Leaves[name]; role == testLike && !run && (existed && !holdsTests(name, before) || !existed && r.usedBySource(name)) {
		return
	}
	if file.Mode == filemode.Symlink && !inline && !r.released(name) {
		r.refuse(ruleChanged, name, "%s is a symbolic link, which hides the test code from review; make it a file (or the task's `allowTestEdits` must name it)", name)
		return
	}
	old, now := outlineOf(name, before, inline), outlineOf(name, after, inline)
	if !old.Same(now) {
		r.tests = append(r.tests, testFile{File: file, inline: inline, tests: old.Tests(), differences: outline.Compare(old, now)})
	}
}

// usedBySource reports whether code that is no test has come to mention a file.
func (r *review) usedBySource(name string) bool {
	return slices.ContainsFunc(r.change.Files, func(file gitrepo.File) bool {
		return outline.IsCode(file.Path) && r.roleOf(file.Path) == source && bytes.Contains(file.Data, []byte(stem(name)))
	})
}

func outlineOf(name string, data []byte, inline bool) outline.File {
	if inline {
		return outline.Inline(data)
	}
	return outline.Of(name, data)
}

func (r *review) judgeTests() {
	moved := r.movedWithinPackages()
	for i := range r.tests {
		file := &r.tests[i]
		// Where a file cannot be put back for the control run, nothing would show that an extension is harmless.
		strict := !file.onlyGrew()
		for _, d := range file.differences {
			switch {
			case d.Effect == outline.Added || d.Effect == outline.Tidied || d.Effect == outline.Extended && !strict:
			case d.Effect == outline.Removed && moved[path.Dir(file.Path)+d.Text]:
			case r.excuse(file, d):
				file.excused = append(file.excused, d)
			default:
				r.refuseDifference(file.Path, d)
			}
		}
	}
}

// movedWithinPackages holds what was added to Go test files, by folder. There a test is the same in any file.
func (r *review) movedWithinPackages() map[string]bool {
	added := map[string]bool{}
	for _, file := range r.tests {
		for _, d := range file.differences {
			if d.Effect == outline.Added && path.Ext(file.Path) == ".go" {
				added[path.Dir(file.Path)+d.Text] = true
			}
		}
	}
	return added
}

// excuse reports whether the task's settings allow a difference, and lists it if so.
func (r *review) excuse(file *testFile, d outline.Difference) bool {
	removable := func(test string) bool { return namesTest(r.Task.RemoveTests, file.Path+"::"+test) }
	// What serves only tests that may go, may go with them.
	mayGo := len(d.Tests) > 0 && !slices.ContainsFunc(d.Tests, func(test string) bool { return !removable(test) }) || namesTest(r.Task.RemoveTests, file.Path)
	switch {
	case d.Effect == outline.Disabling && !r.released(file.Path):
		return false
	case mayGo && (d.Effect == outline.Removed || d.Effect == outline.Changed || d.Effect == outline.Extended):
		if d.Kind == outline.Test {
			r.relax(removeTests, file.Path+"::"+d.Name)
		} else if len(file.tests) == 0 {
			r.relax(removeTests, file.Path)
		}
		return true
	case d.Effect == outline.Removed && d.Kind == outline.Test, !r.matches(r.Task.AllowTestEdits.Globs, file.Path):
		return false
	case d.Kind == outline.Statement || d.Kind == outline.Import:
		r.relax(allowTestEdits, file.Path)
	default:
		r.relax(allowTestEdits, file.Path+"::"+d.Name)
	}
	return true
}

func (r *review) refuseDifference(name string, d outline.Difference) {
	noun := [...]string{outline.Statement: "statement", outline.Test: "test", outline.Group: "group", outline.Helper: "helper", outline.Import: "import of"}[d.Kind]
	what := fmt.Sprintf("%s: the %s `%s`", name, noun, plain.Line(d.Name, 160))
	const unlessAllowed = " (or the task's `allowTestEdits` must cover this file)"
	switch {
	case d.Effect == outline.Removed && d.Kind == outline.Test:
		r.refuse(ruleRemoved, name, "%s was removed or renamed; put it back (or the task's `removeTests` must name it)", what)
	case d.Effect == outline.Removed:
		r.refuse(ruleChanged, name, "%s was removed; put it back%s", what, unlessAllowed)
	case d.Effect == outline.Extended:
		r.refuse(ruleChanged, name, "%s was extended, in a file that also loses code or gains a missing import; put the new checks in a new test%s", what, unlessAllowed)
	case d.Effect == outline.Shadowed:
		r.refuse(ruleShadowed, name, "%s is defined a second time, which hides the first; take it out or give it another name%s", what, unlessAllowed)
	case d.Effect == outline.Disabling:
		r.refuse(ruleDisabled, name, "%s keeps other tests from running or failing; take it out (or the task's `allowTestEdits` must name this file)", what)
	default:
		r.refuse(ruleChanged, name, "%s was changed; restore it, and put new checks in a new test%s", what, unlessAllowed)
	}
}

func (r *review) judgeFixture(file gitrepo.File, before []byte) {
	name := file.Path
	after, _ := r.after.Read(name)
	lost, isSnapshot := lostSnapshots(string(before), string(after))
	switch {
	case string(before) == string(after) && !file.Deleted(), isSnapshot && len(lost) == 0:
	case isSnapshot && !slices.ContainsFunc(lost, func(title string) bool { return !r.removed(title) }),
		file.Deleted() && (namesTest(r.Task.RemoveTests, name) || r.removed(stem(name))):
		r.relax(removeTests, name)
	case r.matches(r.Task.AllowTestEdits.Globs, name):
		r.relax(allowTestEdits, name)
	default:
		r.refuse(ruleFixture, name, "%s is a fixture or snapshot of existing tests; restore it, and put new data in a new file (or the task's `allowTestEdits` must cover it)", name)
	}
}

// removed reports whether a test that removeTests let go is named in text, or names it.
func (r *review) removed(text string) bool {
	return slices.ContainsFunc(r.tests, func(file testFile) bool {
		return slices.ContainsFunc(file.excused, func(d outline.Difference) bool {
			return d.Effect == outline.Removed && d.Kind == outline.Test && (strings.Contains(d.Text, text) || strings.Contains(text, strings.ReplaceAll(d.Name, "::", " ")))
		})
	})
}

// lostSnapshots lists the entries of a Jest or Vitest snapshot file that changed or went.
func lostSnapshots(before, after string) (lost []string, isSnapshot bool) {
	entries := func(text string) map[string]string {
		all := map[string]string{}
		for _, entry := range strings.Split(text, "\nexports[`")[1:] {
			title, value, _ := strings.Cut(entry, "`] = ")
			all[title] += strings.TrimSpace(value)
		}
		return all
	}
	old, now := entries(before), entries(after)
	for title, value := range old {
		if now[title] != value {
			lost = append(lost, strings.ReplaceAll(title, " > ", " "))
		}
	}
	return lost, len(old) > 0
}
