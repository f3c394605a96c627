package main

import (
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

// protocolModels has a model for each protocol.
var protocolModels = []string{"scripted", "openai/scripted", "anthropic/scripted"}

const sumTask = "goal: Make sum add.\nverify: sh test.sh\n"

// serveAll is serve for every protocol.
func (p *project) serveAll(model modeltest.Model) {
	p.serve(model)
	p.env = append(p.env, "ANTHROPIC_BASE_URL="+p.server.URL, "ANTHROPIC_API_KEY="+dummyKey)
	p.t.Cleanup(func() {
		if err := p.server.Refusals(); err != nil {
			p.t.Error(err)
		}
	})
}

// sumFixer answers from the request alone, so that asking twice changes nothing. Running its edit twice would.
func sumFixer(request modeltest.Request) modeltest.Reply {
	switch {
	case request.Role == "verifier":
		return modeltest.Reply{Calls: []modeltest.Call{{Tool: "verdict", Arguments: `{"met": true, "reason": "It adds."}`}}}
	case request.Role != "editor" || strings.Contains(request.String(), "[tool] "):
		return modeltest.Reply{Reasoning: "So be it.", Text: "It subtracted."}
	}
	return modeltest.Reply{Reasoning: "The sign is wrong.", Calls: []modeltest.Call{
		{Tool: "edit", Arguments: `{"path": "calc.sh", "old": "sum() {", "new": "# Adds.\nsum() {"}`},
		{Tool: "edit", Arguments: `{"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}`},
	}}
}

func TestRolesUseDifferentProviders(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{".neuralinverseagent": `{
		"models": {"editor": "anthropic/claude-opus-5-5", "verifier": "openai/gpt-5.6"},
		"effort": {"editor": "high"},
		"modelInfo": {
			"gpt-4.1": {"input": 1, "output": 1},
			"anthropic/claude-opus-5-5": {"input": 4, "output": 1, "cacheRead": 0.5, "cacheWrite": 5}
		}
	}`})
	p.serveAll(func(request modeltest.Request) modeltest.Reply {
		reply := sumFixer(request)
		reply.Usage = &session.Usage{Input: 1000, Output: 100, CacheRead: 2000, CacheWrite: 400}
		return reply
	})
	r := p.powermode("run", p.task(sumTask+"budget: {usd: 1}"), "--model", "gpt-4.1")
	r.want(t, 0, "passed/red_to_green")
	for _, request := range p.server.Requests() {
		want := map[string]string{"explorer": "/v1/chat/completions", "editor": "/v1/messages", "verifier": "/v1/responses"}[request.Role]
		if effort := strings.Contains(string(request.Body), `"effort":"high"`); request.Path != want || effort != (request.Role == "editor") {
			t.Errorf("the %s asked at %s, with effort: %t", request.Role, request.Path, effort)
		}
	}
	if editor := r.UsageByRole["editor"]; fmt.Sprintf("%.4f", *editor.CostUSD) != "0.0142" || *r.Usage.CostUSD <= *editor.CostUSD || r.Usage.CacheRead != 8000 {
		t.Errorf("the editor cost $%g of $%g", *editor.CostUSD, *r.Usage.CostUSD)
	}
}

func TestRandomFaultsChangeNothing(t *testing.T) {
	t.Parallel()
	soon := map[string]string{"Retry-After": "0"}
	faults := []modeltest.Fault{
		{Status: 429, Header: soon}, {Status: 500}, {Status: 503}, {Status: 529, Header: soon}, {Status: 200, Body: `{"error": {"code": 502}}`},
		{Break: modeltest.Cut}, {Break: modeltest.Reset}, {Break: modeltest.Reset, Early: true}, {Break: modeltest.Overloaded},
	}
	var injected atomic.Int32
	run := func(t *testing.T, seed int, rate float64) (tree string) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		p := newProject(t, calcProject)
		p.serveAll(func(request modeltest.Request) modeltest.Reply {
			mu.Lock()
			defer mu.Unlock()
			reply := sumFixer(request)
			if random.Float64() < rate {
				reply.Fault = faults[random.IntN(len(faults))]
				injected.Add(1)
			}
			return reply
		})
		p.powermode("run", p.task(sumTask), "--model", protocolModels[seed%len(protocolModels)]).want(t, 0, "passed/red_to_green")
		return p.sh("git rev-parse powermode/task^{tree}")
	}
	clean := run(t, 0, 0)
	var runs errgroup.Group
	runs.SetLimit(8) // they mostly wait
	for seed := range 100 {
		runs.Go(func() error {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				if tree := run(t, seed, 0.3); tree != clean {
					t.Errorf("tree %s, want %s", tree, clean)
				}
			})
			return nil
		})
	}
	if _ = runs.Wait(); injected.Load() < 100 {
		t.Errorf("only %d requests failed", injected.Load())
	}
}

func TestSmallModelsAreCorrected(t *testing.T) {
	t.Parallel()
	for _, name := range protocolModels {
		p := newProject(t, calcProject)
		slips := make(chan modeltest.Reply, 4)
		slips <- modeltest.Reply{}
		slips <- modeltest.Reply{Text: `<tool_call>{"name": "edit", "arguments": {}}</tool_call>`}
		slips <- modeltest.Reply{Calls: []modeltest.Call{{Tool: "edit", Arguments: `{path: 'calc.sh'`}, {Tool: "edit file", Arguments: `{}`}}}
		slips <- modeltest.Reply{Calls: []modeltest.Call{{Tool: "write", Arguments: `{"path": "half.txt", "content": "x"}`}}, Truncated: true}
		p.serveAll(func(request modeltest.Request) modeltest.Reply {
			if request.Role == "editor" && len(slips) > 0 {
				return <-slips
			}
			if !strings.Contains(request.String(), "# Adds.") {
				request.Messages = nil
			}
			return sumFixer(request)
		})
		r := p.powermode("run", p.task(sumTask), "--model", name)
		r.want(t, 0, "passed/red_to_green")
		for _, want := range []string{"was empty", "as text", "JSON", "output limit"} {
			if !strings.Contains(p.asked("editor"), want) {
				t.Errorf("%s was never told %q:\n%s", name, want, p.asked("editor"))
			}
		}
		if r.Summary.Files != 1 {
			t.Errorf("%s: a truncated call ran", name)
		}
	}
}

func TestAModelThatSaysNothingIsGivenUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.serveAll(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{} })
	if r := p.powermode("run", p.task(sumTask)); r.exit != 1 || len(p.server.Requests()) > 40 {
		t.Errorf("exit %d after %d requests\n%s", r.exit, len(p.server.Requests()), r.stderr)
	}
}

func TestProxiesAndPrivateAuthorities(t *testing.T) {
	t.Parallel()
	for _, name := range protocolModels {
		p := newProject(t, calcProject)
		p.serveAll(sumFixer)
		secure := httptest.NewTLSServer(p.server)
		t.Cleanup(secure.Close)
		p.must(files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))}.write(p.work))
		run := func(url string, env ...string) result {
			p.env = append(append(p.env, "OPENAI_BASE_URL="+url+"/v1", "ANTHROPIC_BASE_URL="+url), env...)
			return p.powermode("run", p.task(sumTask), "--model", name, "--fresh")
		}
		untrusted := run(secure.URL)
		if untrusted.want(t, 3, "error/provider"); !strings.Contains(untrusted.Detail, "SSL_CERT_FILE") {
			t.Error(untrusted.Detail)
		}
		run(secure.URL, "SSL_CERT_FILE="+filepath.Join(p.work, "ca.pem")).want(t, 0, "passed/red_to_green")

		// Go never proxies localhost, but does proxy this name for it. Nothing listens on the port.
		proxy := httptest.NewServer(p.server)
		t.Cleanup(proxy.Close)
		run("http://model.localhost:1", "HTTP_PROXY="+proxy.URL).want(t, 0, "passed/red_to_green")
	}
}
