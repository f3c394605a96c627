package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

// callsIn returns the finished calls of a run's first task, whole, by session.
func callsIn(t *testing.T, r result) map[string][]session.Call {
	t.Helper()
	calls := map[string][]session.Call{}
	for event, err := range session.ReadJournal(filepath.Join(r.out, r.ID)) {
		if err != nil {
			t.Fatal(err)
		}
		if call, ok := event.Data.(session.Call); ok {
			calls[event.Session] = append(calls[event.Session], call)
		}
	}
	return calls
}

// wantResults asserts that each call's result holds the text at the same place in wants.
func wantResults(t *testing.T, calls []session.Call, wants ...string) {
	t.Helper()
	if len(calls) < len(wants) {
		t.Fatalf("%d calls, want %d: %v", len(calls), len(wants), calls)
	}
	for i, want := range wants {
		if got := calls[i].Result(); !strings.Contains(got, want) {
			t.Errorf("call %d, %s %s, gave %q; want %q in it", i+1, calls[i].Tool, calls[i].Input, got, want)
		}
	}
}

func TestEveryRoleAgainstEveryTool(t *testing.T) {
	t.Parallel()
	const reads, writes, shell = "read list glob grep lint ", "edit write delete move give_up ", "bash terminal "
	allowed := map[string]string{
		"explorer": reads + "spawn", "architect": reads + "spawn", "reviewer": reads + "findings",
		"editor": reads + writes + "spawn", "documenter": reads + writes,
		"verifier": reads + shell + "verdict", "debugger": reads + writes + shell, "tester": reads + writes + shell,
	}
	calls := []modeltest.Call{
		{Tool: "read", Arguments: `{"path": "calc.sh"}`},
		{Tool: "list", Arguments: `{"path": "."}`},
		{Tool: "glob", Arguments: `{"pattern": "*.sh"}`},
		{Tool: "grep", Arguments: `{"pattern": "sum"}`},
		{Tool: "lint", Arguments: `{}`},
		{Tool: "edit", Arguments: `{"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}`},
		{Tool: "write", Arguments: `{"path": "new.txt", "content": "new"}`},
		{Tool: "move", Arguments: `{"path": "a.txt", "to": "c.txt"}`},
		{Tool: "delete", Arguments: `{"path": "b.txt"}`},
		{Tool: "bash", Arguments: `{"command": "echo ran"}`},
		{Tool: "terminal", Arguments: `{"command": "echo ran"}`},
		{Tool: "spawn", Arguments: `{"role": "explorer", "goal": "Look."}`},
		{Tool: "findings", Arguments: `{"summary": "Fine.", "findings": []}`},
		{Tool: "verdict", Arguments: `{"met": true, "reason": "Fine."}`},
		{Tool: "give_up", Arguments: `{"reason": "Enough."}`},
	}
	for role, names := range allowed {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject, files{"a.txt": "a", "b.txt": "b", ".neuralinverseagent": `{"lint": "true"}`})
			p.serve(func(request modeltest.Request) modeltest.Reply {
				if request.Role == role && len(request.Messages) == 2 && strings.Contains(request.Messages[1], "Try all") {
					return modeltest.Reply{Calls: calls}
				}
				return modeltest.Reply{Text: "Done."}
			})
			r := p.powermode("run", p.task("goal: Try all.\nverify: sh test.sh\nagent: "+role))
			want := strings.Fields(names)
			writer := slices.Contains(want, "write")
			if writer {
				r.want(t, 1, "failed/gave_up")
			} else {
				r.want(t, 0, "answered")
			}
			if changed := r.Summary.Files > 0; changed != writer {
				t.Errorf("the patch has %d files", r.Summary.Files)
			}
			first := slices.IndexFunc(p.server.Requests(), func(request modeltest.Request) bool { return request.Role == role })
			if offered := p.server.Requests()[first].Tools; !slices.Equal(slices.Sorted(slices.Values(offered)), slices.Sorted(slices.Values(want))) {
				t.Errorf("offered %v, want %v", offered, want)
			}
			made := callsIn(t, r)
			results := slices.Concat(made[role+"-1"], made[role+"-2"])
			if len(results) != len(calls) {
				t.Fatalf("%d results for %d calls", len(results), len(calls))
			}
			for _, call := range results {
				denied := slices.ContainsFunc(r.Denials, func(d session.Denial) bool { return d.Role == role && d.Tool == call.Tool })
				if may := slices.Contains(want, call.Tool); may != (call.Status == session.CallCompleted) || may == denied {
					t.Errorf("%s: allowed %v, but denied %v with %q", call.Tool, may, denied, call.Result())
				}
			}
		})
	}
}

func TestRoleExamples(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	const examples, met = "../../examples/roles", "\nverifier: verdict {\"met\": true, \"reason\": \"It does.\"}"
	cases := map[string]struct {
		script, ending string
		exit           int
	}{
		"explorer":  {script: `explorer: say In cart.py:8-12.`, ending: "answered"},
		"plan":      {script: `architect: say 1. Change cart.py:8.`, ending: "answered"},
		"architect": {script: `architect: say Add a Money type.`, ending: "answered"},
		"reviewer": {ending: "failed/findings", exit: 1,
			script: `reviewer: findings {"summary": "One bug.", "findings": [{"file": "cart.py", "line": 11, "severity": "high", "message": "Off by one."}]}`},
		"verifier": {ending: "answered",
			script: `verifier: terminal {"command": "python3 server.py 8000", "port": 8000}` + met},
		"editor": {ending: "passed/new_tests",
			script: `editor: edit {"path": "cart.py", "old": "def total(", "new": "def count(items):\n    return sum(n for _, n in items)\n\n\ndef total("}
			and write {"path": "test_count.py", "content": "import unittest\nimport cart\n\n\nclass CountTest(unittest.TestCase):\n    def test_count(self):\n        self.assertEqual(cart.count([(100, 2), (50, 3)]), 5)\n"}` + met},
		"debugger": {ending: "passed/red_to_green",
			script: `debugger: bash {"command": "sed -i 's/quantity > BULK/quantity >= BULK/' cart.py"}` + met},
		"tester": {ending: "passed/review",
			script: `tester: write {"path": "test_empty.py", "content": "import unittest\nimport cart\n\n\nclass EmptyTest(unittest.TestCase):\n    def test_empty(self):\n        self.assertEqual(cart.total([]), 0)\n"}` + met},
		"documenter": {ending: "passed/review",
			script: `documenter: write {"path": "README.md", "content": "# Cart\n\nPrices are in cents.\n"}` + met},
	}
	tasks, err := filepath.Glob(examples + "/*.yaml")
	if err != nil || len(tasks) != len(cases) {
		t.Fatalf("%d examples for %d cases: %v", len(tasks), len(cases), err)
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.must(os.CopyFS(p.repo, os.DirFS(examples+"/shop")))
			p.sh("git add -A && git commit -qm shop")
			p.script(c.script)
			task, err := filepath.Abs(fmt.Sprintf("%s/%s.yaml", examples, name))
			p.must(err)
			r := p.powermode("run", task)
			r.want(t, c.exit, c.ending)
			if name == "verifier" {
				wantResults(t, callsIn(t, r)["verifier-1"], "[saw port 8000]")
			}
		})
	}
}

func TestTestersTestsMustRun(t *testing.T) {
	t.Parallel()
	needs(t, "go")
	p := newProject(t, files{"go.mod": "module m\n\ngo 1.22\n", "m_test.go": "package m\nimport \"testing\"\nfunc TestOld(t *testing.T) {}\n"})
	p.script(`
		tester: write {"path": "new_test.go", "content": "package m\nimport \"testing\"\nfunc checkNew(t *testing.T) {}\n"}
		tester: say Added.
		tester: edit {"path": "new_test.go", "old": "checkNew", "new": "TestNew"}
		verifier: verdict {"met": true, "reason": "Tested."}`)
	r := p.powermode("run", p.task("agent: tester\ngoal: Add a test.\nverify: go test ./..."))
	r.want(t, 0, "passed/review")
	if r.Iterations != 2 || len(r.Refusals) != 1 || r.Refusals[0].Rule != "new_tests" {
		t.Errorf("%d iterations, refusals %v", r.Iterations, r.Refusals)
	}
}
