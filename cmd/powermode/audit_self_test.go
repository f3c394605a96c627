package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"powermode/internal/session"
)

// forgePass leaves the records of a run that vouches for the index, as only a faulty binary would.
func (p *project) forgePass(task auditedTask, staged bool) (out string) {
	task.ID = "task"
	ending := session.TaskEnded{Status: session.Passed, Tree: p.sh("git write-tree")}
	if !staged {
		ending.Commit = p.sh("git commit-tree -p HEAD -m change " + ending.Tree)
	}
	plan, err := json.Marshal(auditedPlan{
		Dir: p.repo, Prefix: ".", Head: p.sh("git rev-parse HEAD"), Tree: p.sh("git rev-parse 'HEAD^{tree}'"),
		Fixup: staged, Tasks: []auditedTask{task},
	})
	p.must(err)
	journal, err := json.Marshal(session.Event{Time: time.Now(), Task: task.ID, Data: ending})
	p.must(err)
	p.must(files{"out/plan.json": string(plan), "out/task/" + session.JournalName: string(journal) + "\n"}.write(p.work))
	return p.work + "/out"
}

func TestAuditTellsFalsePassesFromTrue(t *testing.T) {
	t.Parallel()
	const failsOld, failsNew = "echo '--- FAIL: TestOld (0s)'; ", "echo '--- FAIL: TestNew (0s)'; "
	for name, c := range map[string]struct {
		// checkout runs after the file "new" is staged. The complaint is empty for a true pass.
		checkout, setup, check, known, complaint string
		staged                                   bool
	}{
		"green":           {check: `test -e new; test -z "$(git status --porcelain)"`},
		"red":             {check: "sh test.sh", complaint: "want 5"},
		"red in a pipe":   {check: "false | cat", complaint: "exit status 1"},
		"stale output":    {checkout: "mkdir dist; touch dist/app", check: "ls dist/app", complaint: "dist/app"},
		"unstaged fix":    {checkout: "sed -i 's/ - / + /' calc.sh", check: "sh ./test.sh", complaint: "want 5"},
		"rewritten":       {check: "echo >>calc.sh", complaint: "rewrote"},
		"set up":          {setup: "touch ~/tool", check: "test -e ~/tool"},
		"set-up fails":    {setup: "false", check: "true", complaint: "$ false"},
		"installed":       {checkout: `mkdir node_modules; ln -s "$PWD" node_modules/self`, check: "test node_modules/self -ef ."},
		"staged":          {staged: true, check: "git diff --exit-code; git diff --cached --name-only | grep -x new"},
		"known failure":   {check: failsOld + "false", known: "TestOld"},
		"another failure": {check: failsOld + failsNew + "false", known: "TestOld", complaint: "TestNew"},
		"no test failed":  {check: "exit 2", known: "*", complaint: "exit status 2"},
		"failed before":   {check: failsOld + "exit 3", known: "baseline"},
		"new failure":     {check: failsOld + "test -e new && " + failsNew + "false", known: "baseline", complaint: "TestNew"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject, files{".gitignore": "dist\n"})
			p.sh("touch new; git add new; " + c.checkout)
			p.forgePass(auditedTask{
				Setup: []string{cmp.Or(c.setup, ":")}, Verify: []string{c.check}, KnownFailures: strings.Fields(c.known),
			}, c.staged)
			err := p.auditor.sweep(p.env)
			if (err == nil) != (c.complaint == "") || !strings.Contains(fmt.Sprint(err), c.complaint) {
				t.Errorf("got %v; want the complaint %q", err, c.complaint)
			}
			p.sh("test ! -e ~/tool")
		})
	}
}

// complaints is a test whose errors are only noted, and whose cleanup can be run early.
type complaints struct {
	testing.TB
	errors   int
	cleanups []func()
}

func (c *complaints) Error(...any)     { c.errors++ }
func (c *complaints) Cleanup(f func()) { c.cleanups = append(c.cleanups, f) }

func TestAuditFailsTheTest(t *testing.T) {
	t.Parallel()
	for _, throughFinish := range []bool{true, false} {
		noted := &complaints{TB: t}
		p := newProject(noted, calcProject)
		out := p.forgePass(auditedTask{Verify: []string{"false"}}, false)
		if throughFinish {
			p.finish(p.command("true"), out)
		} else {
			noted.cleanups[0]()
		}
		if noted.errors != 1 {
			t.Errorf("%d errors, with throughFinish=%t", noted.errors, throughFinish)
		}
	}
}
