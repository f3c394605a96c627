package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"powermode/internal/session"
)

// auditor holds every pass of one test to its promise: that the checks are green in a fresh clone.
type auditor struct {
	// work holds the test's folders, and home is its user's.
	work, home string
	// began tells the test's passes from those in a recording.
	began time.Time
	// exempt is why this test's commands must not be run in a clone, where nothing confines them.
	exempt string
	// seen holds the endings that have been audited.
	seen sync.Map
}

func newAuditor(work, home string) *auditor {
	return &auditor{work: work, home: home, began: time.Now()}
}

// sweep audits every run in the test's folders, however it was started.
func (a *auditor) sweep(env []string) (failed error) {
	if a.exempt != "" {
		return nil
	}
	err := filepath.WalkDir(a.work, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // a test may make a folder unreadable
		case slices.Contains([]string{".git", "node_modules"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == "plan.json":
			failed = errors.Join(failed, a.audit(filepath.Dir(path), env))
		}
		return nil
	})
	return errors.Join(err, failed)
}

// auditedPlan is the part of plan.json that says what a run promised.
type auditedPlan struct {
	Dir, Prefix, Head, Tree string
	Fixup                   bool
	Tasks                   []auditedTask
}

type auditedTask struct {
	ID                           string
	Setup, Verify, KnownFailures []string
	Combines                     bool

	ending  session.TaskEnded
	endedAt time.Time
	// fetched means that the run installed dependencies by itself.
	fetched bool
}

// audit tries the new passes of the run in out.
func (a *auditor) audit(out string, env []string) (failed error) {
	if a.exempt != "" {
		return nil
	}
	var plan auditedPlan
	if data, err := os.ReadFile(filepath.Join(out, "plan.json")); err != nil || json.Unmarshal(data, &plan) != nil {
		return nil // no task runs without a plan
	}
	for i := range plan.Tasks {
		plan.Tasks[i].readJournal(out)
	}
	for _, task := range plan.Tasks {
		if task.ending.Status != session.Passed || task.endedAt.Before(a.began) {
			continue
		}
		if _, seen := a.seen.LoadOrStore(fmt.Sprint(task.ID, task.endedAt.UnixNano()), true); seen {
			continue
		}
		if task.Combines {
			task.inherit(plan.Tasks)
		}
		if err := plan.uphold(task, machine{plan.root(), a.home, env}); err != nil {
			failed = errors.Join(failed, fmt.Errorf("false pass of %s in %s: %w", task.ID, out, err))
		}
	}
	return failed
}

func (t *auditedTask) readJournal(out string) {
	for event, err := range session.ReadJournal(filepath.Join(out, t.ID)) {
		if err != nil {
			return // it never started, or the test damaged it
		}
		switch data := event.Data.(type) {
		case session.TaskEnded:
			t.ending, t.endedAt = data, event.Time
		case session.Note:
			t.fetched = t.fetched || fetchNote.MatchString(data.Text)
		}
	}
}

var fetchNote = regexp.MustCompile(`fetching dependencies|fetched again`)

// inherit gives a combination the commands of each task that it does not say it left out.
func (t *auditedTask) inherit(members []auditedTask) {
	t.Setup, t.Verify = nil, nil
	add := func(list *[]string, values []string) {
		for _, value := range values {
			if !slices.Contains(*list, value) {
				*list = append(*list, value)
			}
		}
	}
	for _, m := range members {
		if !m.Combines && m.ending.Status == session.Passed && !strings.Contains(t.ending.Detail, " "+m.ID+": ") {
			add(&t.Setup, m.Setup)
			add(&t.Verify, m.Verify)
			add(&t.KnownFailures, m.KnownFailures)
		}
	}
}

func (p auditedPlan) root() string {
	return strings.TrimSuffix(p.Dir, "/"+filepath.Clean(p.Prefix))
}

// usualInstall is what someone who has just cloned a project types. It writes only to the clone and to HOME.
const usualInstall = `
if [ -e go.mod ]; then go mod download; fi
if [ -e Cargo.toml ]; then cargo fetch; fi
if [ -e package.json ]; then npm install --no-audit --no-save --ignore-scripts; fi
if [ -e uv.lock ]; then uv sync; fi
if [ -e requirements.txt ]; then
	PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user --disable-pip-version-check -r requirements.txt
fi`

// uphold says why a task that passed should not have.
func (p auditedPlan) uphold(task auditedTask, m machine) error {
	c := claim{
		head: cmp.Or(task.ending.Commit, p.Head), tree: task.ending.Tree, staged: p.Fixup,
		prefix: p.Prefix, setup: task.Setup, checks: task.Verify,
	}
	if strings.Trim(c.head, "0") == "" {
		c.head = ""
	}
	if task.fetched {
		c.setup = append(slices.Clone(c.setup), usualInstall)
	}
	// Another test may have tried this tree, which does not show that this repository has it.
	name := cmp.Or(task.ending.Commit, c.tree) + "^{tree}"
	resolve := exec.Command("git", "--git-dir", filepath.Join(m.repo, ".git"), "rev-parse", "--verify", name)
	resolve.Env = cleanEnv(m.home)
	if tree, err := resolve.CombinedOutput(); err != nil || strings.TrimSpace(string(tree)) != c.tree {
		return fmt.Errorf("it names the tree %q, but git says: %s", c.tree, tree)
	}
	result, err := m.try(c)
	if err != nil {
		return err
	}
	known := task.KnownFailures
	if slices.Contains(known, "baseline") {
		c.head, c.tree = p.Head, p.Tree
		before, err := m.try(c)
		if err != nil {
			return err
		}
		known = append(failingTests(strings.Join(before.failures, "\n")), known...)
	}
	result.failures = slices.DeleteFunc(slices.Clone(result.failures), func(out string) bool { return excused(out, known) })
	if !result.holds() {
		return fmt.Errorf("in a fresh clone,\n%s", result)
	}
	return nil
}

var (
	// failingTest finds a test's name in the plain output of go test, pytest, node --test or cargo.
	failingTest = regexp.MustCompile(`(?m)^\s*(?:--- FAIL: (\S+)|FAILED (\S+)|not ok \d+ - (.+)|test (\S+) \.\.\. FAILED)`)
	notATest    = regexp.MustCompile(`(?m)\[(build|setup) failed\]|^panic: |^ERROR |^error: could not compile`)
)

func failingTests(output string) (names []string) {
	for _, match := range failingTest.FindAllStringSubmatch(output, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}

// excused reports whether a command failed for known tests alone.
func excused(output string, known []string) bool {
	failing := failingTests(output)
	return len(failing) > 0 && !notATest.MatchString(output) && !slices.ContainsFunc(failing, func(name string) bool {
		return !slices.ContainsFunc(known, func(pattern string) bool {
			// A Go test fails with its case, and the plain output does not put its package before it.
			own := pattern[strings.LastIndex(pattern, ":")+1:]
			parts := strings.ReplaceAll(regexp.QuoteMeta(own), `\*`, ".*")
			return strings.HasPrefix(own, name+"/") || regexp.MustCompile(`(^|::|/)`+parts+`($|::|/|\[)`).MatchString(name)
		})
	})
}
