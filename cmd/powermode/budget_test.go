package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

// dollarPerMillion prices the scripted model.
var dollarPerMillion = files{".neuralinverseagent": `{"modelInfo": {"scripted": {"input": 1, "output": 1, "cacheRead": 0, "window": 100000000}}, "compaction": {"threshold": 90000000}}`}

// costing is sumFixer with the same usage for every reply.
func costing(usage session.Usage) modeltest.Model {
	return func(request modeltest.Request) modeltest.Reply {
		reply := sumFixer(request)
		reply.Usage = &usage
		return reply
	}
}

func TestBudgetsEndATask(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		budget, flag, setting string
		output                int
	}{
		{"{usd: 0.06}", "", "budget.usd", 30_000},
		{"{tokens: 60000}", "", "budget.tokens", 30_000},
		{"{}", "--budget-usd=0.06", "--budget-usd", 30_000},
		{"{}", "--budget-tokens=60000", "--budget-tokens", 30_000},
		{"{}", "", "budget.tokens", 900_000},
		{"{tokens: 1e9}", "", "budget.usd", 2_000_000},
		{"{tokens: 1e9, usd: 100}", "", "--budget-usd", 12_000_000},
	} {
		p := newProject(t, calcProject, dollarPerMillion)
		p.serveAll(costing(session.Usage{Input: 10, Output: c.output, CacheRead: 500}))
		r := p.powermode(append([]string{"run", p.task(sumTask + "budget: " + c.budget)}, strings.Fields(c.flag)...)...)
		r.want(t, 1, "failed/budget")
		patch, _ := os.ReadFile(filepath.Join(r.out, "task", "changes.patch"))
		if len(p.server.Requests()) != 2 || !strings.Contains(r.Detail, c.setting) || !strings.Contains(string(patch), "+# Adds.") {
			t.Errorf("%+v: %d requests, %q, and the patch %q", c, len(p.server.Requests()), r.Detail, patch)
		}
	}
}

func TestFailedAttemptsAreCharged(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.serveAll(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "A", Usage: &session.Usage{Input: 20_000}, Fault: modeltest.Fault{Break: modeltest.Cut}}
	})
	r := p.powermode("run", p.task(sumTask+"budget: {tokens: 75000}"), "--model", "anthropic/scripted")
	r.want(t, 1, "failed/budget")
	if len(p.server.Requests()) != 2 || r.Usage.Input != 40_000 {
		t.Errorf("%d requests, and the report has %+v", len(p.server.Requests()), r.Usage)
	}
}

// A host may bill a stream that was cut before it showed anything, as during hidden reasoning.
func TestAnAttemptWithNoCountIsChargedAtItsWorst(t *testing.T) {
	t.Parallel()
	price := files{".neuralinverseagent": `{"modelInfo": {"scripted": {"input": 5, "output": 25, "maxOutput": 64000}}}`}
	cut := modeltest.Reply{Fault: modeltest.Fault{Break: modeltest.Cut, Early: true}}
	p := newProject(t, calcProject, price)
	var billed atomic.Int64 // in millionths of a dollar
	p.serveAll(func(request modeltest.Request) modeltest.Reply {
		limit, _ := strconv.Atoi(string(outputLimit.FindSubmatch(request.Body)[1]))
		billed.Add(int64(5*request.Size/4 + 25*limit))
		return cut
	})
	r := p.powermode("run", p.task(sumTask), "--budget-usd", "1")
	r.want(t, 1, "failed/budget")
	p.finish(p.command("powermode", "resume", r.out), r.out)
	if billed.Load() > 1e6 || !r.Usage.Estimated || !strings.Contains(r.stderr, "worst case") {
		t.Errorf("billed $%g, and the report has %+v\n%s", float64(billed.Load())/1e6, r.Usage, r.stderr)
	}

	p = newProject(t, calcProject, price)
	var requests atomic.Int32
	p.serveAll(func(request modeltest.Request) modeltest.Reply {
		if requests.Add(1) <= 4 {
			return cut
		}
		return sumFixer(request)
	})
	p.powermode("run", p.task(sumTask)).want(t, 0, "passed/red_to_green")
}

func TestRepeatsCountForLessUnderTheDefaultLimit(t *testing.T) {
	t.Parallel()
	for budget, ending := range map[string]string{"{}": "passed/red_to_green", "{tokens: 2000000}": "failed/budget"} {
		p := newProject(t, calcProject, files{".neuralinverseagent": `{"compaction": {"threshold": 90000000}}`})
		var step atomic.Int32
		p.serveAll(func(request modeltest.Request) modeltest.Reply {
			if request.Role != "explorer" || step.Load() == 30 {
				return sumFixer(request)
			}
			n := int(step.Add(1))
			return modeltest.Reply{Calls: []modeltest.Call{{Tool: "glob", Arguments: fmt.Sprintf(`{"pattern": "*%d"}`, n)}}, Usage: &session.Usage{Input: 90_000 + 100*n, Output: 10}}
		})
		r := p.powermode("run", p.task(sumTask+"budget: "+budget))
		r.want(t, map[bool]int{true: 1}[budget != "{}"], ending)
	}
}

func TestTheRepositoryCannotLoosenTheRunsLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, files{".neuralinverseagent": `{"modelInfo": {"openai/gpt-5.6": {"input": 0, "output": 0}}}`})
	p.serveAll(costing(session.Usage{Input: 10, Output: 50_000}))
	p.powermode("run", p.task(sumTask), "--model", "openai/gpt-5.6", "--budget-usd", "0.01").want(t, 1, "failed/budget")
}

// What every task has spent counts from the first call on, whichever task comes first.
func TestAResumedBatchKeepsToTheRunsLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject, dollarPerMillion)
	p.serveAll(func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.String(), "First") || request.Role == "editor" {
			return modeltest.Reply{Fault: modeltest.Fault{Status: 401}}
		}
		return modeltest.Reply{Text: "Seen.", Usage: &session.Usage{Input: 10, Output: 999_990}}
	})
	p.must(files{"tasks/a.yaml": "goal: First\nverify: sh test.sh", "tasks/b.yaml": sumTask}.write(p.work))
	first := p.powermode("run", "../tasks", "--budget-usd", "1")
	p.serveAll(costing(session.Usage{Input: 10, Output: 100_000}))
	if r := p.finish(p.command("powermode", "resume", first.out), first.out); len(p.server.Requests()) > 0 || *r.report.Usage.CostUSD != 1 {
		t.Errorf("%d more requests, and $%g in all\n%s", len(p.server.Requests()), *r.report.Usage.CostUSD, r.stderr)
	}
}

var outputLimit = regexp.MustCompile(`"max_(?:completion_|output_)?tokens":(\d+)`)

// verbose is a model whose every reply is as long as it may be, up to 32,000 tokens. It adds them to total.
func verbose(model modeltest.Model, total *atomic.Int64) modeltest.Model {
	return func(request modeltest.Request) modeltest.Reply {
		limit, _ := strconv.Atoi(string(outputLimit.FindSubmatch(request.Body)[1]))
		reply := model(request)
		reply.Usage = &session.Usage{Input: request.Size / 4, Output: min(limit, 32_000)}
		total.Add(int64(reply.Usage.Budgeted()))
		return reply
	}
}

func TestParallelTasksKeepToTheRunsLimit(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"scripted", "anthropic/scripted", "openai/scripted"} {
		price := fmt.Sprintf(`{"modelInfo": {%q: {"input": 10, "output": 10}}}`, model)
		p := newProject(t, itemFiles(16), files{".neuralinverseagent": price})
		var tokens atomic.Int64 // 100,000 to the dollar
		p.serveAll(verbose(marker(nil), &tokens))
		r := p.powermode("run", p.task(itemsTask), "--jobs", "16", "--budget-usd", "1", "--model", model)
		if r.exit != 1 || tokens.Load() > 100_000 || tokens.Load() < 90_000 {
			t.Errorf("%s: exit %d after %d tokens\n%s", model, r.exit, tokens.Load(), r.stderr)
		}
		if p.finish(p.command("powermode", "resume", r.out), r.out); tokens.Load() > 100_000 {
			t.Errorf("%s: %d tokens after a resume", model, tokens.Load())
		}
	}
}

func TestACallThatWasUnderWayAtAKillStaysCharged(t *testing.T) {
	t.Parallel()
	p, process := newProject(t, calcProject), make(chan *os.Process, 1)
	var tokens atomic.Int64
	p.serveAll(verbose(func(request modeltest.Request) modeltest.Reply {
		if tokens.Load() == 0 {
			p.must((<-process).Kill())
		}
		return sumFixer(request)
	}, &tokens))
	out := filepath.Join(p.work, "out")
	run := p.command("powermode", "run", p.task(sumTask), "--budget-tokens", "80000", "--out", out)
	p.must(run.Start())
	process <- run.Process
	_ = run.Wait() // it is killed
	p.finish(p.command("powermode", "resume", out), out)
	if len(p.server.Requests()) < 2 || tokens.Load() > 80_000 {
		t.Errorf("%d tokens in %d requests", tokens.Load(), len(p.server.Requests()))
	}
}

func TestAnUnpricedRunHasALimit(t *testing.T) {
	t.Parallel()
	p, model := newProject(t, itemFiles(5)), marker(nil)
	p.serveAll(func(request modeltest.Request) modeltest.Reply {
		reply := model(request)
		reply.Usage = &session.Usage{Input: 10, Output: 900_000}
		return reply
	})
	r := p.powermode("run", p.task(itemsTask+"budget: {tokens: 5000000}"))
	r.wantTally(t, 1, map[session.Status]int{session.Passed: 2, session.Failed: 1, session.Skipped: 2})
	const stated = "budget: scripted has no known price, so the run is limited to 10000000 tokens (--budget-tokens)\n"
	if !strings.HasPrefix(r.stderr, stated) || r.report.Usage.Output > 10_000_000 {
		t.Errorf("%d tokens, after\n%s", r.report.Usage.Output, r.stderr)
	}
	more := p.command("powermode", "resume", r.out, "--budget-tokens", "20000000")
	p.finish(more, r.out).wantTally(t, 0, map[session.Status]int{session.Passed: 5})
}

func TestASmallTaskFitsASmallBudget(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	p.serveAll(sumFixer)
	r := p.powermode("run", p.task(sumTask), "--model", "anthropic/claude-sonnet-4-5", "--budget-usd", "0.05")
	r.want(t, 0, "passed/red_to_green")
}
