package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"powermode/internal/modeltest"
	"powermode/report"
)

func TestPageInChromium(t *testing.T) {
	needs(t, "chromium")
	t.Parallel()
	const hostile = `</pre></title><script>document.body.remove()</script><img src=x onerror=document.body.remove()>`
	p := newProject(t, calcProject)
	p.script(`editor: edit {"path": "calc.sh", "old": "$1 - $2))", "new": "$1 + $2)) # ` + hostile + `"}
		and think Thought ` + hostile + `
		editor: say Answer ` + hostile)
	r := p.powermode("run", "--goal", "Goal "+hostile, "--verify", "echo 'Output "+hostile+"'; sh test.sh")
	r.want(t, 0, "passed/red_to_green")

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + filepath.Join(p.home, "chromium"),
		"--dump-dom", "file://" + filepath.Join(r.out, report.HTMLName),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root with one
	}
	dom, err := p.command("chromium", args...).Output()
	p.must(err)
	root, err := html.Parse(strings.NewReader(string(dom)))
	p.must(err)
	var text strings.Builder
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data + "\n")
		} else if node.Data == "script" || node.Data == "img" || node.Data == "link" {
			t.Errorf("the page has a <%s>", node.Data)
		}
	}
	for _, want := range []string{
		"\npassed\n", "\nfailed, exit 1\n", "\nTimeline\n", "\nCost\n", "\neditor-2\n", "\n-  echo $(($1 - $2))\n",
		"\n+  echo $(($1 + $2)) # " + hostile, "Goal " + hostile, "\nOutput " + hostile, "\nThought " + hostile, "\nAnswer " + hostile,
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the page lacks the text %q", want)
		}
	}
}

// terminal runs a shell command in a tmux of the project's own, and returns a function that waits for the
// screen, with its colours, to match a pattern.
func (p *project) terminal(command string) (await func(pattern string) string) {
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	p.must(err)
	p.env = append(p.env, "TMUX_TMPDIR="+dir, "COMMAND="+command+`; echo "exit $?"; read -r _`)
	p.sh(`tmux -f /dev/null new-session -d -x 100 -y 40 sh -c "trap : INT; $COMMAND"`)
	p.t.Cleanup(func() {
		p.sh("tmux kill-server")
		p.must(os.RemoveAll(dir))
	})
	return func(pattern string) (screen string) {
		p.t.Helper()
		for range 1200 {
			if screen = p.sh("tmux capture-pane -p -e"); regexp.MustCompile(pattern).MatchString(screen) {
				return screen
			}
			time.Sleep(50 * time.Millisecond)
		}
		p.t.Fatalf("the screen never matched %q:\n%s", pattern, screen)
		return ""
	}
}

func TestLiveView(t *testing.T) {
	needs(t, "tmux")
	t.Parallel()
	p := newProject(t, calcProject)
	p.must(files{
		"tasks/a.yaml": `verify: "true"`, "tasks/b.yaml": "verify: sh test.sh", "tasks/c.yaml": "goal: Say more.\nverify: 'true'",
	}.write(p.work))
	p.serve(func(request modeltest.Request) modeltest.Reply {
		switch {
		case !strings.Contains(request.String(), "Say more."):
			return modeltest.Reply{Reasoning: "Perhaps \x1b[2Jthe sign", Fault: modeltest.Fault{Break: modeltest.Silence}}
		case request.Role == "editor" && len(request.Messages) < 3:
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "write", Arguments: `{"path": "more.txt", "content": "more"}`}}}
		case request.Role == "verifier":
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "bash", Arguments: `{"command": "sleep 600"}`}}}
		}
		return modeltest.Reply{Text: "Done."}
	})
	await := p.terminal("powermode run ../tasks --jobs 2 --out ../out")
	await(`explorer-1 · step 1.*\n.*Perhaps the sign`)
	await(`verifier-3 · step 1.*\n.*38;2;224;168;78mbash\S* sleep 600`)
	await(`━.* 1/3 .*\d+ tokens`)
	if listing := p.sh("powermode sessions ../out"); !strings.Contains(listing, "task b: running") {
		t.Error(listing)
	}
	p.sh("tmux send-keys C-c")
	if screen := await(`exit 130`); strings.Contains(screen, "Ctrl-C") || !strings.Contains(screen, "\n[b] cancelled") || !strings.Contains(screen, "\n[c] cancelled") {
		t.Errorf("the panel should be gone, and the log should stay:\n%s", screen)
	}
	var written report.Report
	p.must(json.Unmarshal([]byte(p.sh("cat ../out/report.json")), &written))
	if got := written.Tally(); got != "3 tasks: 2 cancelled, 1 unchanged" {
		t.Error(got)
	}
}

func TestLiveViewOutlivesItsTerminal(t *testing.T) {
	needs(t, "tmux")
	t.Parallel()
	p := newProject(t, calcProject)
	p.terminal("powermode run --verify 'sleep 600' --out ../out")("Ctrl-C stops")
	p.sh("tmux new-window sleep 600 && tmux kill-window -t :0")
	p.sh("for _ in $(seq 600); do grep -qs cancelled ../out/summary.md && exit; sleep 0.1; done; exit 1")
}

func TestPlainLinesOnATerminal(t *testing.T) {
	needs(t, "tmux")
	for _, setting := range []string{"NO_COLOR=1", "CI=true", "TERM=dumb"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject)
			p.serve(func(modeltest.Request) modeltest.Reply {
				return modeltest.Reply{Fault: modeltest.Fault{Break: modeltest.Silence}}
			})
			await := p.terminal(setting + " powermode run --verify 'sh test.sh'")
			screen := await(`baseline: sh test.sh: failed`)
			p.sh("tmux send-keys C-c")
			if await(`exit 130`); strings.Contains(screen, "\x1b") {
				t.Errorf("there is colour in\n%s", screen)
			}
		})
	}
}
