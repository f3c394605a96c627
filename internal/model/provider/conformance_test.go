package provider

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

func reading(thought string) modeltest.Reply {
	return modeltest.Reply{Reasoning: thought, Text: "Looking.", Calls: []modeltest.Call{{Tool: "read", Arguments: `{"path":"é.go"}`}, {Tool: "read", Arguments: `{"path":"b"}`}}}
}

var done = modeltest.Reply{Text: "Done."}

func lastRequest(server *modeltest.Server) modeltest.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

func TestConversation(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		d, server := scripted(t, name, reading("First <thought>."), reading("Second thought."), done)
		streamed := map[session.PartType]string{}
		d.request.OnDelta = func(delta session.Delta) { streamed[delta.Type] += delta.Text }
		first := d.step()
		if got, want := outline(first), `reasoning:First <thought>. | text:Looking. | tool:read{"path":"é.go"} | tool:read{"path":"b"}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if len(streamed) != 2 || streamed[session.Reasoning] != "First <thought>." || streamed[session.Text] != "Looking." {
			t.Errorf("streamed %q", streamed)
		}
		d.step()
		d.say("Go on.")
		d.step()
		request := lastRequest(server)
		holds(t, request.String(), "== editor on listed; tools: read", "[system] Be brief.", "[user] Fix it.", "[tool] The sky is green.", "[user] Go on.")
		holds(t, string(request.Body), "Second thought.")
		holds(t, request.Header.Get("Authorization"), "Bearer "+dummyKey)
		if err := server.Refusals(); err != nil {
			t.Error(err)
		}
	})
}

// The other tests are worth something only if the servers refuse what is wrong.
func TestServersAreStrict(t *testing.T) {
	damages := map[string][]string{
		"unknown field":     {`"model":`, `"temperament":1,"model":`},
		"unpaired call":     {`"tool_call_id":"call_1_0"`, `"tool_call_id":"x"`, `output","call_id":"call_1_0"`, `output","call_id":"x"`, `"tool_use_id":"call_1_0"`, `"tool_use_id":"x"`},
		"altered reasoning": {`"Hm."`, `"Ah."`, `"486d2e"`, `"00"`},
		"missing reasoning": {`,"reasoning_content":"Hm."`, ``, `"encrypted_content":"486d2e",`, ``, `"type":"thinking"`, `"type":"redacted_thinking"`},
	}
	eachProtocol(t, func(t *testing.T, name string) {
		d, server := scripted(t, name, reading("Hm."), done)
		d.step()
		d.step()
		good := lastRequest(server)
		for damage, edits := range damages {
			if status := resend(server, good, strings.NewReplacer(edits...).Replace(string(good.Body))); status != 400 {
				t.Errorf("%s: HTTP %d", damage, status)
			}
		}
		if status := resend(server, good, string(good.Body)); status != 200 {
			t.Errorf("undamaged: HTTP %d", status)
		}
	})
}

func TestUsageIsPriced(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		want := session.Usage{Input: 1000, Output: 500, Reasoning: 300, CacheRead: 20_000, CacheWrite: 4000}
		d, _ := scripted(t, name, modeltest.Reply{Text: "Done.", Usage: &want})
		got := d.step().Usage
		cost := *got.CostUSD
		if got.CostUSD = nil; got != want || math.Abs(cost-0.021) > 1e-12 {
			t.Errorf("got %+v at $%g", got, cost)
		}
	})
}

func TestUnreportedUsageIsEstimated(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		d, _ := scripted(t, name, modeltest.Reply{Text: strings.Repeat("four", 100), Usage: &session.Usage{}})
		if got := d.step().Usage; !got.Estimated || got.Input == 0 || *got.CostUSD == 0 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestTruncatedReplyIsMarked(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		d, _ := scripted(t, name, modeltest.Reply{Calls: []modeltest.Call{{Tool: "read", Arguments: `{"pa`}}, Truncated: true}, done)
		if !d.step().Truncated || d.step().Truncated {
			t.Error("only the first reply hit the limit")
		}
	})
}

// oddReplies are what small models produce.
var oddReplies = []modeltest.Reply{
	{},
	{Text: " \n"},
	{Reasoning: "Only a thought."},
	{Calls: []modeltest.Call{{Tool: "read", Arguments: `{path: 'a'}`}}},
	{Calls: []modeltest.Call{{Tool: "read", Arguments: `["a"]`}, {Tool: "read"}}},
	{Reasoning: "Hm.", Calls: []modeltest.Call{{Tool: "functions.read file", Arguments: `null`}}},
	{Text: `<tool_call>{"name": "read"}</tool_call>`},
	reading("A thought."),
	reading(""),
}

// Whatever the model says, and however the history is then shortened, a strict server accepts it.
func TestAnyHistoryIsAccepted(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		random := rand.New(rand.NewPCG(1, 2))
		var replies []modeltest.Reply
		for range 80 {
			replies = append(replies, oddReplies[random.IntN(len(oddReplies))])
		}
		d, server := scripted(t, name, replies...)
		for range replies {
			message := d.step()
			if calls := message.Calls(); len(calls) == 0 || random.IntN(3) == 0 {
				d.say("Go on.")
			} else if random.IntN(3) == 0 {
				calls[0].Output = ""
			}
			switch past := d.request.Messages; random.IntN(8) {
			case 0:
				d.request.Messages = slices.Concat([]session.Message{session.Say("A summary.")}, past[len(past)/2:])
			case 1:
				for _, call := range past[random.IntN(len(past))].Calls() {
					call.Output = "(dropped)"
				}
			}
		}
		if err := server.Refusals(); err != nil {
			t.Error(err)
		}
	})
}

func TestEscalationAcrossProviders(t *testing.T) {
	names := []string{"anthropic/a", "openai/b", "xai/c", "anthropic/d", "mistral/e", "openai/f"}
	var replies []modeltest.Reply
	for _, name := range names {
		replies = append(replies, reading("Thought of "+name))
	}
	d, server := scripted(t, names[0], replies...)
	for _, d.request.Model = range names {
		d.step()
		holds(t, string(lastRequest(server).Body), "!Thought of")
	}
}

func TestBoundThinking(t *testing.T) {
	for change, edit := range map[string]func(d *dialogue){
		"a trimmed result": func(d *dialogue) { d.request.Messages[1].Calls()[0].Output = "(dropped)" },
		"a masked secret":  func(d *dialogue) { d.request.Messages[2].Parts[0].Text = "Thought ***" },
	} {
		t.Run(change, func(t *testing.T) {
			d, server := scripted(t, "anthropic/x", reading("Thought 1"), reading("Thought 2"), reading("Thought 3"), reading("Thought 4"), done)
			d.step()
			d.step()
			d.step()
			edit(d)
			d.step()
			d.step()
			holds(t, string(lastRequest(server).Body), "Thought 1", "!Thought 2", "!Thought ***", "!Thought 3", "Thought 4")
			if err := server.Refusals(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestRefusedReasoningIsDroppedForGood(t *testing.T) {
	refused := failing(400, `{"error":{"message":"messages.1.content.0: Invalid `+"`signature` in `thinking`"+` block"}}`)
	d, server := scripted(t, "anthropic/x", modeltest.Reply{Reasoning: "Thought 1", Text: "Hm."}, refused, reading("Thought 2"), done)
	d.step()
	d.say("Go on.")
	d.step()
	d.step()
	holds(t, string(lastRequest(server).Body), "!Thought 1", "Thought 2")
	if len(d.faults) != 1 {
		t.Errorf("faults: %+v", d.faults)
	}
}

func TestEffortAndCaching(t *testing.T) {
	for _, c := range []struct {
		model, effort string
		want          []string
	}{
		{"anthropic/claude-opus-5-5", "", []string{
			`"max_tokens":64000`, `"type":"adaptive"`, "!effort", "!tool_choice", "!temperature",
		}},
		{"anthropic/claude-opus-5-5", "high", []string{`"type":"adaptive"`, `"output_config":{"effort":"high"}`, "!budget_tokens"}},
		{"anthropic/claude-opus-5-5", "none", []string{`"effort":"low"`, "!disabled"}},
		{"anthropic/claude-haiku-4-5", "low", []string{`"budget_tokens":2048`, "!output_config"}},
		{"anthropic/claude-haiku-4-5", "none", []string{`!"thinking"`}},
		{"openai/gpt-5.6", "high", []string{`"effort":"high"`, `"summary":"auto"`, `"prompt_cache_key"`, `"store":false`}},
		{"openai/gpt-4.1", "high", []string{"!reasoning"}},
		{"xai/grok", "low", []string{`"reasoning_effort":"low"`}},
		{"xai/grok-4.7", "", []string{"!reasoning"}},
		{"anthropic/claude-sonnet-4-6", "", []string{`"type":"adaptive"`}},
		{"anthropic/claude-sonnet-4-5", "", []string{`"budget_tokens":8192`}},
		{"anthropic/claude-unlisted", "", []string{`"type":"adaptive"`}},
		{"anthropic/kimi", "", []string{`!"thinking"`}},
		{"openai/gpt-5.1", "", []string{`"effort":"medium"`}},
		{"openai/gpt-5.4", "none", []string{`"effort":"none"`}},
		{"openai/gpt-4.1", "", []string{"!reasoning"}},
		{"azure/prod", "", []string{`"effort":"medium"`, `"input":`}},
		{"gpt-5.2", "", []string{`"reasoning_effort":"medium"`, `"max_completion_tokens"`}},
		{"gemini/gemini-2.5-flash-lite", "", []string{`"reasoning_effort":"medium"`}},
		{"mistral/mistral-medium-latest", "", []string{`"reasoning_effort":"high"`, `"prompt_cache_key":"powermode-`}},
		{"groq/openai/gpt-oss-120b", "", []string{"!reasoning", "!prompt_cache_key", `"max_completion_tokens":32768`}},
		{"ollama/x", "", []string{"!reasoning", "!cache"}},
	} {
		t.Run(c.model+" "+c.effort, func(t *testing.T) {
			d, server := scripted(t, c.model, done)
			d.router.settings.Effort = map[string]string{"editor": c.effort, "verifier": "max"}
			d.step()
			holds(t, string(lastRequest(server).Body), c.want...)
		})
	}
	d, server := scripted(t, "anthropic/x", reading(""))
	for step, want := range []int{2, 3, 3} {
		d.step()
		if got := strings.Count(string(lastRequest(server).Body), `"cache_control":{"type":"ephemeral"}`); got != want {
			t.Errorf("step %d has %d cache marks, want %d", step, got, want)
		}
	}
}

func TestRefusedExtrasAreLeftOut(t *testing.T) {
	for _, c := range []struct{ model, message, field string }{
		{"openai/gpt-5.6", "Your organization must be verified to generate reasoning summaries.", `"summary"`},
		{"openai/new", "Encrypted content is not supported with this model.", `"include"`},
		{"openai/new", "Unknown parameter: 'prompt_cache_key'.", "prompt_cache_key"},
		{"local", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", `"max_tokens"`},
		{"claude-x", "messages.0.content.0.cache_control: Extra inputs are not permitted", "cache_control"},
		{"openai/gpt-5-pro", "Unsupported value: 'medium' is not supported for 'reasoning.effort'.", `"effort"`},
		{"anthropic/claude-old", "adaptive thinking is not supported on this model", `"adaptive"`},
		{"local", "stream_options: Extra inputs are not permitted", "stream_options"},
	} {
		refused := failing(400, fmt.Sprintf(`{"error":{"message":%q}}`, c.message))
		d, server := scripted(t, c.model, refused, done)
		d.step()
		d.say("Go on.")
		d.step()
		holds(t, string(server.Requests()[0].Body), c.field)
		holds(t, string(lastRequest(server).Body), "!"+c.field)

		stubborn, _ := scripted(t, c.model, refused)
		holds(t, stubborn.fails().Error(), c.message)
	}
}

func TestEachAttemptIsReserved(t *testing.T) {
	d, server := scripted(t, "x", failing(500, ""))
	spent := errors.New("spent")
	d.request.Reserve = func(_ context.Context, wanted int) (int, error) {
		if len(d.faults) > 0 {
			return 0, spent
		}
		return wanted, nil
	}
	if _, err := d.router.Complete(t.Context(), d.request); !errors.Is(err, spent) || len(server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

// BenchmarkLongRequest builds a request of 180,000 tokens.
func BenchmarkLongRequest(b *testing.B) {
	for _, name := range []string{"xai/x", "openai/x", "anthropic/x"} {
		b.Run(name, func(b *testing.B) {
			d, _ := scripted(b, name, modeltest.Reply{Reasoning: "Read on.", Calls: reading("").Calls[:1]})
			for range 100 {
				d.step().Calls()[0].Output = strings.Repeat("12\tfmt.Println(\"a line of code\") // <é>\n", 175)
			}
			d.router.http.Transport = discard{}
			b.ReportAllocs()
			b.SetBytes(int64(d.request.Bytes()))
			for b.Loop() {
				_ = d.fails() // the request has been built by then
			}
		})
	}
}

// discard refuses every request at once.
type discard struct{}

func (discard) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusTeapot, Body: http.NoBody}, nil
}

// resend repeats a request with another body, and returns the status.
func resend(server *modeltest.Server, request modeltest.Request, body string) int {
	again, answer := httptest.NewRequest(http.MethodPost, request.Path, strings.NewReader(body)), httptest.NewRecorder()
	again.Header = request.Header
	server.ServeHTTP(answer, again)
	return answer.Code
}
