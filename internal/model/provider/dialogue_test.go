package provider

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"powermode/internal/model"
	"powermode/internal/model/catalog"
	"powermode/internal/modeltest"
	"powermode/internal/session"
)

const dummyKey = "dummy-key-0123456789"

// routerTo sends every host to one test server, and hardly waits between attempts.
func routerTo(url string, settings Settings) *Router {
	router := NewRouter(func(name string) string {
		switch {
		case name == "AZURE_OPENAI_ENDPOINT":
			return url
		case strings.HasSuffix(name, "_BASE_URL"):
			return url + "/v1"
		}
		return dummyKey
	}, settings)
	router.firstWait = 10 * time.Microsecond
	return router
}

func overrideOutput(name string, tokens int) map[string]catalog.Override {
	return map[string]catalog.Override{name: {MaxOutput: tokens}}
}

// dialogue is a conversation that a test holds with a model.
type dialogue struct {
	t        testing.TB
	router   *Router
	request  model.Request
	faults   []session.Fault
	warnings []string
}

func newDialogue(t testing.TB, router *Router, name string) *dialogue {
	d := &dialogue{t: t, router: router}
	d.request = model.Request{
		Model: name, Role: "editor", Session: "editor-1", System: "Be brief.", Messages: []session.Message{session.Say("Fix it.")},
		Tools:     []model.Tool{{Name: "read", Description: "Reads a file.", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}},
		OnFault:   func(fault session.Fault) { d.faults = append(d.faults, fault) },
		OnWarning: func(text string) { d.warnings = append(d.warnings, text) },
	}
	return d
}

func (d *dialogue) say(text string) {
	d.request.Messages = append(d.request.Messages, session.Say(text))
}

// step gets a reply and completes its calls. It keeps the reply as a journal would give it back.
func (d *dialogue) step() session.Message {
	d.t.Helper()
	message, err := d.router.Complete(d.t.Context(), d.request)
	if err != nil {
		d.t.Fatal(err)
	}
	for _, call := range message.Calls() {
		call.Status, call.Output = session.CallCompleted, "The sky is green."
	}
	var kept session.Message
	if err := json.Unmarshal(toEcho(message), &kept); err != nil {
		d.t.Fatal(err)
	}
	d.request.Messages = append(d.request.Messages, kept)
	return kept
}

// fails asks, and returns an error that must end the task as the provider's.
func (d *dialogue) fails() error {
	d.t.Helper()
	message, err := d.router.Complete(d.t.Context(), d.request)
	if stop, ok := errors.AsType[*session.Stop](err); !ok || stop.Reason != session.Provider || len(message.Parts) > 0 {
		d.t.Fatalf("got %+v and %v, want only a provider's error", message, err)
	}
	return err
}

// eachProtocol runs a test once for each protocol, with a model that has a price.
func eachProtocol(t *testing.T, test func(t *testing.T, name string)) {
	for protocol, name := range map[protocol]string{chat: "xai/listed", responses: "openai/listed", messages: "anthropic/listed"} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// scripted opens a dialogue with a strict server that gives these replies, and then the last for ever.
func scripted(t testing.TB, name string, replies ...modeltest.Reply) (*dialogue, *modeltest.Server) {
	var mu sync.Mutex
	server := modeltest.Serve(func(modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		next := replies[0]
		replies = replies[min(1, len(replies)-1):]
		return next
	})
	t.Cleanup(server.Close)
	price := catalog.Override{Input: new(2.0), Output: new(10.0), CacheRead: new(0.2), CacheWrite: new(2.5)}
	return newDialogue(t, routerTo(server.URL, Settings{Overrides: map[string]catalog.Override{name: price}}), name), server
}

// tape is a server that plays back streams, each a list of events, and keeps the requests.
type tape struct {
	mu      sync.Mutex
	streams []string
	bodies  []string
}

// taped opens a dialogue with a tape. The last stream is repeated. A line of JSON becomes an event.
func taped(t testing.TB, name string, streams ...string) (*dialogue, *tape) {
	tape := &tape{streams: streams}
	server := httptest.NewServer(tape)
	t.Cleanup(server.Close)
	return newDialogue(t, routerTo(server.URL, Settings{}), name), tape
}

func (p *tape) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	stream := p.streams[min(len(p.bodies), len(p.streams)-1)]
	p.bodies = append(p.bodies, string(body))
	for line := range strings.Lines(stream) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "{") || line == "[DONE]" {
			line = "data: " + line + "\n"
		}
		_, _ = w.Write([]byte(line + "\n")) // the client may have had enough
	}
}

// sent is the latest request's body.
func (p *tape) sent() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bodies[len(p.bodies)-1]
}

// holds asserts that text has each piece or, for one that starts with !, lacks it.
func holds(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if bare, absent := strings.CutPrefix(piece, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %s in\n%s", piece, text)
		}
	}
}

// outline gives a reply's parts as one line.
func outline(message session.Message) string {
	var parts []string
	for _, part := range message.Parts {
		if part.Call != nil {
			part.Text = part.Call.Tool + part.Call.Input
		}
		parts = append(parts, string(part.Type)+":"+part.Text)
	}
	return strings.Join(parts, " | ")
}

// events makes a tape's stream for Messages, where each event is also named on a line of its own.
func events(data ...string) string {
	var stream strings.Builder
	for _, event := range data {
		stream.WriteString("event: " + strings.Split(event, `"`)[3] + "\n" + event + "\n")
	}
	return stream.String()
}
