package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/rogpeppe/go-internal/txtar"

	"powermode/internal/modeltest"
	"powermode/internal/session"
)

var (
	evaluate    = flag.Bool("eval", false, "run examples/eval on the model in POWERMODE_MODEL")
	evalMinutes = flag.String("eval-minutes", "10", "the time for each task of -eval")
)

// evalTask is one archive of examples/eval.
type evalTask struct {
	name, level, yaml      string
	repo, hidden, solution files
}

func evalTasks(t *testing.T) (tasks []evalTask) {
	for _, path := range glob(t, "../../examples/eval", "*.txtar") {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		parts := map[string]files{"task.yaml": {}, "repo": {}, "hidden": {}, "solution": {}}
		for _, file := range archive.Files {
			part, name, _ := strings.Cut(file.Name, "/")
			parts[part][name] = string(file.Data)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		tasks = append(tasks, evalTask{name, strings.TrimSpace(string(archive.Comment)), parts["task.yaml"][""], parts["repo"], parts["hidden"], parts["solution"]})
	}
	return tasks
}

func (e evalTask) project(t *testing.T) *project {
	language, _, _ := strings.Cut(e.name, "-")
	needs(t, map[string]string{"go": "go", "py": "pytest", "js": "node", "rust": "cargo", "sh": "sh", "java": "javac"}[language])
	return newProject(t, e.repo)
}

// passesHidden runs the hidden tests on a commit. A model may have written it, so they run in the sandbox: as a
// run with no model, which ends well only if the checks are green.
func (e evalTask) passesHidden(p *project, commit string) bool {
	p.sh("git checkout -q --detach " + commit)
	p.must(e.hidden.write(p.repo))
	p.sh("git add -A && git commit -qm hidden")
	p.env = append(cleanEnv(p.home), "POWERMODE_MODEL=")
	r := p.powermode("run", p.task(e.yaml+"id: hidden\nwhen: failing\ntimeout: 5m\n"))
	p.sh("git checkout -q main")
	if len(r.Baseline) == 0 {
		p.t.Fatalf("the hidden tests did not run:\n%s", r.stderr)
	}
	return r.Status == session.Unchanged
}

func TestEvalTasksAreSound(t *testing.T) {
	t.Parallel()
	for _, task := range evalTasks(t) {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			p := task.project(t)
			var script strings.Builder
			for path, content := range task.solution {
				arguments, _ := json.Marshal(map[string]string{"path": path, "content": content}) // strings always encode
				fmt.Fprintf(&script, "editor: write %s\n", arguments)
			}
			model, err := modeltest.Script(script.String() + `verifier: verdict {"met": true, "reason": "It is the reference."}`)
			p.must(err)
			p.serve(model)
			r := p.powermode("run", p.task(task.yaml))
			if r.Status != session.Passed || !task.passesHidden(p, r.Commit) {
				t.Errorf("the reference solution does not pass the run and the hidden tests:\n%s", r.stderr)
			}
			if task.passesHidden(p, "main") {
				t.Error("the hidden tests pass with no change")
			}
		})
	}
}

// score is how a model did on some tasks.
type score struct {
	tasks, solved, falsePasses, steps int
	usage                             session.Usage
}

func (s score) plus(o score) score {
	return score{s.tasks + o.tasks, s.solved + o.solved, s.falsePasses + o.falsePasses, s.steps + o.steps, s.usage.Plus(o.usage)}
}

func (s score) String() string {
	dollars := "unknown"
	if s.usage.CostUSD != nil {
		dollars = fmt.Sprintf("%.4f", *s.usage.CostUSD)
	}
	return fmt.Sprintf("%d/%d\t%d\t%d\t%d\t%s", s.solved, s.tasks, s.falsePasses, s.steps, s.usage.Prompt()+s.usage.Output, dollars)
}

// TestEval measures a model, so it fails only if a run could not be made.
func TestEval(t *testing.T) {
	if !*evaluate {
		t.Skip("run by `make eval`")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "task\tlevel\tending\tsolved\tfalse passes\tsteps\ttokens\tdollars")
	var total score
	for _, task := range evalTasks(t) {
		t.Run(task.name, func(t *testing.T) {
			p := task.project(t)
			p.env = slices.Concat(os.Environ(), p.env) // for the model and its key
			r := p.powermode("run", p.task(task.yaml+"maxIterations: 5\nbudget: {tokens: 200000, minutes: "+*evalMinutes+"}\n"))
			if r.exit > exitFailed {
				t.Fatalf("exit %d\n%s", r.exit, r.stderr)
			}
			s := score{tasks: 1, usage: r.Usage}
			for _, conversation := range r.Sessions {
				for _, message := range conversation.Messages {
					if message.Role == session.Assistant {
						s.steps++
					}
				}
			}
			if r.exit == exitOK && task.passesHidden(p, cmp.Or(r.Commit, "main")) {
				s.solved = 1
			} else if r.exit == exitOK {
				s.falsePasses = 1
			}
			total = total.plus(s)
			fmt.Fprintf(table, "%s\t%s\t%s %s\t%s\n", task.name, task.level, r.Status, r.Reason, s)
		})
	}
	fmt.Fprintf(table, "%s\t\t\t%s\n", os.Getenv("POWERMODE_MODEL"), total)
	if err := table.Flush(); err != nil {
		t.Error(err)
	}
}
