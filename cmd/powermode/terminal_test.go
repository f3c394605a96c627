package main

import (
	"strings"
	"testing"

	"powermode/internal/session"
)

// inTerminal has a Verifier make terminal calls, one a step, and returns them.
func inTerminal(t *testing.T, config string, inputs ...string) (result, []session.Call) {
	t.Helper()
	p := newProject(t, calcProject, files{".neuralinverseagent": config, "sub/page.txt": "served"})
	p.script("verifier: terminal " + strings.Join(inputs, "\nverifier: terminal ") + "\n" + `verifier: verdict {"met": true, "reason": "Fine."}`)
	r := p.powermode("run", p.task("agent: verifier\ngoal: Try it."))
	r.want(t, 0, "answered")
	return r, callsIn(t, r)["verifier-1"]
}

func TestTerminalIsAPersistentPty(t *testing.T) {
	t.Parallel()
	_, calls := inTerminal(t, "{}",
		`{"command": "cd sub; export GREETING=hello; test -t 0 && test -t 1 && echo on a tty", "wait": 30}`,
		`{"command": "echo $GREETING\ncat page.txt; false", "wait": 30}`,
		`{"command": "printf 'name? '; read name; echo hi $name", "until": "name?"}`,
		`{"command": "echo too soon"}`,
		`{"input": "Ada\n", "wait": 30}`,
		`{"command": "sh -c 'echo asleep; exec sleep 300'", "until": "asleep"}`,
		`{"input": "\u0003", "wait": 30}`,
		`{"command": "seq 200000", "wait": 60}`,
		`{"command": "exit 3", "wait": 30}`,
		`{}`,
	)
	wantResults(t, calls, "on a tty\n[exit 0]", "hello\nserved\n[exit 1]", `[saw "name?"] [still running]`, "is busy", "hi Ada\n[exit 0]",
		"[still running]", "[exit 130]", "200000\n[exit 0]", "[exit 3] [the terminal is closed]", `no terminal "main" is open`)
	if flood := calls[7].Output; len(flood) > 13<<10 || !strings.Contains(flood, "earlier bytes are dropped") {
		t.Errorf("a flood gave %d bytes", len(flood))
	}
}

func TestTerminalServesAndIsQueried(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	const fetch = `{"command": "python3 -c \"import urllib.request as u; print(u.urlopen('http://127.0.0.1:8123/sub/page.txt').read())\"", "wait": 30}`
	_, calls := inTerminal(t, "{}",
		`{"name": "server", "command": "python3 -m http.server 8123 --bind 127.0.0.1", "port": 8123}`,
		fetch,
		`{"name": "server", "kill": true}`,
		fetch,
		`{"name": "server", "command": "no-such-server", "port": 8123}`,
	)
	wantResults(t, calls, "[saw port 8123] [still running]", "b'served'", "GET /sub/page.txt", "Connection refused", "[did not see port 8123] [exit 127]")
}

func TestTerminalInputPassesThePolicy(t *testing.T) {
	t.Parallel()
	r, calls := inTerminal(t, `{"blockedCommands": ["rm -rf"], "autoApproval": {"terminalCommands": ["ls", "rm", "sed", "exec sed"]}}`,
		`{"command": "rm -rf sub"}`,
		`{"command": "uname"}`,
		`{"input": "rm -r", "wait": 0.01}`,
		`{"input": "f sub\n"}`,
		`{"input": "\u0003", "wait": 30}`,
		`{"command": "ls sub", "wait": 30}`,
		`{"name": "program", "command": "exec sed s/y/got-it/", "wait": 0.01}`,
		`{"name": "program", "input": "y\n\u0004", "wait": 30}`,
	)
	wantResults(t, calls, "blockedCommands", "terminalCommands", "[exit 0]", "blockedCommands", "[exit 130]", "page.txt", "[still running]", "got-it")
	if len(r.Denials) != 3 {
		t.Errorf("denials: %v", r.Denials)
	}
}

func TestTerminalsEndWithTheTurn(t *testing.T) {
	t.Parallel()
	needs(t, "flock")
	for _, sandbox := range []string{"auto", "none"} {
		p := newProject(t, calcProject, files{".neuralinverseagent": `{"autoApproval": {"terminalCommands": ["*"]}}`})
		p.script(`
		debugger: terminal {"command": "nohup flock test.sh sh -c 'echo held >&3; exec sleep 300' 3>&1 >/dev/null 2>&1 &", "until": "held"}
		debugger: bash {"command": "flock -n test.sh echo free"}
		debugger: say Not yet.
		debugger: bash {"command": "flock -w 20 test.sh echo free"}
		debugger: give_up {"reason": "Seen enough."}`)
		r := p.powermode("run", p.task("agent: debugger\nverify: sh test.sh"), "--sandbox", sandbox)
		r.want(t, 1, "failed/gave_up")
		wantResults(t, callsIn(t, r)["debugger-2"], `[saw "held"]`, "[exit 1]", "free")
	}
}
