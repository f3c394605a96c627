package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"powermode/internal/modeltest"
)

// meanwhile serves a model that fixes calc.sh, and runs a script in the checkout just before it does.
func (p *project) meanwhile(script string) {
	model, err := modeltest.Script(fixSum)
	p.must(err)
	act := sync.OnceFunc(func() {
		if out, err := p.command("sh", "-ec", script).CombinedOutput(); err != nil {
			p.t.Errorf("%s: %v\n%s", script, err, out)
		}
	})
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if request.Role == "editor" {
			act()
		}
		return model(request)
	})
}

func TestCheckoutRepackedDuringARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.sh("mkdir app; git mv *.sh app; git commit -qm move; git gc -q")
	p.meanwhile("git commit -q --allow-empty -m later; git gc -q --prune=now")
	p.powermode("run", p.task(calcTask), "--dir", "app").want(t, 0, "passed/red_to_green")
	p.sh(`git fsck --strict; test "$(git rev-parse powermode/task~)" = "$(git rev-parse main~)"`)
}

func TestCheckoutWhoseBranchIsTakenDuringARun(t *testing.T) {
	for name, c := range map[string]struct{ script, tip string }{
		"created": {"git branch powermode/task", "start"},
		"locked":  {"mkdir .git/refs/heads/powermode; touch .git/refs/heads/powermode/task.lock", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject)
			p.meanwhile(c.script)
			r := p.powermode("run", p.task(calcTask))
			r.want(t, 3, "error/branch_taken")
			if tip := p.sh("git for-each-ref --format='%(subject)' refs/heads/powermode"); tip != c.tip {
				t.Errorf("the tip is %q, want %q", tip, c.tip)
			}
			p.sh("git apply " + r.out + "/task/changes.patch; sh test.sh") // the work is not lost
		})
	}
}

// Each edit would supply a pass that the commit does not earn.
func TestCheckoutEditedDuringARun(t *testing.T) {
	for name, edit := range map[string]string{
		"in a submodule":             "echo pass >lib/v",
		"new in a submodule":         "echo pass >lib/new",
		"outside the sparse pattern": "mkdir b; echo pass >b/f",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject)
			p.sh(withFolders + withLibrary + "git sparse-checkout set --skip-checks a lib")
			p.meanwhile(edit)
			r := p.powermode("run", p.task("verify: grep -rqx pass --exclude-dir=.git .\nmaxIterations: 1\n"))
			r.want(t, 1, "failed/max_iterations")
		})
	}
}

func TestCheckoutWithTwoRunsAtOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	// Neither run gets its edit before both have started.
	var arrived sync.WaitGroup
	arrived.Add(2)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if request.Role != "editor" || strings.Contains(request.String(), "[tool]") {
			return modeltest.Reply{Text: "Done."}
		}
		arrived.Done()
		arrived.Wait()
		name := "one"
		if strings.Contains(request.String(), "test -f two") {
			name = "two"
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Tool: "write", Arguments: fmt.Sprintf(`{"path": %q, "content": "x"}`, name)}}}
	})
	p.sh(`timeout 120 powermode run --verify 'test -f one' --branch one --out ../one & first=$!
		timeout 120 powermode run --verify 'test -f two' --branch two --out ../two; wait $first`)
	if got := p.sh("git fsck --strict --no-dangling; git status --short; git diff --name-only main one --; git diff --name-only main two --"); got != "one\ntwo" {
		t.Errorf("got\n%s", got)
	}
}
