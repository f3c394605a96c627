package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

const itemsTask = `
goal: Mark <{{item}}> as done.
forEach: items/*
verify: grep -q done {{item}}/state
scope: ["{{item}}/**"]
`

func itemFiles(n int) files {
	items := files{}
	for i := range n {
		items[fmt.Sprintf("items/%04d/state", i)] = "to do\n"
	}
	return items
}

var itemInGoal = regexp.MustCompile(`(?s)Mark <(.*?)> as done`)

// marker is a model that does any task of itemsTask in four replies, but gives up on the items that are bad.
func marker(bad func(item string) bool) modeltest.Model {
	call := func(tool string, arguments map[string]any) modeltest.Reply {
		encoded, _ := json.Marshal(arguments) // strings always encode
		return modeltest.Reply{Calls: []modeltest.Call{{Tool: tool, Arguments: string(encoded)}}}
	}
	return func(request modeltest.Request) modeltest.Reply {
		item := itemInGoal.FindStringSubmatch(request.String())[1]
		switch {
		case request.Role == "explorer" || strings.HasPrefix(request.Messages[len(request.Messages)-1], "[tool]"):
			return modeltest.Reply{Text: "Done."}
		case request.Role == "verifier":
			return call("verdict", map[string]any{"met": true, "reason": "It is marked."})
		case bad != nil && bad(item):
			return call("give_up", map[string]any{"reason": "This one cannot be done."})
		}
		return call("edit", map[string]any{"path": item + "/state", "old": "to do", "new": "done"})
	}
}

// tally counts a run's tasks by status.
func (r result) tally() map[session.Status]int {
	counts := map[session.Status]int{}
	for _, task := range r.report.Tasks {
		counts[task.Status]++
	}
	return counts
}

func (r result) wantTally(t testing.TB, exit int, want map[session.Status]int) {
	t.Helper()
	if got := r.tally(); r.exit != exit || !maps.Equal(got, want) {
		t.Fatalf("exit %d, %v; want exit %d, %v\n%s", r.exit, got, exit, want, r.stderr[max(0, len(r.stderr)-4000):])
	}
}

func TestBatchWholeAndInShards(t *testing.T) {
	t.Parallel()
	const items, shards = 80, 4
	// outcomes runs the batch once for each set of flags, and returns each task's ending and each branch's tree.
	outcomes := func(runs ...[]string) (map[string]string, string) {
		p := newProject(t, itemFiles(items))
		p.serve(marker(func(item string) bool { return item == "items/0077" }))
		endings := map[string]string{}
		for _, flags := range runs {
			r := p.powermode(append([]string{"run", p.task(itemsTask), "--jobs", "4"}, flags...)...)
			if r.exit != r.tally()[session.Failed] || len(r.report.Tasks) < items/shards/2 {
				t.Errorf("%v: exit %d with %v", flags, r.exit, r.tally())
			}
			for _, task := range r.report.Tasks {
				endings[task.ID] += string(task.Status) + "/" + string(task.Reason)
			}
		}
		return endings, p.sh("git for-each-ref --format='%(refname) %(tree)' refs/heads/powermode")
	}
	whole, wholeBranches := outcomes(nil)
	for i := range items {
		id, want := fmt.Sprintf("task-items-%04d", i), "passed/"
		if i == 77 {
			want = "failed/gave_up"
		}
		if whole[id] != want {
			t.Errorf("%s ended as %q, want %s", id, whole[id], want)
		}
	}
	var runs [][]string
	for i := range shards {
		runs = append(runs, []string{"--shard", fmt.Sprintf("%d/%d", i+1, shards)})
	}
	sharded, shardedBranches := outcomes(runs...)
	if !maps.Equal(whole, sharded) || wholeBranches != shardedBranches || strings.Count(wholeBranches, "refs/") != items-1 {
		t.Errorf("the whole run and the shards differ:\n%v\n%v\n%s\n%s", whole, sharded, wholeBranches, shardedBranches)
	}
}

func TestShardsAreStable(t *testing.T) {
	t.Parallel()
	listed := func(items int) string {
		p := newProject(t, itemFiles(items))
		return p.sh("powermode run --dry-run --shard 2/3 " + p.task(itemsTask) + " | grep -o '^task-items-00[01].'")
	}
	if few, many := listed(20), listed(50); few != many {
		t.Errorf("more items moved tasks between shards:\n%s\nbecame\n%s", few, many)
	}
}

func TestJobsRunSideBySide(t *testing.T) {
	t.Parallel()
	const jobs = 3
	p := newProject(t, itemFiles(2*jobs))
	var (
		mu           sync.Mutex
		inside, most int
	)
	full := make(chan struct{})
	fill, model := sync.OnceFunc(func() { close(full) }), marker(nil)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		mu.Lock()
		inside++
		if most = max(most, inside); most == jobs {
			fill()
		}
		mu.Unlock()
		select {
		case <-full:
		case <-time.After(time.Minute):
			fill()
		}
		mu.Lock()
		defer mu.Unlock()
		inside--
		return model(request)
	})
	p.powermode("run", p.task(itemsTask), "--jobs", strconv.Itoa(jobs)).wantTally(t, 0, map[session.Status]int{session.Passed: 2 * jobs})
	mu.Lock()
	defer mu.Unlock()
	if most != jobs {
		t.Errorf("%d requests at once, want %d", most, jobs)
	}
}

func TestManyAlikeStopTheBatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, itemFiles(12))
	task := p.task(itemsTask)
	r := p.powermode("run", task) // there is no model
	r.wantTally(t, 3, map[session.Status]int{session.Errored: 5, session.Skipped: 7})
	if last := r.report.Tasks[11]; !strings.Contains(last.Detail, "5 tasks in a row ended as error (provider)") {
		t.Errorf("a skipped task says %q", last.Detail)
	}
	p.serve(marker(func(string) bool { return true }))
	p.powermode("run", task).wantTally(t, 1, map[session.Status]int{session.Failed: 10, session.Skipped: 2})
	p.powermode("run", task, "--keep-going").wantTally(t, 1, map[session.Status]int{session.Failed: 12})
}

func TestBudgetStopsTheBatch(t *testing.T) {
	t.Parallel()
	p, model := newProject(t, itemFiles(5), files{".neuralinverseagent": `{"modelInfo": {"scripted": {"input": 0, "output": 4000, "maxOutput": 250}}}`}), marker(nil)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		reply := model(request)
		reply.Usage = &session.Usage{Input: 10, Output: 250} // a dollar
		return reply
	})
	r := p.powermode("run", p.task(itemsTask+"budget: {usd: 100}"), "--budget-usd", "7", "--combine")
	r.wantTally(t, 1, map[session.Status]int{session.Passed: 2, session.Failed: 1, session.Skipped: 3})
	if calls, skipped := len(p.server.Requests()), r.report.Tasks[4]; calls != 7 || !strings.Contains(skipped.Detail, "--budget-usd") {
		t.Errorf("%d calls, and a skipped task says %q", calls, skipped.Detail)
	}
}

func TestSignalSkipsTheRest(t *testing.T) {
	t.Parallel()
	p := newProject(t, itemFiles(6))
	process, release, model := make(chan *os.Process, 1), make(chan struct{}), marker(nil)
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.String(), "Mark <items/0002>") {
			_ = (<-process).Signal(syscall.SIGTERM) // a failure shows in the exit code
			<-release
		}
		return model(request)
	})
	defer close(release)
	out := filepath.Join(p.work, "out")
	cmd := p.command("powermode", "run", p.task(itemsTask), "--combine", "--out", out)
	p.must(cmd.Start())
	process <- cmd.Process
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Fatalf("ended with %v, want exit 130", err)
	}
	got := p.sh(`for id in task-items-0001 task-items-0002 task-items-0005 combined; do tail -1 ../out/$id/journal.jsonl | grep -o '"status":"[a-z]*"' | cut -d'"' -f4; done
		grep -c '"status": *"skipped"' ../out/report.json; test -s ../out/junit.xml`)
	if want := "passed\ncancelled\nskipped\nskipped\n4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKilledBatchResumesWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, itemFiles(4))
	process, model := make(chan *os.Process, 1), marker(nil)
	kill := sync.OnceFunc(func() { _ = (<-process).Kill() }) // a failure shows in the exit code
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.String(), "Mark <items/0001>") {
			kill()
		}
		return model(request)
	})
	out := filepath.Join(p.work, "out")
	cmd := p.command("powermode", "run", p.task(itemsTask), "--combine", "--out", out)
	p.must(cmd.Start())
	process <- cmd.Process
	if cmd.Wait() == nil {
		t.Fatal("the run was not killed")
	}
	p.finish(p.command("powermode", "resume", out), out).wantTally(t, 0, map[session.Status]int{session.Passed: 5})
	if got := p.sh("git grep -l done powermode/combined | wc -l"); got != "4" {
		t.Errorf("the combined branch has %s of 4 changes", got)
	}
}

func TestOddItemsStayText(t *testing.T) {
	t.Parallel()
	names := []string{"a b", "a-b", "A_b", "a_b", "it's", `q"q`, "$(exit 7)", "`false`", "x;false", "[ab]", "*", "-rf", "名前", "!!", "a.lock", "{{item}}", "line\nbreak",
		strings.Repeat("long", 20) + "1", strings.Repeat("long", 20) + "2"}
	items := files{}
	for _, name := range names {
		items[name+"/state"] = "to do\n"
	}
	p := newProject(t, items, files{"README": "not a folder", ".hidden/state": "to do\n"})
	r := p.powermode("run", "--jobs", "3", p.task(`
forEach: "*/"
fix: for f in */state; do echo done > "./$f"; done
scope: ["{{item}}/**"]
verify:
  - grep -q done {{item}}/state
  - grep -q done "{{item}}/state"
  - grep -q done '{{item}}/state'
`))
	r.wantTally(t, 0, map[session.Status]int{session.Passed: len(names)})
	for _, task := range r.report.Tasks {
		if task.Summary.Files != 1 {
			t.Errorf("%s changed %d files, so its scope was taken for a pattern", task.ID, task.Summary.Files)
		}
	}
	if got := p.sh("git branch --list 'powermode/*' | wc -l"); got != strconv.Itoa(len(names)) {
		t.Errorf("%s branches for %d items", got, len(names))
	}
}
