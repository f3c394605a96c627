package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

// twoIterations answers from the conversation alone, as a real model would after a restart. No edit of its
// gives the same file if it is made twice, and one file comes from a command.
func twoIterations(request modeltest.Request) modeltest.Reply {
	call := func(tool, arguments string) modeltest.Call { return modeltest.Call{Tool: tool, Arguments: arguments} }
	steps := map[string][][]modeltest.Call{
		"explorer": {{call("read", `{"path": "calc.sh"}`), call("grep", `{"pattern": "sum"}`)}},
		"debugger": {
			{call("edit", `{"path": "calc.sh", "old": "sum() {", "new": "# one\nsum() {"}`), call("write", `{"path": "notes/a", "content": "a\n"}`)},
			{call("bash", `{"command": "echo b >>notes/a; echo c >>old.txt"}`)},
			{call("edit", `{"path": "calc.sh", "old": "$1 - $2", "new": "$1 * $2"}`)},
			nil,
			{call("move", `{"path": "notes", "to": "docs"}`), call("delete", `{"path": "gone.txt"}`), call("write", `{"path": "old.txt", "content": "old\n"}`)},
			{call("edit", `{"path": "calc.sh", "old": "$1 * $2", "new": "$1 + $2", "edits": [{"old": "# one", "new": "# one, two"}]}`)},
		},
		"verifier": {{call("bash", `{"command": "touch junk"}`)}, {call("verdict", `{"met": true, "reason": "It adds."}`)}},
	}[request.Role]
	if step := strings.Count(request.String(), "\n[assistant] "); step < len(steps) && steps[step] != nil {
		return modeltest.Reply{Calls: steps[step]}
	}
	return modeltest.Reply{Text: "Done."}
}

// breakable is a project whose unbroken run is known.
type breakable struct {
	*project
	taskFile string
	tree     string
	journal  []byte
	requests int
}

func newBreakable(t *testing.T) breakable {
	p := newProject(t, calcProject, files{"old.txt": "old\n", "gone.txt": "gone\n"})
	p.serve(twoIterations)
	b := breakable{project: p, taskFile: p.task("verify: sh test.sh\nagent: debugger")}
	whole := p.powermode("run", b.taskFile)
	whole.want(t, 0, "passed/red_to_green")
	journal, err := os.ReadFile(filepath.Join(whole.out, "task", session.JournalName))
	p.must(err)
	b.tree, b.journal, b.requests = b.takeTree(), journal, len(p.server.Requests())
	return b
}

func (b breakable) takeTree() string {
	return b.sh("git rev-parse 'powermode/task^{tree}' && git branch -qD powermode/task")
}

// signalAt starts a run, and signals it when it has announced so many events.
func (b breakable) signalAt(events int, signal syscall.Signal, out string) (exit int) {
	cmd := b.command("powermode", "run", b.taskFile, "--json", "--out", out)
	stdout, err := cmd.StdoutPipe()
	b.must(err)
	b.must(cmd.Start())
	for lines, seen := bufio.NewScanner(stdout), 1; lines.Scan(); seen++ {
		if seen == events {
			_ = cmd.Process.Signal(signal) // it may have ended
		}
	}
	_ = cmd.Wait() // the exit code tells
	return cmd.ProcessState.ExitCode()
}

// resumesWhole asserts that a broken run ends as the unbroken one did, and asks only what it has no answer to.
func (b breakable) resumesWhole(out string) {
	b.t.Helper()
	answered := 0
	for event, err := range session.ReadJournal(filepath.Join(out, "task")) {
		b.must(err)
		if message, ok := event.Data.(session.Message); ok && message.Role == session.Assistant {
			answered++
		}
	}
	b.serve(twoIterations) // the old server may yet get the killed run's last request
	r := b.finish(b.command("powermode", "resume", out), out)
	r.want(b.t, 0, "passed/red_to_green")
	if tree, asked := b.takeTree(), len(b.server.Requests()); tree != b.tree || answered+asked != b.requests || r.Iterations != 2 || len(r.Sessions) != 3 {
		b.t.Fatalf("tree %s after %d+%d requests, %d iterations and %d sessions; want %s after %d\n%s", tree, answered, asked, r.Iterations, len(r.Sessions), b.tree, b.requests, r.stderr)
	}
}

// points is how many places a test breaks a run at: a few, or all of them under `make test-full`.
func points() int {
	if os.Getenv("FULL_TESTS") != "" {
		return 100
	}
	return 6
}

func TestResumeAfterKill(t *testing.T) {
	t.Parallel()
	b, random := newBreakable(t), rand.New(rand.NewPCG(9, 10))
	for i := range points() {
		out := filepath.Join(b.work, fmt.Sprint("killed", i))
		b.signalAt(1+random.IntN(strings.Count(string(b.journal), "\n")), syscall.SIGKILL, out)
		b.resumesWhole(out)
	}
}

// A full disk, or a machine that loses power, leaves a journal that breaks off at any byte.
func TestResumeFromATornJournal(t *testing.T) {
	t.Parallel()
	b, random := newBreakable(t), rand.New(rand.NewPCG(11, 12))
	for i := range points() {
		out := filepath.Join(b.work, fmt.Sprint("torn", i))
		b.signalAt(0, 0, out)
		b.takeTree()
		b.must(os.Truncate(filepath.Join(out, "task", session.JournalName), int64(i*random.IntN(len(b.journal)-100)/max(i, 1))))
		b.resumesWhole(out)
	}
}

func TestSignalsLeaveReportsAndThePatch(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject)
			p.script(`editor: edit {"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}`)
			// The checks never end once the edit is made, and ignore what a shell can.
			b := breakable{project: p, taskFile: p.task(`verify: sh test.sh && { trap '' INT TERM; sleep 1000; }`)}
			out := filepath.Join(p.work, "out")
			cmd := p.command("powermode", "run", b.taskFile, "--out", out)
			p.must(cmd.Start())
			for len(glob(t, out, "task/logs/*-change.log")) == 0 {
				p.sh("sleep 0.02")
			}
			p.must(cmd.Process.Signal(signal))
			_ = cmd.Wait() // the exit code tells
			got := p.sh("cat ../out/report.json ../out/junit.xml ../out/task/changes.patch; git branch")
			if code := cmd.ProcessState.ExitCode(); code != 130 || !strings.Contains(got, `"status": "cancelled"`) || !strings.Contains(got, "+  echo $(($1 + $2))") || strings.Contains(got, "  powermode/task") {
				t.Errorf("exit %d, with\n%s", code, got)
			}
		})
	}
}

func glob(t *testing.T, dir, pattern string) []string {
	matches, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil {
		t.Fatal(err)
	}
	return matches
}
