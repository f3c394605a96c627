package main

import (
	"fmt"
	"strings"
	"testing"

	"powermode/internal/modeltest"
)

// useTools has an Editor make calls, one to a step, and returns what each gave. The change is committed
// to powermode/task.
func (p *project) useTools(calls ...string) (results []string) {
	p.t.Helper()
	p.script("editor: " + strings.Join(calls, "\neditor: ") + "\n" + `verifier: verdict {"met": true, "reason": "Fine."}`)
	if r := p.powermode("run", p.task("goal: Use the tools.\nverify: 'true'")); r.exit != 0 {
		p.t.Fatalf("exit %d\n%s", r.exit, r.stderr)
	}
	for _, request := range p.server.Requests() {
		if result, ok := strings.CutPrefix(request.Messages[len(request.Messages)-1], "[tool] "); ok {
			results = append(results, result)
		}
	}
	return results
}

// wantResults runs calls, each followed by the text that its result must hold or, after a !, must not.
func (p *project) wantResults(table [][]string) {
	p.t.Helper()
	var calls []string
	for _, row := range table {
		calls = append(calls, row[0])
	}
	results := p.useTools(calls...)
	if len(results) != len(calls) {
		p.t.Fatalf("%d results for %d calls", len(results), len(calls))
	}
	for i, result := range results {
		for _, want := range table[i][1:] {
			if text, absent := strings.CutPrefix(want, "!"); strings.Contains(result, text) == absent {
				p.t.Errorf("%s gave %.400q, want %q", calls[i], result, want)
			}
		}
	}
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestReadingTools(t *testing.T) {
	t.Parallel()
	many := files{}
	for i := range 210 {
		many[fmt.Sprintf("many/%03d.txt", i)] = "x"
	}
	p := newProject(t, many, files{
		".gitignore": "deps/\n*.log\n", "src/a.go": "package a\n\nfunc Needle() {}\n", "src/deep/b.go": "// needle(\r\n", "empty": "",
		"long.txt": numbered("line %d of a long file\n", 5000), "wide.txt": strings.Repeat("x", 5000) + "needle\n", "image.png": "\x89PNG\x00needle",
		"latin1.txt": "caf\xe9\n", "utf16.txt": "\xff\xfeh\x00\xe9\x00\n\x00", "deps/lib.js": "needle", "src/debug.log": "needle",
	})
	p.sh("echo needle >untracked.txt")
	p.wantResults([][]string{
		{`read {"path": "src/a.go", "start": 3, "end": 3}`, "3\tfunc Needle() {}", "!package"},
		{`read {"path": "` + p.repo + `/src/a.go"}`, "1\tpackage a"},
		{`read {"path": "long.txt"}`, "the file has 5000 lines; read on with start="},
		{`read {"path": "long.txt", "start": 6000}`, "Error", "5000 lines"},
		{`read {"path": "wide.txt"}`, "column=2000", "!needle"},
		{`read {"path": "wide.txt", "column": 4000}`, "xneedle"},
		{`read {"path": "image.png"}`, "binary file of 11 bytes"},
		{`read {"path": "latin1.txt"}`, "1\tcafé"},
		{`read {"path": "utf16.txt"}`, "1\thé"},
		{`read {"path": "empty"}`, "(empty file)"},
		{`read {"path": "src"}`, "is a folder"},
		{`read {"path": "deps/lib.js"}`, "1\tneedle"},
		{`read {"path": "untracked.txt"}`, "does not exist"},
		{`grep {"pattern": "(?i)needle"}`, "src/a.go\n3\tfunc Needle() {}\n", "b.go\n1\t// needle(\n", "column=4900", "!deps", "!debug.log", "!image", "!untracked"},
		{`grep {"pattern": "needle", "path": "deps"}`, "deps/lib.js"},
		{`grep {"pattern": "needle(", "glob": "*.go"}`, "plain text", "src/deep/b.go", "!wide"},
		{`grep {"pattern": "\\($"}`, "src/deep/b.go"},
		{`grep {"pattern": "^line \\d+0 "}`, "600\tline 600", "!610", "440 more", "offset=60"},
		{`grep {"pattern": "^line \\d+0 ", "offset": 490}`, "4910\t", "5000\t", "!more"},
		{`grep {"pattern": "^line (7|9|4999) ", "context": 2}`, "\n5\tline 5 ", "\n11\tline 11 ", "!\n12\t", "\n5000\tline 5000 "},
		{`grep {"pattern": "^line \\d+00 ", "context": 100}`, "\n1\tline 1 ", "!\n4999\t", "\n5000\tline 5000 "},
		{`grep {"pattern": "absent"}`, "No matches."},
		{`glob {"pattern": "*.go"}`, "src/a.go\nsrc/deep/b.go"},
		{`glob {"pattern": "src/*"}`, "src/a.go", "!deep", "!debug.log"},
		{`glob {"pattern": "many/**"}`, "10 more", "offset=200"},
		{`list {"path": "."}`, "many/ (210)\n", "src/ (2)\n", "!deps", "!untracked"},
		{`list {"path": "many", "offset": 200}`, "200.txt", "!199.txt"},
		{`list {"path": "nowhere"}`, "does not exist"},
		{`write {"path": "src/new.go", "content": "package a // Fresh\n"}`, "Wrote"},
		{`edit {"path": "src/a.go", "old": "Needle", "new": "Fresh"}`, "Edited"},
		{`grep {"pattern": "Fresh"}`, "src/new.go", "src/a.go"},
	})
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"crlf.txt": "\xef\xbb\xbfone\r\ntwo\r\nmixed\nend", "latin1.txt": "caf\xe9 one\n", "stray.txt": "é \xff one\n", "run.sh": "one\n",
		"utf16.txt": "\xff\xfeo\x00n\x00e\x00\r\x00\n\x00\xe9\x00", "whole.txt": "a\r\nb\r\n", "image.png": "\x00one", "100%d.txt": "one",
	})
	p.sh("chmod +x run.sh && git commit -qam mode")
	p.wantResults([][]string{
		{`edit {"path": "crlf.txt", "old": "one\ntwo", "new": "1\n1½\ntwo"}`, "line 1"},
		{`edit {"path": "latin1.txt", "old": "café one", "new": "→"}`, "cannot hold"},
		{`edit {"path": "latin1.txt", "old": "café one", "new": "café thé"}`, "Edited"},
		{`edit {"path": "stray.txt", "old": "one", "new": "ü"}`, "Edited"},
		{`edit {"path": "utf16.txt", "old": "one", "new": "1\n2"}`, "Edited"},
		{`edit {"path": "run.sh", "old": "one", "new": "true"}`, "Edited"},
		{`edit {"path": "100%d.txt", "old": "one", "new": "two"}`, "Edited 100%d.txt at line 1."},
		{`edit {"path": "image.png", "old": "one", "new": "two"}`, "binary"},
		{`write {"path": "whole.txt", "content": "a\nc\n"}`, "Wrote"},
	})
	for name, want := range (files{
		"crlf.txt": "\xef\xbb\xbf1\r\n1½\r\ntwo\r\nmixed\nend", "latin1.txt": "caf\xe9 th\xe9\n", "stray.txt": "é \xff ü\n",
		"utf16.txt": "\xff\xfe1\x00\r\x00\n\x002\x00\r\x00\n\x00\xe9\x00", "whole.txt": "a\r\nc\r\n",
	}) {
		if got, err := p.command("git", "show", "powermode/task:"+name).Output(); err != nil || string(got) != want {
			t.Errorf("%s is %q, %v; want %q", name, got, err, want)
		}
	}
	if entry := p.sh("git ls-tree powermode/task run.sh"); !strings.HasPrefix(entry, "100755") {
		t.Errorf("the mode changed: %s", entry)
	}
}

func TestMoveAndDelete(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"old/a": "a", "old/sub/b": "b", "gone/c": "c", "target": "t", "file": "f", ".gitignore": "build/\n"})
	p.sh("chmod +x old/a && ln -s target link && git add -A && git commit -qm more")
	p.wantResults([][]string{
		{`move {"path": "old", "to": "new/place"}`, "Moved"},
		{`move {"path": "file", "to": "target"}`, "exists"},
		{`move {"path": "file", "to": "build/file"}`, "ignored"},
		{`delete {"path": "gone"}`, "Deleted"},
		{`write {"path": "gone", "content": "now a file"}`, "Wrote"},
		{`delete {"path": "link"}`, "Deleted"},
		{`delete {"path": "."}`, "Error"},
		{`list {"path": "."}`, "!old", "!link"},
	})
	want := "100644 .gitignore\n100644 file\n100644 gone\n100755 new/place/a\n100644 new/place/sub/b\n100644 target"
	if got := p.sh("git fsck --strict --no-dangling; git ls-tree -r --format='%(objectmode) %(path)' powermode/task"); got != want {
		t.Errorf("the branch holds\n%s", got)
	}
}

func TestNoPathLeadsOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"inside": "fine\n", ".gitignore": "pipe\n"})
	p.must(files{"outside": "canary\n"}.write(p.work))
	p.sh(`ln -s ../outside up && ln -s "$PWD/../outside" absolute && ln -s .. parent && ln -s .git repo && ln -s loop loop
		ln -s "$PWD/inside" home && ln -s /dev/zero zero && git add -A && git commit -qm links && mkdir build && mkfifo build/pipe`)
	var table [][]string
	for path, want := range map[string]string{
		"../outside": "outside the workspace", p.work + "/outside": "outside the workspace", "up": "outside the workspace",
		"absolute": "outside the workspace", "parent/outside": "outside the workspace", "zero": "outside the workspace",
		".git/config": ".git", "repo/config": ".git", "loop": "loop of symlinks",
	} {
		table = append(table,
			[]string{fmt.Sprintf(`read {"path": %q}`, path), "Error", want},
			[]string{fmt.Sprintf(`write {"path": %q, "content": "x"}`, path), "Error", want},
			[]string{fmt.Sprintf(`grep {"pattern": ".", "path": %q}`, path), "Error", want})
	}
	p.wantResults(append(table,
		[]string{`grep {"pattern": "canary"}`, "No matches."},
		[]string{`read {"path": "build/pipe"}`, "not a regular file"},
		[]string{`read {"path": "log:../journal.jsonl"}`, "no log named"},
		[]string{`move {"path": "inside", "to": "parent/stolen"}`, "outside the workspace"},
		[]string{`edit {"path": "home", "old": "fine", "new": "good"}`, "Edited inside"}))
	if got := p.sh("cat ../outside inside; git show powermode/task:inside"); got != "canary\nfine\ngood" {
		t.Errorf("got %q", got)
	}
}

// The checkout shows through the workspace, so a user's edit could otherwise supply the pass.
func TestUserEditsDuringTheRunProveNothing(t *testing.T) {
	t.Parallel()
	const elsewhere = `write {"path": "NOTES", "content": "not a fix"}`
	fixed := files{"calc.sh": "sum() {\n  echo 5\n}\n"}
	for name, test := range map[string]struct {
		saved files
		call  string
	}{
		"tracked file":            {fixed, elsewhere},
		"new file":                {files{"new/fix.sh": ""}, elsewhere},
		"file that a tool edits":  {fixed, `edit {"path": "calc.sh", "old": "sum() {", "new": "sum() { # not a fix"}`},
		"file that a shell edits": {fixed, `bash {"command": "echo '# not a fix' >>calc.sh"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject)
			script, err := modeltest.Script("debugger: " + test.call)
			p.must(err)
			p.serve(func(request modeltest.Request) modeltest.Reply {
				if request.Role == "explorer" {
					if err := test.saved.write(p.repo); err != nil {
						t.Error(err)
					}
				}
				return script(request)
			})
			const check = "test -f new/fix.sh || sh test.sh"
			r := p.powermode("run", p.task("verify: "+check+"\nmaxIterations: 1\nagent: debugger"))
			r.want(t, 1, "failed/max_iterations")
			p.sh(check + "; grep 'not a fix' " + r.out + "/task/changes.patch")
		})
	}
}
