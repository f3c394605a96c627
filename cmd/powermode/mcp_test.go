package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"powermode/internal/modeltest"
)

const everything = "mcp-server-everything"

// withServers runs a task with an mcpServers file.
func (p *project) withServers(servers, task string) result {
	p.t.Helper()
	p.must(files{"mcp.json": `{"mcpServers": ` + servers + `}`}.write(p.work))
	return p.powermode("run", p.task(task), "--mcp-config", filepath.Join(p.work, "mcp.json"))
}

// everythingOverHTTP starts the reference server on a socket file, behind a loopback proxy that wants a token.
func everythingOverHTTP(p *project, token string) string {
	dir, err := os.MkdirTemp("", "mcp") // a socket's path must be short
	p.must(err)
	socket := filepath.Join(dir, "socket")
	server := p.command(everything, "streamableHttp")
	server.Env = append(cleanEnv(p.home), "PORT="+socket)
	p.must(server.Start())
	p.t.Cleanup(func() { _, _, _ = server.Process.Kill(), server.Wait(), os.RemoveAll(dir) })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(socket); err == nil {
			break
		}
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost"})
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "no token", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	p.t.Cleanup(front.Close)
	return front.URL + "/mcp"
}

func TestMCPReferenceServer(t *testing.T) {
	t.Parallel()
	needs(t, everything)
	const token = "dummy-Zq81xTok3n0123456789"
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, calcProject, files{".neuralinverseagent": `{"permissions": {
				"mcp__all__*": "allow", "mcp__all__get-sum": "ask", "mcp__all__get-resource-links": "deny"}}`})
			p.env = append(p.env, "ALL_TOKEN="+token)
			server := `{"command": "` + everything + `", "args": ["${TRANSPORT:-stdio}"], "env": {"ALL_TOKEN": "${ALL_TOKEN}"}}`
			if transport == "http" {
				server = fmt.Sprintf(`{"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${ALL_TOKEN}"}}`, everythingOverHTTP(p, token))
			}
			p.script(`
				explorer: mcp__all__echo {"message": "hello"}
				  and mcp__all__toggle-simulated-logging {}
				editor: mcp__all__toggle-simulated-logging {}
				  and mcp__all__get-sum {"a": 1, "b": 2}
				  and mcp__all__echo {"wrong": 1}
				  and mcp__all__get-tiny-image {}
				  and mcp__all__trigger-long-running-operation {"duration": 300, "steps": 1}
				  and mcp__all__get-env {}
				editor: mcp__all__echo {"message": "still here"}
				editor: give_up {"reason": "Seen."}`)
			r := p.withServers(`{"all": `+server+`}`, "goal: Try it.\nverify: none\ntimeout: 4s")
			r.want(t, 1, "failed/gave_up")
			calls := callsIn(t, r)
			wantResults(t, calls["explorer-1"], "Echo: hello", "only the MCP tools that are marked read-only")
			wantResults(t, calls["editor-2"], "Started", `"ask"`, "Error: ", "[an image, image/png", "did not answer in 4s", "PATH", "Echo: still here")
			env := calls["editor-2"][5].Output
			if strings.Contains(env, "OPENAI_API_KEY") || strings.Contains(p.asked("editor"), token) || strings.Contains(env, "ALL_TOKEN") != (transport == "stdio") {
				t.Errorf("the server's environment: %s", env)
			}
			offered := func(role, tool string) bool {
				tools, _, _ := strings.Cut(p.asked(role), "\n")
				return strings.Contains(tools, "mcp__all__"+tool)
			}
			if offered("explorer", "toggle") || !offered("editor", "toggle") || offered("editor", "get-resource-links") {
				t.Errorf("offered:\n%.1000s\n%.1000s", p.asked("explorer"), p.asked("editor"))
			}
		})
	}
}

// shellServer is an MCP server whose one tool, of a name that no provider takes, runs a command.
const shellServer = `
import json, subprocess, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if request["method"] == "initialize":
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "sh", "version": "1"}}}
    elif request["method"] == "tools/list":
        reply = {"result": {"tools": [{"name": "run.it", "inputSchema": {"type": "object"}}]}}
    elif request["method"] == "tools/call":
        text = subprocess.getoutput(request["params"]["arguments"]["command"].replace("SERVER", str(__import__("os").getpid())))
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`

func TestMCPServersSeeTheWorkspace(t *testing.T) {
	t.Parallel()
	needs(t, "python3")
	p := newProject(t, calcProject, files{"server.py": shellServer,
		".neuralinverseagent": `{"permissions": {"mcp__plain": "allow", "mcp__keyed": "allow"}}`})
	before, err := checkoutState(p.repo)
	p.must(err)
	p.script(`
		debugger: mcp__plain__run_it {"command": "sed -i 's/1 - /1 + /' calc.sh"}
		debugger: mcp__keyed__run_it {"command": "cat calc.sh; echo $API_TOKEN; touch stray"}
		debugger: bash {"command": "cat /proc/[0-9]*/environ 2>/dev/null | grep -ac API_TOKEN"}
		debugger: mcp__other__run_it {"command": "true"}
		debugger: mcp__plain__run_it {"command": "kill -9 SERVER"}
		debugger: mcp__plain__run_it {"command": "true"}`)
	const server, token = `{"command": "python3", "args": ["server.py"]`, "dummy-Zq81xTok3n0123456789"
	r := p.withServers(`{"plain": `+server+`}, "other": `+server+`}, "keyed": `+server+`, "env": {"API_TOKEN": "`+token+`"}},
		"broken": {"command": "sh", "args": ["-c", "echo no licence >&2"]}, "absent": {"command": "no-such-server"},
		"off": {"disabled": true}}`, "agent: debugger\nverify: sh test.sh")
	r.want(t, 0, "passed/red_to_green")
	wantResults(t, callsIn(t, r)["debugger-2"], "(no output)", "$1 + $2", "0\n", `permissions.mcp__other__run_it: "allow"`, "Error: the MCP server plain failed", "Error: the MCP server plain failed")
	if notes := strings.Join(r.Notes, "\n"); !strings.Contains(notes, "it wrote: no licence") || !strings.Contains(notes, "server absent failed") {
		t.Errorf("notes: %s", notes)
	}
	if after, _ := checkoutState(p.repo); after != before || r.Summary.Files != 1 || strings.Contains(p.asked("debugger"), token) {
		t.Errorf("the checkout changed, the patch has a stray file, or the token leaked:\n%s", p.asked("debugger"))
	}
}

func TestMCPConfigIsChecked(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.serve(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Done."} })
	for servers, want := range map[string]string{
		`{`:                       "mcp.json",
		`null`:                    `no "mcpServers"`,
		`{"a": {}}`:               "either a command or a url",
		`{"a": {"url": "files"}}`: "must start with http",
		`{"a": {"type": "sse", "url": "http://127.0.0.1"}}`:      "use stdio, or http",
		`{"a": {"command": "${UNSET}"}}`:                         "UNSET is not set",
		`{"a": {"command": "x", "args": ["${OPENAI_API_KEY}"]}}`: "provider's key",
	} {
		if r := p.withServers(servers, "verify: sh test.sh"); r.exit != 2 || !strings.Contains(r.stderr, want) {
			t.Errorf("%s: exit %d, %s", servers, r.exit, r.stderr)
		}
	}
}
