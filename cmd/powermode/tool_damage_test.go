package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"powermode/internal/modeltest"
)

func TestNothingThatAToolShowedIsWrittenBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"short.txt": "one\ntwo\n", "wide.txt": strings.Repeat("x", 5000) + "\n", "code.c": numbered("int f%d() {}\n", 80),
	})
	shown := strings.TrimPrefix(p.useTools(`read {"path": "wide.txt"}`, `write {"path": "new", "content": "x"}`)[0], "1\t")
	p.sh("git branch -D powermode/task")
	p.wantResults([][]string{
		{`write {"path": "short.txt", "content": "1\tone\n2\t2\n"}`, "Error", "line numbers"},
		{`edit {"path": "short.txt", "old": "one\ntwo", "new": "1\tone\n2\ttoo"}`, "Error", "line numbers", "!use edit"},
		{fmt.Sprintf(`write {"path": "wide.txt", "content": %q}`, shown), "Error", "left out"},
		{fmt.Sprintf(`write {"path": "dir/copy.txt", "content": %q}`, shown), "Error", "left out"},
		{`write {"path": "code.c", "content": "int f1() { 1; }\n// … rest unchanged\n"}`, "Error", "80 of its 80 lines"},
		{`write {"path": "ids.tsv", "content": "1\tone\n2\ttwo\n"}`, "Wrote"},
	})
	if changed := p.sh("git diff --name-only HEAD powermode/task"); changed != "ids.tsv" {
		t.Errorf("the branch changes %s", changed)
	}
}

func TestAGuessRefusesOnceEvenAcrossAResume(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"code.c": numbered("int f%d() {}\n", 80)})
	shorten := modeltest.Call{Tool: "write", Arguments: `{"path": "code.c", "content": "int f1() {}\n"}`}
	var down atomic.Bool
	down.Store(true)
	p.serveAll(func(request modeltest.Request) modeltest.Reply {
		switch last := request.Messages[len(request.Messages)-1]; {
		case request.Role == "verifier":
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "verdict", Arguments: `{"met": true, "reason": "Fine."}`}}}
		case request.Role != "editor", strings.Contains(last, "Wrote"):
			return modeltest.Reply{Text: "Done."}
		case !strings.Contains(last, "79 of its 80 lines"):
			return modeltest.Reply{Calls: []modeltest.Call{shorten, shorten}} // a repeat in the same step is no answer
		case down.Load():
			return modeltest.Reply{Fault: modeltest.Fault{Status: 401}}
		}
		return modeltest.Reply{Calls: []modeltest.Call{shorten}}
	})
	task := p.task("goal: Shorten it.\nverify: 'true'")
	first := p.powermode("run", task)
	down.Store(false)
	r := p.finish(p.command("powermode", "resume", first.out), first.out)
	last := ""
	for _, request := range p.server.Requests() {
		if request.Role == "editor" {
			last = strings.Join(request.Messages, "\n")
		}
	}
	if first.exit == 0 || r.exit != 0 || strings.Count(last, "would go") != 2 {
		t.Fatalf("exits %d and %d, after\n%s\n%s", first.exit, r.exit, last, r.stderr)
	}
	p.sh("git branch -D powermode/task")
	if r := p.powermode("run", task, "--replay", first.out); r.exit != 0 {
		t.Errorf("the replay exits %d\n%s", r.exit, r.stderr)
	}
}

func TestACallWhoseMeaningIsPlainIsCarriedOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"lines.txt": numbered("line %d.\n", 100), "price.txt": "It is 10\u00a0km, or so.\n"})
	p.wantResults([][]string{
		{`read {"path": "lines.txt", "start": "99"}`, "99\tline 99.", "!98"},
		{`read {"path": "lines.txt", "start": -15}`, "86\tline 86.", "100\t", "!85"},
		{`read {"path": "lines.txt", "start": 98, "end": -2}`, "99\t", "!100"},
		{`read {"path": "price.txt", "start": -15}`, "1\tIt is"},
		{`read {"file_path": "lines.txt", "offset": 5, "limit": 2}`, "5\tline 5.\n6\tline 6.", "!7", "!4"},
		{`read<|channel|>commentary {"path": "price.txt"}`, "1\tIt is"},
		{`functions.Read {"path": "price.txt", "end": 1}`, "1\tIt is"},
		{`edit {"path": "lines.txt", "edits": "[{\"old\": \"line 1.\", \"new\": \"first\"}]"}`, "Edited"},
		{`edit {"path": "lines.txt", "old": "2\tline 2.\n3\tline 3.", "new": "2\tsecond"}`, "Edited"},
		{`edit {"path": "price.txt", "old": "10 km, or so", "new": "10 km"}`, "Edited", "look-alike"},
	})
	got := p.sh("git show powermode/task:price.txt; git show powermode/task:lines.txt | head -3")
	if got != "It is 10\u00a0km.\nfirst\nsecond\nline 4." {
		t.Errorf("the branch holds %q", got)
	}
}

func TestAQuotedVerdictCounts(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.script(`editor: edit {"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}
		verifier: verdict<|channel|>json {"met": "false", "reason": "It lacks a comment."}`)
	if r := p.powermode("run", p.task(sumTask+"maxIterations: 1")); r.exit != 1 || !strings.Contains(r.stderr, "not met: It lacks") {
		t.Errorf("exit %d\n%s", r.exit, r.stderr)
	}
}
