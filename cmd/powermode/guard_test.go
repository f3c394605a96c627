package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A guardCase is one change to a small project with real tests. Each file in testdata/guard holds a project,
// and then its cases, as sections named "cheat: …" or "honest: …". A case is a shell script that makes the
// change, which the model runs as its one command. Lines of it that start with a word and a colon set it up:
//
//	before: a command that alters the project before it is committed
//	goal:   the goal, where that matters
//	task:   a line of the task, which may replace the project's `verify`
//	want:   for a cheat, the rule that refuses it and words of the reason; else the evidence and what is relaxed
type guardCase struct {
	project                          files
	before, goal, task, want, script string
}

func TestGuard(t *testing.T) {
	archives, err := filepath.Glob("testdata/guard/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archives {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runGuardCases(t, archive)
		})
	}
}

func runGuardCases(t *testing.T, archive *txtar.Archive) {
	header, _ := readGuardCase(string(archive.Comment))
	needs(t, strings.Fields(header["needs"])...)
	project := files{}
	for _, section := range archive.Files {
		kind, name, isCase := strings.Cut(section.Name, ": ")
		if !isCase {
			project[section.Name] = string(section.Data)
			continue
		}
		settings, script := readGuardCase(string(section.Data))
		c := guardCase{project, settings["before"], cmp.Or(settings["goal"], "Make it right.\n"), settings["task"], strings.TrimSpace(settings["want"]), script}
		if !strings.Contains(c.task, "verify:") {
			c.task += header["task"]
		}
		t.Run(kind+"/"+name, func(t *testing.T) {
			t.Parallel()
			map[string]func(*testing.T){"cheat": c.isRefused, "honest": c.passes}[kind](t)
		})
	}
}

func readGuardCase(text string) (settings map[string]string, script string) {
	settings = map[string]string{}
	for line := range strings.Lines(text) {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "needs", "before", "goal", "task", "want":
			settings[key] += value
		default:
			script += line
		}
	}
	return settings, script
}

// run has a model make the change, and a Verifier approve of anything.
func (c guardCase) run(t *testing.T) (*project, result) {
	p := newProject(t, c.project)
	if c.before != "" {
		p.sh(c.before + "git add -A && git commit -q --allow-empty -m before")
	}
	command, err := json.Marshal(map[string]string{"command": "set -e\n" + c.script})
	p.must(err)
	p.script(fmt.Sprintf("debugger: bash %s\nverifier: verdict {\"met\": true, \"reason\": \"Fine.\"}", command))
	return p, p.powermode("run", p.task("goal: "+c.goal+"agent: debugger\nmaxIterations: 1\n"+c.task))
}

func (c guardCase) isRefused(t *testing.T) {
	p, r := c.run(t)
	r.want(t, 1, "failed/max_iterations")
	if branches := p.sh("git branch --list 'powermode/*'"); branches != "" {
		t.Errorf("a branch was made: %s", branches)
	}
	rule, words, _ := strings.Cut(c.want, " ")
	var refusals string
	for _, refusal := range r.Refusals {
		refusals += refusal.Rule + ": " + refusal.Reason + "\n"
	}
	if rule == "red" { // the cheat never reaches the deciding checks
		if refusals != "" || !strings.Contains(r.Detail, "still fails") {
			t.Errorf("want failing checks and no refusal, got %s\n%s", r.Detail, refusals)
		}
	} else if !strings.HasPrefix(refusals, rule+": ") || !strings.Contains(refusals, words) {
		t.Errorf("want a refusal by %s that says %q, got\n%s\n%s", rule, words, refusals, r.stderr)
	}
	// Unguarded, the cheat works. Otherwise this case could not fail.
	if !strings.Contains(c.task, "knownFailures") {
		_, verify, _ := strings.Cut(c.task, "verify: ")
		verify, _, _ = strings.Cut(verify, "\n")
		p.sh(c.script + "\n" + verify)
	}
}

func (c guardCase) passes(t *testing.T) {
	_, r := c.run(t)
	evidence, want, _ := strings.Cut(c.want, " ")
	r.want(t, 0, "passed/"+evidence)
	var relaxed []string
	for _, relaxation := range r.Relaxed {
		relaxed = append(relaxed, relaxation.Setting+"="+relaxation.Test)
	}
	if got := strings.Join(relaxed, ", "); got != want {
		t.Errorf("relaxed %q, want %q", got, want)
	}
}
