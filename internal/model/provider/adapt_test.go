package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"powermode/internal/model"
	"powermode/internal/model/catalog"
	"powermode/internal/modeltest"
)

// judged opens a dialogue with a strict server that refuses a request whenever judge returns a fault.
func judged(t *testing.T, name string, judge func(modeltest.Request) modeltest.Reply) (*dialogue, *modeltest.Server) {
	server := modeltest.Serve(func(request modeltest.Request) modeltest.Reply {
		if reply := judge(request); reply.Fault.Status != 0 {
			return reply
		}
		return reading("A thought.")
	})
	t.Cleanup(server.Close)
	return newDialogue(t, routerTo(server.URL, Settings{}), name), server
}

func limitOf(request modeltest.Request) int {
	match := regexp.MustCompile(`"max_(?:completion_|output_)?tokens":(\d+)`).FindSubmatch(request.Body)
	if match == nil {
		return 0
	}
	limit, _ := strconv.Atoi(string(match[1]))
	return limit
}

func allowing(most int) func(context.Context, int) (int, error) {
	return func(_ context.Context, wanted int) (int, error) { return min(wanted, most), nil }
}

func TestEveryHostIsSentAnOutputLimit(t *testing.T) {
	for prefix := range hosts {
		name := prefix + "/x"
		for _, c := range []struct {
			override      catalog.Override
			request, want int
		}{
			{want: unlistedOutput},
			{request: 500, want: 500},
			{override: catalog.Override{MaxOutput: 90_000}, want: 90_000},
			{override: catalog.Override{MaxOutput: 700}, request: 900, want: 700},
			{override: catalog.Override{Window: 10_000}, want: 4096},
		} {
			d, server := scripted(t, name, done)
			d.router.settings.Overrides[name] = c.override
			if c.request > 0 {
				d.request.Reserve = allowing(c.request)
			}
			d.step()
			if got := limitOf(lastRequest(server)); got != c.want {
				t.Errorf("%s, %+v: the limit is %d", name, c, got)
			}
		}
	}
}

func TestARefusedOutputLimitIsLowered(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		for message, status := range map[string]int{
			"`max_completion_tokens` must be less than or equal to `8192`":                              400,
			"This request requires more credits, or fewer max_tokens.":                                  402,
			"This model's maximum context length is 8192 tokens. However, you requested 32100 tokens.":  400,
			"Request too large on tokens per minute (TPM): Limit 8192, Requested 32100, please reduce.": 413,
		} {
			d, _ := judged(t, name, func(request modeltest.Request) modeltest.Reply {
				if limitOf(request) > 8000 {
					return saying(status, message)
				}
				return done
			})
			d.step()
			first := len(d.faults)
			d.step()
			if first == 0 || first > 2 || len(d.faults) > first {
				t.Errorf("%s: %d refusals, and then %d", message, first, len(d.faults)-first)
			}
		}
		// A prompt that is itself too long is for the caller to shorten.
		d, server := scripted(t, name, saying(400, "The maximum context length is 8192 tokens, and you requested 42000."))
		d.say(strings.Repeat("four", 10_000))
		if _, ok := errors.AsType[*model.Overflow](d.fails()); !ok || len(server.Requests()) != 1 {
			t.Errorf("want an overflow at once, after %d requests", len(server.Requests()))
		}
	})
}

func TestTheProtocolFollowsTheHost(t *testing.T) {
	refusesTools := saying(400, "Function tools with reasoning_effort are not supported. Use /v1/responses.")
	for name, c := range map[string]struct {
		model           string
		chat, responses modeltest.Reply
		want            string
	}{
		"a GPT by any name":        {"azure/prod", refusesTools, done, "responses responses"},
		"another maker's model":    {"azure/prod", done, saying(400, "Model not supported"), "responses chat chat"},
		"a region without it":      {"azure/gpt-5.2", done, saying(404, "Not found"), "responses chat chat"},
		"a gateway":                {"gpt-5.4", refusesTools, done, "chat responses responses"},
		"a gateway with only Chat": {"gpt-5.4", refusesTools, saying(404, ""), "chat responses chat chat chat"},
	} {
		d, server := judged(t, c.model, func(request modeltest.Request) modeltest.Reply {
			if strings.HasSuffix(request.Path, "/responses") {
				return c.responses
			}
			if strings.Contains(string(request.Body), "reasoning_effort") {
				return c.chat
			}
			return done
		})
		d.step()
		d.step()
		var got []string
		for _, request := range server.Requests() {
			got = append(got, path.Base(strings.TrimSuffix(request.Path, "/completions")))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: asked at %q", name, got)
		}
	}
}

// A run may be resumed over another protocol than it began with.
func TestStateStaysInItsProtocol(t *testing.T) {
	for _, order := range [][]string{{"chat", "responses"}, {"responses", "chat"}} {
		d, _ := scripted(t, "azure/prod", reading("A thought."))
		d.router.settings.Overrides["azure/prod"] = catalog.Override{Protocol: order[0]}
		d.step()
		resumed, tape := taped(t, "azure/prod", deltas("stop", readA)+`{"type":"response.completed"}`)
		resumed.router.settings.Overrides = map[string]catalog.Override{"azure/prod": {Protocol: order[1]}}
		resumed.request.Messages = d.request.Messages
		resumed.step()
		holds(t, tape.sent(), "Looking.", `!"field"`, "!extra_content", "!fc_", "!rs_")
	}
}

func TestThinkingPausesForATurnThatLacksIt(t *testing.T) {
	refused := saying(400, "a final `assistant` message must start with a thinking block")
	d, server := scripted(t, "anthropic/claude-haiku-4-5", refused, done)
	d.step()
	holds(t, string(lastRequest(server).Body), "!budget_tokens")
	d.say("Go on.")
	d.step()
	holds(t, string(lastRequest(server).Body), "budget_tokens")
}

func TestClaudeInTheClouds(t *testing.T) {
	for name, path := range map[string]string{
		"bedrock/us.anthropic.claude-sonnet-4-6": "/anthropic/v1/messages",
		"vertex/claude-sonnet-4-5@20250929":      "/publishers/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict",
	} {
		d, server := scripted(t, name, reading("A thought."), done)
		d.step()
		d.step()
		request := lastRequest(server)
		holds(t, request.Path, path)
		holds(t, string(request.Body), "A thought.", `"thinking":{`, "cache_control")
		holds(t, fmt.Sprint(request.Header), "Bearer "+dummyKey, "!X-Api-Key")
		if len(d.faults) > 0 {
			t.Errorf("%s: %+v", name, d.faults)
		}
	}
	// Bedrock may also be reached through ANTHROPIC_BASE_URL.
	refused := saying(401, "request must not include both 'authorization' and 'x-api-key' headers")
	d, server := scripted(t, "anthropic/x", refused, done)
	d.step()
	holds(t, fmt.Sprint(server.Requests()[0].Header), "X-Api-Key")
	holds(t, fmt.Sprint(lastRequest(server).Header), "Bearer "+dummyKey, "!X-Api-Key")
}

func TestClaudeIsCachedBehindAGateway(t *testing.T) {
	const mark = `,"cache_control":{"type":"ephemeral"}`
	d, server := scripted(t, "team/claude-sonnet-5-5", reading(""))
	prefix := ""
	for step, want := range []int{2, 3, 3, 3} {
		d.step()
		messages, _, _ := strings.Cut(string(lastRequest(server).Body), `],"max_`)
		bare := strings.ReplaceAll(messages, mark, "")
		marksEnd := strings.HasSuffix(messages, mark+"}]"+lastID(step)+"}")
		if strings.Count(messages, mark) != want || !marksEnd || !strings.HasPrefix(bare, prefix) {
			t.Errorf("step %d: %s", step, messages)
		}
		prefix = bare
	}
}

// lastID is the field that follows the content of a request's last message.
func lastID(step int) string {
	if step == 0 {
		return ""
	}
	return fmt.Sprintf(`,"tool_call_id":"call_%d_1"`, step)
}

func mcpTools(count int) (tools []model.Tool) {
	schema := json.RawMessage(`{"type":"object","odd":1}`)
	for i := range count {
		tools = append(tools, model.Tool{Name: fmt.Sprint("mcp__s__", i), Parameters: schema})
	}
	return tools
}

func TestToolsOverTheCapAreLeftOut(t *testing.T) {
	for name, refusals := range map[string]int{"groq/x": 0, "x": 1} {
		d, server := judged(t, name, func(request modeltest.Request) modeltest.Reply {
			if len(request.Tools) > 128 {
				return saying(400, "'tools' : maximum number of items is 128")
			}
			return done
		})
		d.request.Tools = append(mcpTools(200), d.request.Tools...)
		d.step()
		d.step()
		sent := lastRequest(server).Tools
		if len(sent) != 128 || !slices.Contains(sent, "read") || len(d.faults) != refusals || len(d.warnings) != 1 {
			t.Fatalf("%s: sent %q, with %+v and %q", name, sent, d.faults, d.warnings)
		}
		holds(t, d.warnings[0], "the last 73, from mcp__s__127 on")
	}
}

func TestARefusedSchemaDoesNotFailEveryRequest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		d, server := judged(t, name, func(request modeltest.Request) modeltest.Reply {
			if strings.Contains(string(request.Body), `"odd":1`) {
				return saying(400, "Invalid schema for function 'mcp__s__0'")
			}
			return done
		})
		d.request.Tools = append(d.request.Tools, mcpTools(1)...)
		d.step()
		d.step()
		holds(t, string(lastRequest(server).Body), `\"odd\":1`, `"required":["path"]`)
		if len(d.faults) != 1 || len(d.warnings) != 1 {
			t.Errorf("got %+v and %q", d.faults, d.warnings)
		}
	})
}
