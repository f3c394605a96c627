package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"powermode/internal/model"
	"powermode/internal/modeltest"
	"powermode/internal/session"
)

func failing(status int, body string, header ...string) modeltest.Reply {
	fault := modeltest.Fault{Status: status, Body: body}
	if len(header) > 0 {
		fault.Header = map[string]string{header[0]: header[1]}
	}
	return modeltest.Reply{Fault: fault}
}

func saying(status int, message string) modeltest.Reply {
	return failing(status, string(toEcho(map[string]any{"error": map[string]string{"message": message}})))
}

func TestErrorsThatPass(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		for _, reply := range []modeltest.Reply{
			failing(429, `{"error":{"message":"Rate limit reached on tokens per min","code":"rate_limit_exceeded"}}`),
			failing(429, `{"error":{"code":"slow_down"}}`),
			failing(429, `[{"error":{"code":429,"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED","details":[{"quotaId":"RequestsPerMinute"},{"retryDelay":"0.001s"}]}}]`),
			failing(402, `{"error":{"message":"Wait for calls in flight"}}`, "Retry-After", "0.001"),
			failing(408, ``),
			failing(500, `{"error":"a string"}`),
			failing(502, `<html>Bad gateway</html>`),
			failing(503, ``),
			failing(529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`),
			failing(400, `{"error":{"message":"Failed to call a function","code":"tool_use_failed","failed_generation":"prompt is too long"}}`),
			failing(200, "\n{\n \"error\": {\"code\": 502, \"message\": \"Upstream error\"}\n}"),
			failing(200, ": keep-alive\n\nevent: error\ndata: {\"id\":\"1\",\"error\":{\"message\":\"Upstream error\"}}\n\n"),
			failing(200, "data: {\"type\":\"error\",\"code\":\"server_error\",\"message\":\"Oops\"}\n\n"),
		} {
			d, _ := scripted(t, name, reply, done)
			if d.step().Text() != "Done." || len(d.faults) != 1 || !d.faults[0].Retry || d.faults[0].Usage != (session.Usage{}) {
				t.Errorf("%+v: faults %+v, want one that cost nothing", reply.Fault, d.faults)
			}
		}
	})
}

func TestErrorsThatEndTheTask(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		for want, reply := range map[string]modeltest.Reply{
			"HTTP 401: invalid_api_key: Incorrect key (check": failing(401, `{"error":{"message":"Incorrect key","code":"invalid_api_key"}}`),
			"HTTP 403: Forbidden":                             failing(403, ``),
			"No such model (check the model's name":           failing(404, `{"error":{"message":"No such model"}}`),
			"API key not valid":                               failing(400, `[{"error":{"code":400,"message":"API key not valid"}}]`),
			"insufficient_quota":                              failing(429, `{"error":{"message":"Check your plan","type":"insufficient_quota"}}`),
			"credit_balance_exhausted":                        failing(429, `{"error":{"message":"None left","code":"credit_balance_exhausted"}}`),
			"project_spend_limit_exceeded":                    failing(429, `{"error":{"message":"Stop","code":"project_spend_limit_exceeded"}}`),
			"Capped":                                          failing(429, `{"error":{"message":"Capped","details":{"error_code":"enforced_spend_limit_reached"}}}`),
			"tokens per day":                                  failing(429, `{"error":{"message":"Rate limit reached on tokens per day"}}`),
			"Out of quota":                                    failing(429, `[{"error":{"message":"Out of quota","details":[{"quotaId":"RequestsPerDayPerProject"}]}}]`),
			"HTTP 402":                                        failing(402, `{"error":{"message":"Add credits"}}`),
			"API usage limits":                                failing(400, `{"type":"error","error":{"type":"invalid_request_error","message":"You have reached your specified API usage limits"}}`),
			"extra_forbidden":                                 failing(422, `{"object":"error","message":{"detail":[{"type":"extra_forbidden"}]}}`),
			"--jinja":                                         failing(500, `{"error":{"message":"tools param requires --jinja flag"}}`),
			"--enable-auto-tool-choice":                       failing(400, `{"object":"error","message":"auto tool choice requires --enable-auto-tool-choice"}`),
			"No credit":                                       failing(200, `{"error":{"code":402,"message":"No credit"}}`),
			"Mid-stream":                                      failing(200, "event: error\ndata: {\"type\":\"error\",\"error\":{\"code\":\"insufficient_quota\",\"message\":\"Mid-stream\"}}\n\n"),
			"is not a stream of events":                       failing(200, `<html>Sign in</html>`),
			"redirects are not followed":                      failing(307, ``, "Location", "/v1/elsewhere"),
		} {
			d, server := scripted(t, name, reply, done)
			holds(t, d.fails().Error(), "model "+name+": ", want)
			if len(server.Requests()) != 1 {
				t.Errorf("%s: it was tried again", want)
			}
		}
	})
}

func TestOverflow(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		for _, c := range []struct {
			window int
			reply  modeltest.Reply
		}{
			{0, failing(400, `{"error":{"code":"context_length_exceeded"}}`)},
			{0, failing(200, `data: {"type":"response.failed","response":{"instructions":"3 per day","error":{"code":"x","message":"Your input exceeds the context window"}}}`)},
			{200000, saying(400, "prompt is too long: 213462 tokens > 200000 maximum")},
			{1048575, saying(400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)")},
			{128000, saying(400, "This endpoint's maximum context length is 128000 tokens. However, you requested about 130000")},
			{32768, saying(400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length")},
			{131072, saying(400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens")},
			{0, saying(400, "Please reduce the length of the messages or completion")},
			{0, saying(400, "Input is too long for requested model.")},
			{6000, saying(413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 9000")},
			{30000, saying(429, "Request too large on tokens per min (TPM): Limit 30000, Requested 45000")},
			{131073, saying(400, "The input (140000 tokens) is longer than the model's context length (131073 tokens).")},
			{0, saying(400, "The number of tokens to keep from the initial prompt is greater than the context length")},
			{262144, saying(400, "Invalid request: Your request exceeded model token limit: 262144")},
			{129024, saying(400, "Range of input length should be [1, 129024]")},
			{64000, saying(400, "prompt token count of 70000 exceeds the limit of 64000")},
			{8192, saying(400, "Please reduce the length. Current length is 9000 while limit is 8192")},
			{0, saying(400, "invalid params, context window exceeds limit")},
			{0, saying(400, "Prompt too long")},
			{200000, failing(400, `{"error":{"metadata":{"raw":"prompt is too long: 213462 tokens > 200000 maximum"}}}`)},
			{4096, failing(400, `{"error":{"type":"exceed_context_size_error","n_prompt_tokens":5000,"n_ctx":4096}}`)},
		} {
			d, server := scripted(t, name, c.reply)
			d.request.Reserve = allowing(leastOutput) // so that only the prompt can be at fault
			overflow, ok := errors.AsType[*model.Overflow](d.fails())
			if !ok || overflow.Window != c.window || model.Window(d.router, name) != c.window || len(server.Requests()) != 1 {
				t.Errorf("%s: got %+v, want a window of %d", c.reply.Fault.Body, overflow, c.window)
			}
		}
	})
}

func TestBrokenStreamsAreRetriedAndBilled(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		for _, how := range []modeltest.Break{modeltest.Cut, modeltest.Reset, modeltest.Overloaded, modeltest.Silence} {
			for _, early := range []bool{true, false} {
				broken := reading("Lost.")
				broken.Fault = modeltest.Fault{Break: how, Early: early}
				d, _ := scripted(t, name, broken, done)
				if how == modeltest.Silence {
					d.router.settings.Silence = 700 * time.Millisecond
				}
				if got := outline(d.step()); got != "text:Done." || len(d.faults) == 0 {
					t.Fatalf("%s: got %s after %+v", how, got, d.faults)
				}
				// An early reset comes before any answer, and an early overload is a refusal.
				free := early && (how == modeltest.Reset || how == modeltest.Overloaded)
				usage := d.faults[0].Usage
				if free != (usage == session.Usage{}) || !free && (usage.Output != unlistedOutput || !usage.Estimated) {
					t.Errorf("%s, early %t: billed %+v", how, early, usage)
				}
			}
		}
	})
}

func TestWhatALostCountIsTakenFor(t *testing.T) {
	const (
		role    = `{"choices":[{"delta":{"role":"assistant"}}]}` + "\n"
		answer  = `{"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}` + "\n"
		created = `{"type":"response.created","response":{}}` + "\n"
		failed  = `{"type":"response.failed","response":{"error":{"code":"%s","message":"No"}}}`
	)
	for _, c := range []struct {
		model, stream string
		output        int
	}{
		{"x", role, unlistedOutput},
		{"x", "", unlistedOutput},
		{"x", `data: {"choi`, unlistedOutput},
		{"x", "[DONE]", unlistedOutput},
		{"x", role + `{"error":{"message":"Upstream error"}}`, unlistedOutput},
		{"x", answer, unlistedOutput},
		{"x", answer + "[DONE]", 1},
		{"openai/x", created, unlistedOutput},
		{"openai/x", created + fmt.Sprintf(failed, "server_error"), unlistedOutput},
		{"openai/x", created + fmt.Sprintf(failed, "rate_limit_exceeded"), 0},
	} {
		d, _ := taped(t, c.model, c.stream)
		message, err := d.router.Complete(t.Context(), d.request)
		if err != nil {
			message.Usage = d.faults[0].Usage
		}
		if got := message.Usage; got.Output != c.output || got.Estimated != (c.output > 0) {
			t.Errorf("%q: billed %+v, want %d tokens of output", c.stream, got, c.output)
		}
	}
}

func TestARequestThatIsGivenUpUnansweredIsBilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close()
	d := newDialogue(t, routerTo(server.URL, Settings{}), "x")
	if _, err := d.router.Complete(ctx, d.request); len(d.faults) != 1 || d.faults[0].Usage.Output != unlistedOutput {
		t.Errorf("got %v after %+v", err, d.faults)
	}
}

func TestRetriesAreBounded(t *testing.T) {
	eachProtocol(t, func(t *testing.T, name string) {
		d, server := scripted(t, name, failing(500, `{"error":{"message":"Still down"}}`))
		holds(t, d.fails().Error(), "gave up after 12 attempts: HTTP 500: Still down")
		if len(server.Requests()) != 12 {
			t.Errorf("%d requests", len(server.Requests()))
		}
	})
}

func TestEndlessKeepAlivesAreSilence(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for http.NewResponseController(w).Flush() == nil {
			fmt.Fprint(w, ": working\n\n")
			time.Sleep(time.Millisecond)
		}
	}))
	defer server.Close()
	holds(t, newDialogue(t, routerTo(server.URL, Settings{Silence: 10 * time.Millisecond}), "x").fails().Error(), "gave up after 4 attempts", "modelTimeout")
}

func TestRetryAfter(t *testing.T) {
	for _, header := range [][]string{{"Retry-After", "7200"}, {"Retry-After-Ms", "7200000"}, {"Retry-After", time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat)}} {
		d, server := scripted(t, "x", failing(429, `{"error":{"message":"Slow down"}}`, header...), done)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		// Another task that uses the model shares the wait, and does not ask at all.
		for _, d.request.Task = range []string{"first", "second"} {
			_, err := d.router.Complete(ctx, d.request)
			holds(t, fmt.Sprint(err), "more than the task has left", "Slow down")
		}
		if cancel(); len(server.Requests()) != 1 {
			t.Errorf("%q: %d requests", header, len(server.Requests()))
		}
	}
	d, _ := scripted(t, "x", failing(503, ``, "Retry-After", "0.05"), done)
	if d.step(); d.faults[0].WaitSeconds != 0.05 {
		t.Errorf("got %+v", d.faults)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	d, _ := scripted(t, "x", failing(429, ``, "Retry-After", "3600"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d.request.OnFault = func(session.Fault) { cancel() }
	if _, err := d.router.Complete(ctx, d.request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHostThatIsNotThere(t *testing.T) {
	d, server := scripted(t, "x", done)
	server.Close()
	holds(t, d.fails().Error(), "gave up after 5 attempts", "connection refused")
}

func TestSilentTruncation(t *testing.T) {
	counting := func(counts ...int) (replies []modeltest.Reply) {
		for _, count := range counts {
			replies = append(replies, modeltest.Reply{Text: "Done.", Usage: &session.Usage{Input: count, Output: 2}})
		}
		return replies
	}
	const overflows, warns, passes = "overflows", "warns", "passes"
	for _, c := range []struct {
		model  string
		second int
		want   string
	}{
		{"ollama/x", 1000, overflows}, {"ollama/x", 900, overflows}, {"ollama/x", 2000, passes},
		{"x", 900, overflows}, {"x", 1000, warns}, {"x", 2000, passes}, {"xai/x", 900, passes},
	} {
		d, _ := scripted(t, c.model, counting(1000, c.second)...)
		d.say(strings.Repeat("word ", 900))
		d.step()
		d.say(strings.Repeat("word ", 900))
		_, err := d.router.Complete(t.Context(), d.request)
		got := passes
		if _, ok := errors.AsType[*model.Overflow](err); ok {
			got = overflows
		} else if len(d.warnings) > 0 {
			got = warns
		}
		if got != c.want || got != passes && !strings.Contains(fmt.Sprint(err, d.warnings), "OLLAMA_CONTEXT_LENGTH") {
			t.Errorf("%+v: it %s: %v %q", c, got, err, d.warnings)
		}
	}

	// After a compaction the count falls for good reason.
	d, _ := scripted(t, "ollama/x", counting(1000, 600)...)
	d.say(strings.Repeat("word ", 900))
	d.step()
	d.request.Messages[1] = session.Say(strings.Repeat("word ", 500))
	d.say("Go on.")
	d.step()
}

func TestTheCauseIsKept(t *testing.T) {
	for _, raw := range []string{
		`"Region is closed"`, `"{\"error\":{\"message\":\"Region is closed\"}}"`, `{"message":"Region is closed"}`,
	} {
		body := `{"error":{"code":400,"message":"Provider returned error","metadata":{"provider_name":"Acme","raw":` + raw + `}}}`
		for _, reply := range []modeltest.Reply{failing(400, body), failing(200, "data: "+body+"\n\n")} {
			d, _ := scripted(t, "openrouter/x", reply)
			holds(t, d.fails().Error(), "Provider returned error (Acme: Region is closed)")
		}
	}
	d, _ := taped(t, "anthropic/x", events(`{"type":"message_delta","delta":{"stop_reason":"refusal",`+
		`"stop_details":{"type":"refusal","category":"cyber","explanation":"It reads as an exploit."}}}`))
	holds(t, d.fails().Error(), "withheld the reply: refusal: cyber: It reads as an exploit.")
}
