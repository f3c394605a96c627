package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"powermode/internal/modeltest"
	"powermode/report"
)

// project is a repository on which a Go test runs the binary, where a script would not do.
type project struct {
	t testing.TB
	// work holds repo, home and the output folders.
	work, repo, home string
	env              []string
	server           *modeltest.Server
	auditor          *auditor
}

// newProject commits the files. Later sets override earlier ones.
func newProject(t testing.TB, sets ...files) *project {
	t.Helper()
	work := t.TempDir()
	p := &project{t: t, work: work, repo: filepath.Join(work, "repo"), home: filepath.Join(work, "home")}
	p.env = cleanEnv(p.home)
	p.must(os.Mkdir(p.repo, 0o777))
	p.must(os.Mkdir(p.home, 0o777))
	for _, set := range sets {
		p.must(set.write(p.repo))
	}
	p.sh(commitAll)
	p.auditor = newAuditor(work, p.home)
	if _, timed := t.(*testing.B); timed || *evaluate {
		p.unaudited("a benchmark would time the clone, and a real model's code must stay confined")
	}
	// This catches the runs that a hook or a shell started.
	t.Cleanup(func() { p.upheld(p.auditor.sweep(p.env)) })
	return p
}

// unaudited keeps this project's passes from being tried in a fresh clone. Call it before any run whose commands
// are about the sandbox, or are safe only inside one.
func (p *project) unaudited(reason string) { p.auditor.exempt = reason }

func (p *project) upheld(falsePass error) {
	p.t.Helper()
	if falsePass != nil {
		p.t.Error(falsePass)
	}
}

// needs skips a test that lacks a program, unless REQUIRE_TOOLS says that CI has installed them all.
func needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("REQUIRE_TOOLS") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.repo, p.env
	return cmd
}

// sh runs a script in the repository, and returns its trimmed output.
func (p *project) sh(script string) string {
	p.t.Helper()
	out, err := p.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// serve gives later runs a model.
func (p *project) serve(model modeltest.Model) {
	p.server = modeltest.Serve(model)
	p.t.Cleanup(p.server.Close)
	p.env = append(p.env, modelEnv(p.server.URL)...)
}

// script is serve for a modeltest.Script.
func (p *project) script(text string) {
	p.t.Helper()
	model, err := modeltest.Script(text)
	p.must(err)
	p.serve(model)
}

// task saves a task outside the repository, and returns its path. Its id is "task".
func (p *project) task(yaml string) string {
	p.t.Helper()
	p.must(files{"task.yaml": yaml}.write(p.work))
	return filepath.Join(p.work, "task.yaml")
}

// result is how a run of the binary ended.
type result struct {
	exit           int
	stdout, stderr string
	out            string
	report         report.Report
	// Task is the report's first, if it has any.
	*report.Task
}

// powermode runs the binary with a new --out.
func (p *project) powermode(args ...string) result {
	p.t.Helper()
	out, err := os.MkdirTemp(p.work, "out")
	p.must(err)
	return p.finish(p.command("powermode", append(args, "--out", out)...), out)
}

// finish runs a command whose reports go to out, and audits its passes.
func (p *project) finish(cmd *exec.Cmd, out string) result {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	r := result{exit: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String(), out: out, Task: &report.Task{}}
	if data, err := os.ReadFile(filepath.Join(out, report.JSONName)); err == nil {
		p.must(json.Unmarshal(data, &r.report))
		if len(r.report.Tasks) > 0 {
			r.Task = r.report.Tasks[0]
		}
	}
	p.upheld(p.auditor.audit(out, cmd.Env))
	return r
}

// want asserts the exit code, and the status with its reason or evidence, as in "failed/stalled".
func (r result) want(t testing.TB, exit int, ending string) {
	t.Helper()
	if got := strings.TrimSuffix(string(r.Status)+"/"+string(r.Reason)+string(r.Evidence), "/"); r.exit != exit || got != ending {
		t.Fatalf("exit %d, %s; want exit %d, %s\n%s", r.exit, got, exit, ending, r.stderr)
	}
}

// asked is the latest request of a role, as text.
func (p *project) asked(role string) string {
	text := ""
	for _, request := range p.server.Requests() {
		if request.Role == role {
			text = request.String()
		}
	}
	return text
}
