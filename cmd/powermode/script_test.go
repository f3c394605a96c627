package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"powermode/internal/modeltest"
)

// scriptCommands are what the scripts in testdata/script can use, beyond testscript's own.
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"repo":      cmdRepo,
	"model":     cmdModel,
	"exits":     cmdExits,
	"field":     cmdField,
	"remember":  cmdRemember,
	"untouched": cmdUntouched,
	"unaudited": cmdUnaudited,
}

func TestScripts(t *testing.T) {
	t.Parallel()
	topics, err := filepath.Glob("testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, topic := range topics {
		t.Run(filepath.Base(topic), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{Dir: topic, Cmds: scriptCommands, Setup: func(env *testscript.Env) error {
				home := filepath.Join(env.WorkDir, "home")
				env.Vars = append(env.Vars, cleanEnv(home)...)
				audit := newAuditor(env.WorkDir, home)
				env.Values[auditorKey{}], env.Values[variablesKey{}] = audit, variablesOf(topic, env.Vars)
				env.Defer(func() { // for the runs that `exits` did not start
					if err := audit.sweep(env.Vars); err != nil {
						env.T().Fatal(err)
					}
				})
				return os.MkdirAll(home, 0o777)
			}})
		})
	}
}

// repo [calc] commits $WORK/repo, with calcProject added if asked, enters it, and remembers its state.
func cmdRepo(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "repo")
	ts.Check(os.MkdirAll(dir, 0o777))
	if len(args) > 0 {
		ts.Check(calcProject.write(dir))
	}
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-c", commitAll))
	cmdRemember(ts, false, nil)
}

// remember notes the state of the current folder's checkout.
func cmdRemember(ts *testscript.TestScript, _ bool, _ []string) {
	state, err := checkoutState(ts.MkAbs("."))
	ts.Check(err)
	ts.Setenv("REMEMBERED", state)
}

// untouched asserts that the checkout and its index are byte for byte as remembered.
func cmdUntouched(ts *testscript.TestScript, _ bool, _ []string) {
	state, err := checkoutState(ts.MkAbs("."))
	ts.Check(err)
	if was := ts.Getenv("REMEMBERED"); state != was {
		ts.Fatalf("the checkout changed from\n%s\nto\n%s", was, state)
	}
}

// model FILE serves the modeltest.Script in $WORK/FILE. Each request is saved as text, in
// $WORK/asked/ROLE.N and, for a role's latest, in $WORK/asked/ROLE.
func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	script, err := modeltest.Script(strings.ReplaceAll(ts.ReadFile(filepath.Join(work, args[0])), "$WORK", work))
	ts.Check(err)
	asked := filepath.Join(work, "asked")
	ts.Check(os.RemoveAll(asked))
	var mu sync.Mutex
	counts := map[string]int{}
	server := modeltest.Serve(func(request modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		counts[request.Role]++
		if err := (files{request.Role: request.String(), fmt.Sprint(request.Role, ".", counts[request.Role]): request.String()}).write(asked); err != nil {
			panic(err)
		}
		return script(request)
	})
	ts.Defer(server.Close)
	for _, pair := range modelEnv(server.URL) {
		name, value, _ := strings.Cut(pair, "=")
		ts.Setenv(name, value)
	}
}

type (
	auditorKey   struct{}
	variablesKey struct{}
)

// unaudited REASON keeps the script's later passes from being tried in a fresh clone, where nothing is confined.
func cmdUnaudited(ts *testscript.TestScript, _ bool, args []string) {
	ts.Value(auditorKey{}).(*auditor).exempt = args[0]
}

// exits CODE PROGRAM ARG… runs a program, asserts its exit code, and audits its passes.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	ts.Check(ts.Value(auditorKey{}).(*auditor).sweep(scriptEnv(ts)))
}

// scriptEnv is the script's environment as it stands. Testscript can only be asked for one name at a time.
func scriptEnv(ts *testscript.TestScript) (env []string) {
	for _, name := range ts.Value(variablesKey{}).([]string) {
		if value := ts.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// variablesOf names the variables that a topic's scripts start with, or may set.
func variablesOf(topic string, start []string) (names []string) {
	text := strings.Join(start, "\n")
	scripts, _ := filepath.Glob(topic + "/*") // the pattern is valid
	for _, script := range scripts {
		data, _ := os.ReadFile(script) // testscript reports one that cannot be read
		text += "\n" + strings.Join(regexp.MustCompile(`(?m)^env .*`).FindAllString(string(data), -1), "\n")
	}
	for _, match := range regexp.MustCompile(`(?m)(?:^| )(\w+)=`).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// field DIR PATH PATTERN… asserts that in $WORK/DIR/report.json each dotted PATH below the first task, or
// below the top if it starts with a dot, wholly matches its PATTERN. The name # gives a list's length.
func cmdField(ts *testscript.TestScript, _ bool, args []string) {
	var report any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0], "report.json"))), &report))
	for args = args[1:]; len(args) > 0; args = args[2:] {
		path, fromTop := strings.CutPrefix(args[0], ".")
		if !fromTop {
			path = "tasks.0." + path
		}
		value := report
		for name := range strings.SplitSeq(path, ".") {
			value = member(ts, value, name)
		}
		if !regexp.MustCompile(`(?s)^(?:` + args[1] + `)$`).MatchString(fmt.Sprint(value)) {
			ts.Fatalf("%s is %q, want %s", path, fmt.Sprint(value), args[1])
		}
	}
}

func member(ts *testscript.TestScript, value any, name string) any {
	switch value := value.(type) {
	case map[string]any:
		if found, ok := value[name]; ok {
			return found
		}
	case []any:
		if name == "#" {
			return len(value)
		}
		if i, err := strconv.Atoi(name); err == nil && i < len(value) {
			return value[i]
		}
	}
	ts.Fatalf("no %q in %v", name, value)
	return nil
}
