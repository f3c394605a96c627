package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// actionFile is action.yml.
type actionFile struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct {
		Steps []struct {
			ID, If, Run string
			Env         map[string]string
		}
	}
}

// actionRun is what a runner knows after the action's steps.
type actionRun struct {
	// values holds inputs.* and steps.*.outputs.*.
	values       map[string]string
	outputs      map[string]string
	log, summary string
	exit         int
}

// evaluate knows the part of the expression language that the action uses: ||, && and comparisons, with
// one level of brackets.
func (r *actionRun) evaluate(expression string) string {
	expression = strings.ReplaceAll(strings.Trim(expression, "${} "), "!cancelled()", "'true'")
	expression = regexp.MustCompile(`\(.*\)`).ReplaceAllStringFunc(expression, func(inner string) string { return "'" + r.evaluate(strings.Trim(inner, "()")) + "'" })
	operand := func(text string) string {
		if strings.HasPrefix(text, "'") {
			return strings.Trim(text, "'")
		}
		return r.values[text]
	}
	for alternative := range strings.SplitSeq(expression, "||") {
		value := ""
		for term := range strings.SplitSeq(alternative, "&&") {
			words := strings.Fields(term)
			if value = operand(words[0]); len(words) == 3 {
				value = map[bool]string{true: "true"}[(value == operand(words[2])) == (words[1] == "==")]
			}
			if value == "" {
				break
			}
		}
		if value != "" {
			return value
		}
	}
	return ""
}

var stepOutput = regexp.MustCompile(`(?m)^([\w-]+)(?:=(.*)|<<\w+\n(.*)\n\w+)$`)

// runAction runs the action's own steps as a runner would.
func (p *project) runAction(inputs map[string]string) *actionRun {
	p.t.Helper()
	text, err := os.ReadFile("../../action.yml")
	p.must(err)
	var action actionFile
	p.must(yaml.Unmarshal(text, &action))
	binary, err := exec.LookPath("powermode")
	p.must(err)
	r := &actionRun{values: map[string]string{}, outputs: map[string]string{}}
	for name, input := range action.Inputs {
		r.values["inputs."+name] = cmp.Or(inputs[name], input.Default)
	}
	maps.Copy(r.values, map[string]string{"inputs.binary": binary, "inputs.token": forgeToken})
	temp := p.t.TempDir()
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			p.t.Fatalf("step %s pastes an expression into its script", step.ID)
		}
		if step.If != "" && r.evaluate(step.If) == "" || r.exit != 0 && !strings.Contains(step.If, "cancelled()") {
			continue
		}
		output, summary := filepath.Join(temp, step.ID+".output"), filepath.Join(temp, step.ID+".summary")
		cmd := p.command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		cmd.Env = slices.Concat(cmd.Env, []string{"GITHUB_ACTIONS=true", "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary})
		for name, value := range step.Env {
			if strings.HasPrefix(value, "${{") {
				value = r.evaluate(value)
			}
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		log, _ := cmd.CombinedOutput() // the exit code tells
		r.log, r.exit = r.log+string(log), cmp.Or(r.exit, cmd.ProcessState.ExitCode())
		r.summary += p.sh("cat " + summary + " 2>/dev/null || :")
		for _, match := range stepOutput.FindAllStringSubmatch(p.sh("cat "+output+" 2>/dev/null || :"), -1) {
			r.values[fmt.Sprintf("steps.%s.outputs.%s", step.ID, match[1])] = match[2] + match[3]
		}
	}
	for name, output := range action.Outputs {
		r.outputs[name] = r.evaluate(output.Value)
	}
	return r
}

func TestActionRunsAndPublishes(t *testing.T) {
	t.Parallel()
	p := newProject(t, calcProject)
	github, env := p.withGitHub()
	p.env = append(p.env, env...)
	p.script(`editor: edit {"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}`)
	const goal = `Add; $(touch pwned) "and" ` + "`touch pwned`"
	r := p.runAction(map[string]string{"mode": "both", "goal": goal, "verify": "sh test.sh\n\ntest -z \"$GH_TOKEN$GITHUB_OUTPUT\"\n", "args": "--branch=fixed"})
	pulls := github.all()
	if r.exit != 0 || len(pulls) != 1 || !strings.Contains(pulls[0].Body, goal) || p.sh("git status --short") != "" {
		t.Fatalf("exit %d, pull requests %+v\n%s", r.exit, pulls, r.log)
	}
	want := map[string]string{
		"status": "passed", "reason": "", "branch": "fixed", "commit": p.sh("git -C ../remote.git rev-parse fixed"), "pull-request-url": pulls[0].URL,
		"cost": "", "out": r.outputs["out"], "report": r.outputs["out"] + "/report.json",
	}
	if !maps.Equal(r.outputs, want) || !strings.Contains(r.summary, "passed (red_to_green)") || !strings.Contains(r.summary, pulls[0].URL) {
		t.Errorf("outputs %v, want %v; summary:\n%s", r.outputs, want, r.summary)
	}
	p.sh("test -f " + r.outputs["report"])
}

func TestActionExplainsEveryEnding(t *testing.T) {
	t.Parallel()
	const hostile = `x\n::set-output name=a::b\n  ::add-mask::c\r::error::d ##[error]e`
	p := newProject(t, files{"src/a.c": "int x\n", "check.sh": `printf 'src/a.c:1:6: error: 100%% wrong\n` + hostile + `\n'; exit 1`})
	p.script(`editor: write {"path": "new", "content": "` + hostile + `"}` + "\n" + `editor: give_up {"reason": "` + hostile + `"}`)
	for _, test := range []struct {
		inputs       map[string]string
		exit         int
		status, want string
	}{
		{map[string]string{"verify": "sh check.sh"}, 1, "failed", "file=src/a.c,line=1::error: 100%25 wrong"},
		{map[string]string{"verify": "sh check.sh", "args": "--nonsense"}, 2, "error", "::error title=powermode::unknown flag"},
		{map[string]string{"verify": "echo a.c:1:6: error: below; false", "args": "--dir=src"}, 1, "failed", "file=src/a.c,line=1::error: below"},
		{map[string]string{"task": "--help"}, 2, "error", "cannot read the task --help"},
	} {
		r := p.runAction(test.inputs)
		if r.exit != test.exit || r.outputs["status"] != test.status || !strings.Contains(r.log, test.want) || r.summary == "" {
			t.Errorf("exit %d, outputs %v, want %q in\n%s", r.exit, r.outputs, test.want, r.log)
		}
		for line := range strings.FieldsFuncSeq(r.log, func(c rune) bool { return c == '\n' || c == '\r' }) {
			ours := regexp.MustCompile(`^::(group::|endgroup::$|error title=)`).MatchString(line)
			if strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") && !ours {
				t.Errorf("a runner would obey %q", line)
			}
		}
	}
}
