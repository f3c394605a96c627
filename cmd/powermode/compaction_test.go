package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

const (
	longGoal    = "Make sum add, after a tour of the library."
	longSummary = "Decisions: no module of the library needs to change."
)

// longProject has an Editor that takes the given number of steps. It reads files of every size up to what
// one read can give, in an order that leaves nothing to fold, and then makes the fix. The server refuses
// each request for which refusal gives a message.
func longProject(t *testing.T, steps int, refusal func(modeltest.Request) string) *project {
	library := files{}
	for i := range steps {
		library[fmt.Sprintf("lib%d/%d.txt", i%7, i)] = strings.Repeat(fmt.Sprintf("module %d has nothing to do with sums\n", i), []int{40, 10, 150, 60, 20, 900, 5, 200, 30}[i%9])
	}
	p := newProject(t, calcProject, library)
	var taken atomic.Int32
	p.serve(func(request modeltest.Request) modeltest.Reply {
		if message := refusal(request); message != "" {
			body := fmt.Sprintf(`{"type": "error", "error": {"type": "invalid_request_error", "message": %q}}`, message)
			return modeltest.Reply{Fault: modeltest.Fault{Status: http.StatusBadRequest, Body: body}}
		}
		if request.Role == session.Summarizer {
			return modeltest.Reply{Text: longSummary}
		}
		if request.Role == "editor" {
			switch step := int(taken.Add(1)); {
			case step == 1:
				return modeltest.Reply{Calls: []modeltest.Call{{Tool: "write", Arguments: `{"path": "NOTES.txt", "content": "tour"}`}}}
			case step < steps-1:
				return modeltest.Reply{Reasoning: fmt.Sprint("On to ", step), Calls: []modeltest.Call{{Tool: "read", Arguments: fmt.Sprintf(`{"path": "lib%d/%d.txt"}`, step%7, step)}}}
			case step == steps-1:
				return modeltest.Reply{Calls: []modeltest.Call{{Tool: "edit", Arguments: `{"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}`}}}
			}
		}
		return modeltest.Reply{Text: "Done."}
	})
	p.env = append(p.env, "ANTHROPIC_BASE_URL="+p.server.URL, "ANTHROPIC_API_KEY="+dummyKey)
	return p
}

func (p *project) runLong(args ...string) result {
	p.t.Helper()
	r := p.powermode(append([]string{"run", p.task("goal: " + longGoal + "\nverify: sh test.sh\nbudget: {tokens: 50000000}\n")}, args...)...)
	r.want(p.t, 0, "passed/red_to_green")
	return r
}

func TestLongSessionFitsItsWindow(t *testing.T) {
	const stated = "This model's maximum context length is %d tokens."
	for name, test := range map[string]struct {
		window, steps, mostRefusals, mostCompactions int
		model, message                               string
	}{
		"128K":           {128_000, 200, 0, 6, "scripted", fmt.Sprintf(stated, 128_000)},
		"16K":            {16_000, 200, 1, 50, "scripted", fmt.Sprintf(stated, 16_000)},
		"16K, unstated":  {16_000, 60, 3, 20, "scripted", "Your input exceeds the context window of this model."},
		"32K, Messages":  {32_000, 60, 1, 10, "anthropic/scripted", "prompt is too long: 33000 tokens > 32000 maximum"},
		"32K, Responses": {32_000, 60, 1, 10, "openai/scripted", fmt.Sprintf(stated, 32_000)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var refused atomic.Int32
			p := longProject(t, test.steps, func(request modeltest.Request) string {
				if request.Size/4 > test.window {
					refused.Add(1)
					return test.message
				}
				return ""
			})
			r := p.runLong("--model", test.model, "--budget-tokens", "30000000")
			p.must(p.server.Refusals())
			t.Logf("%d refusals, %d compactions", refused.Load(), len(r.Compactions))
			if int(refused.Load()) > test.mostRefusals || len(r.Compactions) == 0 || len(r.Compactions) > test.mostCompactions {
				t.Errorf("%d requests were refused, and there were %d compactions", refused.Load(), len(r.Compactions))
			}
			steps := map[string]int{}
			for _, request := range p.server.Requests() {
				if steps[request.Role]++; !strings.Contains(request.String(), longGoal) {
					t.Fatalf("the goal is not in\n%.2000s", request)
				}
			}
			if last := p.asked("editor"); steps["editor"] < test.steps || !strings.Contains(last, longSummary+"\n\nFiles changed so far: NOTES.txt") {
				t.Errorf("%d steps, of which the last should have the summary:\n%.3000s", steps["editor"], last)
			}
			if r.UsageByRole[session.Summarizer].Output == 0 {
				t.Error("the summaries were not metered")
			}
		})
	}
}

func TestSummarizerHasItsOwnModelAndMayFail(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	p := longProject(t, 70, func(request modeltest.Request) string {
		if request.Role == session.Summarizer && asked.Add(1) > 1 {
			return "No."
		}
		return ""
	})
	p.must(files{".neuralinverseagent": `{"compaction": {"threshold": 30000}, "models": {"summarizer": "cheap"}}`}.write(p.repo))
	r := p.runLong()
	if last := p.asked("editor"); asked.Load() < 2 || !strings.Contains(p.asked(session.Summarizer), "on cheap") || !strings.Contains(last, longSummary+"\n- read lib") {
		t.Errorf("after %d summaries, the last request should have the first and an outline:\n%.3000s", asked.Load(), last)
	}
	if first := r.Compactions[0]; first.TokensBefore < 30_000 || first.TokensAfter > 18_000 || !slices.Contains(first.Levels, 4) {
		t.Errorf("the first compaction is %+v", first)
	}
	if replayed := p.runLong("--replay", r.out, "--branch", "replayed"); len(replayed.Compactions) == 0 {
		t.Error("the replay did not compact")
	}
}

func TestResumeRepeatsNoSummary(t *testing.T) {
	t.Parallel()
	summaries := func(breakAt int32) (questions []string) {
		var asked atomic.Int32
		p := longProject(t, 50, func(request modeltest.Request) string {
			switch {
			case request.Size/4 > 16_000:
				return "This model's maximum context length is 16000 tokens."
			case request.Role == "editor" && asked.Add(1) == breakAt:
				return "No."
			}
			return ""
		})
		r := p.powermode("run", p.task("goal: "+longGoal+"\nverify: sh test.sh\n"))
		if breakAt > 0 {
			r.want(t, 3, "error/provider")
			r = p.finish(p.command("powermode", "resume", r.out), r.out)
		}
		r.want(t, 0, "passed/red_to_green")
		for _, request := range p.server.Requests() {
			if request.Role == session.Summarizer {
				questions = append(questions, request.String())
			}
		}
		return questions
	}
	if unbroken, resumed := summaries(0), summaries(35); len(unbroken) < 5 || !slices.Equal(unbroken, resumed) {
		t.Errorf("an unbroken run asked for %d summaries, and a resumed one for %d, or for others", len(unbroken), len(resumed))
	}
}

func TestTooSmallAWindowNamesTheServersSetting(t *testing.T) {
	p := longProject(t, 1, func(modeltest.Request) string { return "This model's maximum context length is 256 tokens." })
	r := p.powermode("run", p.task("goal: "+strings.Repeat("Make sum add. ", 1000)+"\nverify: sh test.sh\n"))
	r.want(t, 3, "error/provider")
	if !strings.Contains(r.Detail, "use a model with a larger one") || !strings.Contains(r.Detail, "OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("the detail should name both remedies: %s", r.Detail)
	}
}
