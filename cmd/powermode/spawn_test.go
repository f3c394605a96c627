package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"powermode/internal/modeltest"
	"powermode/report"
)

// goalOf returns the first line of a request's goal, and whether this is its session's first step.
func goalOf(request modeltest.Request) (goal string, first bool) {
	return regexp.MustCompile(`## Goal\n(.*)`).FindStringSubmatch(request.Messages[1])[1], len(request.Messages) == 2
}

func spawning(role string, goals ...string) (reply modeltest.Reply) {
	for _, goal := range goals {
		reply.Calls = append(reply.Calls, modeltest.Call{Tool: "spawn", Arguments: fmt.Sprintf(`{"role": %q, "goal": %q}`, role, goal)})
	}
	return reply
}

// Each child is held until three are in flight, so the run ends only if every round is full.
func TestTenChildrenRunThreeAtATime(t *testing.T) {
	t.Parallel()
	var (
		mu                              sync.Mutex
		arrived, inFlight, most, rounds int
		round                           = make(chan struct{})
	)
	p := newProject(t, calcProject)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		goal, first := goalOf(request)
		if request.Role == "architect" && first {
			return spawning("explorer", strings.Fields("0 1 2 3 4 5 6 7 8 9")...)
		} else if request.Role == "architect" {
			return modeltest.Reply{Text: "The plan."}
		}
		mu.Lock()
		arrived, inFlight = arrived+1, inFlight+1
		most = max(most, inFlight)
		mine := round
		if arrived%3 == 0 || arrived == 10 {
			rounds, round = rounds+1, make(chan struct{})
			time.AfterFunc(50*time.Millisecond, func() { close(mine) }) // room for a fourth to show itself
		}
		mu.Unlock()
		<-mine
		mu.Lock()
		defer mu.Unlock()
		inFlight--
		return modeltest.Reply{Text: "answer " + goal}
	})
	task := p.task("agent: plan\ngoal: Plan.\nbudget: {minutes: 1}")
	r := p.powermode("run", task)
	r.want(t, 0, "answered")
	if most != 3 || rounds != 4 || len(r.Sessions) != 11 {
		t.Errorf("%d in flight, %d rounds, %d sessions; want 3, 4 and 11", most, rounds, len(r.Sessions))
	}
	for i, call := range callsIn(t, r)["architect-1"] {
		if call.Output != fmt.Sprint("answer ", i) || call.Metadata["session"] != fmt.Sprint("architect-1.1.", i+1) {
			t.Errorf("call %d gave %+v", i, call)
		}
	}
	for _, child := range r.Sessions[1:] {
		if child.Parent != "architect-1" || child.AgentID != "explorer" {
			t.Errorf("child %+v", child)
		}
	}
	p.powermode("run", task, "--replay", r.out).want(t, 0, "answered")
}

func TestWaitingParentsDoNotHoldTheQueue(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{".neuralinverseagent": `{"subAgents": {"maxConcurrent": 1}}`})
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if _, first := goalOf(request); first {
			return spawning("explorer", "left", "right")
		}
		return modeltest.Reply{Text: "Done."}
	})
	r := p.powermode("run", p.task("agent: explorer\ngoal: Look.\nbudget: {minutes: 1}"))
	r.want(t, 0, "answered")
	if len(r.Sessions) != 1+2+4+8 {
		t.Errorf("%d sessions", len(r.Sessions))
	}
	wantResults(t, callsIn(t, r)["explorer-1.1.2.1.1.1.2"], "nest only 3 deep")
}

func TestParallelEditorsKeepToTheirPaths(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a/f": "old", "b/f": "old", "c/f": "old", ".neuralinverseagent": `{"permissions": {"delete": "deny", "move": "allow"},
		"agents": {"bold": {"role": "editor", "permissions": {"delete": "allow"}}}}`})
	p.must(os.Symlink("../c", filepath.Join(p.repo, "a/link")))
	p.sh("git add -A && git commit -qm link")
	scripts := map[string]string{
		"Renew.": `editor: spawn {"role": "editor", "goal": "a", "paths": ["a"]}
			and spawn {"role": "bold", "goal": "b", "paths": ["./b/**"]}
			and spawn {"role": "editor", "goal": "late", "paths": ["a/f"]}
			and spawn {"role": "editor", "goal": "late"}
			and spawn {"role": "debugger", "goal": "late"}
			and spawn {"role": "editor", "goal": "late", "paths": ["../x"]}
			and spawn {"role": "documenter", "goal": "quit", "paths": ["c"]}
			explorer: spawn {"role": "editor", "goal": "late"}`,
		"a": `editor: write {"path": "a/f", "content": "new"}
			and write {"path": "b/f", "content": "stray"}
			and write {"path": "a/link/f", "content": "stray"}
			and spawn {"role": "editor", "goal": "wider", "paths": ["."]}
			and move {"path": "a/f", "to": "c/g"}`,
		"b":     "editor: write {\"path\": \"b/f\", \"content\": \"new\"}\nand delete {\"path\": \"b/f\"}",
		"wider": `editor: write {"path": "c/f", "content": "stray"}`,
		"quit":  `documenter: give_up {"reason": "no docs here"}`,
	}
	models := map[string]modeltest.Model{}
	for goal, text := range scripts {
		model, err := modeltest.Script(text)
		p.must(err)
		models[goal] = model
	}
	p.serve(func(request modeltest.Request) modeltest.Reply {
		goal, _ := goalOf(request)
		return models[goal](request)
	})
	r := p.powermode("run", p.task("goal: Renew.\nverify: grep -q new a/f && grep -q new b/f && grep -q old c/f"))
	r.want(t, 0, "passed/red_to_green")
	calls := callsIn(t, r)
	wantResults(t, calls["explorer-1"], "no more rights than its parent")
	wantResults(t, calls["editor-2"], "Done.", "Done.", "overlap", "overlap", "no more rights", "outside the workspace", "gave up: no docs here")
	wantResults(t, calls["editor-2.1.1"], "Wrote", "b/f is outside the `paths`", "c/f is outside the `paths`", "Done.", "c/g is outside the `paths`")
	wantResults(t, calls["editor-2.1.1.1.4"], "c/f is outside the `paths`")
	wantResults(t, calls["editor-2.1.2"], "Wrote", `"deny" by permissions.delete`)
}

// stuckChildren serves a planner with two children that never get a reply, and returns a channel that
// tells of each child's request.
func stuckChildren(p *project) <-chan struct{} {
	asked, end := make(chan struct{}, 16), make(chan struct{})
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if request.Role == "explorer" {
			asked <- struct{}{}
			<-end
		} else if _, first := goalOf(request); first {
			return spawning("explorer", "one", "two")
		}
		return modeltest.Reply{Text: "The plan."}
	})
	p.t.Cleanup(func() { close(end) })
	return asked
}

func TestChildrenHaveATimeLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{".neuralinverseagent": `{"constraints": {"subAgentTimeout": 200}}`})
	stuckChildren(p)
	r := p.powermode("run", p.task("agent: plan\ngoal: Plan."))
	r.want(t, 0, "answered")
	wantResults(t, callsIn(t, r)["architect-1"], "200ms (subAgents.timeout)", "200ms (subAgents.timeout)")
	if r.Sessions[1].Status != report.Broken {
		t.Errorf("the child is %s", r.Sessions[1].Status)
	}
}

func TestChildrenShareTheBudget(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if request.Role == "architect" {
			return spawning("explorer", "one", "two")
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Tool: "grep", Arguments: fmt.Sprintf(`{"pattern": "%d"}`, request.Size)}}}
	})
	r := p.powermode("run", p.task("agent: plan\ngoal: Plan.\nbudget: {tokens: 20000}"))
	r.want(t, 1, "failed/budget")
	if r.UsageByRole["explorer"].Input <= r.UsageByRole["architect"].Input {
		t.Errorf("usage %+v", r.UsageByRole)
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	// start returns a run with two live children, and a way to run `powermode cancel` on it.
	start := func(t *testing.T) (kill func(), wait func() result, cancel func(exit int, want string, args ...string)) {
		t.Parallel()
		p := newProject(t, calcProject)
		asked, out, ended := stuckChildren(p), filepath.Join(p.work, "out"), make(chan result, 1)
		cancel = func(exit int, want string, args ...string) {
			t.Helper()
			if r := p.finish(p.command("powermode", append([]string{"cancel", out}, args...)...), ""); r.exit != exit || !strings.Contains(r.stdout+r.stderr, want) {
				t.Fatalf("cancel %v: exit %d, %s%s; want %d, %s", args, r.exit, r.stdout, r.stderr, exit, want)
			}
		}
		cancel(2, "no run is live")
		pid := filepath.Join(p.work, "pid")
		run := p.command("sh", "-c", `echo $$ >"$0"; exec powermode run "$1" --out "$2"`, pid, p.task("agent: plan\ngoal: Plan.\nbudget: {minutes: 1}"), out)
		go func() { ended <- p.finish(run, out) }()
		for range 2 {
			select {
			case <-asked:
			case r := <-ended:
				t.Fatal(r.stderr)
			}
		}
		return func() { p.sh("kill -9 $(cat ../pid)") }, func() result { return <-ended }, cancel
	}
	t.Run("children", func(t *testing.T) {
		_, wait, cancel := start(t)
		cancel(2, "those are: task/architect-1.1.1, task/architect-1.1.2", "architect-1")
		cancel(2, "either", "architect-1.1.1", "--children")
		cancel(0, "cancelled task/architect-1.1.2\n", "architect-1.1.2")
		cancel(0, "cancelled task/architect-1.1.1", "--children")
		r := wait()
		r.want(t, 0, "answered")
		wantResults(t, callsIn(t, r)["architect-1"], "the operator cancelled it", "the operator cancelled it")
		cancel(2, "no run is live")
	})
	t.Run("run", func(t *testing.T) {
		_, wait, cancel := start(t)
		cancel(0, "cancelled the run")
		wait().want(t, 130, "cancelled")
	})
	t.Run("killed", func(t *testing.T) {
		kill, wait, cancel := start(t)
		kill()
		wait()
		cancel(2, "no run is live")
	})
}

func TestResumeKeepsWhatChildrenDid(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "old", "b": "old"})
	var (
		mu      sync.Mutex
		written = map[string]int{}
		stuck   sync.WaitGroup
	)
	stuck.Add(2)
	resumed := make(chan struct{})
	p.serve(func(request modeltest.Request) modeltest.Reply {
		goal, first := goalOf(request)
		switch {
		case request.Role != "editor":
		case goal == "Renew." && first:
			return modeltest.Reply{Calls: []modeltest.Call{
				{Tool: "spawn", Arguments: `{"role": "editor", "goal": "a", "paths": ["a"]}`},
				{Tool: "spawn", Arguments: `{"role": "editor", "goal": "b", "paths": ["b"]}`},
			}}
		case first:
			mu.Lock()
			defer mu.Unlock()
			written[goal]++
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "edit", Arguments: `{"path": "` + goal + `", "old": "old", "new": "new"}`}}}
		default:
			select {
			case <-resumed:
			default:
				stuck.Done()
				<-resumed
			}
		}
		return modeltest.Reply{Text: "Done."}
	})
	out := filepath.Join(p.work, "out")
	run := p.command("powermode", "run", p.task("goal: Renew.\nverify: grep -q new a && grep -q new b"), "--out", out)
	p.must(run.Start())
	stuck.Wait()
	p.must(run.Process.Kill())
	_ = run.Wait() // it was killed
	close(resumed)
	r := p.finish(p.command("powermode", "resume", out), out)
	r.want(t, 0, "passed/red_to_green")
	if written["a"] != 1 || written["b"] != 1 || r.Iterations != 1 {
		t.Errorf("edits asked for: %v, in %d iterations", written, r.Iterations)
	}
}
