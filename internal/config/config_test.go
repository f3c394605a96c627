package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func save(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadConfig(t testing.TB, text string) (*Config, error) {
	t.Helper()
	return Load(filepath.Dir(save(t, FileName, text)))
}

func loadTask(t testing.TB, name, text string) (Task, error) {
	t.Helper()
	task, err := LoadTask(save(t, name, text))
	task.File = ""
	return task, err
}

// resavings are the ways in which editors and people change a file without meaning to.
var resavings = map[string]func(string) string{
	"BOM":              func(s string) string { return "\uFEFF" + s },
	"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	"blank lines":      func(s string) string { return "\n\n" + s + "\n\n" },
	"UTF-16": func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	},
}

func TestTaskFormsAgree(t *testing.T) {
	want := Task{Goal: "Réparer.\nVite.", Verify: []string{"go test ./..."}, Scope: Globs{"src"}, Timeout: Duration(90 * time.Second), MaxIterations: 10}
	for name, text := range map[string]string{
		"list.yaml":   "goal: |\n  Réparer.\n  Vite.\nverify: [go test ./...]\nscope: [src]\ntimeout: 90s\nmaxIterations: 10\n",
		"string.yaml": "---\n# why\ngoal: \"Réparer.\\nVite.\"\nverify: go test ./... # all\nscope: ./src/\ntimeout: 1m 30s\nmaxIterations: '010'\nprotect:\n---\n",
		"comment.md":  "<!-- a -- b -->\n<!-- c -->\n---\nverify: >\n  go test\n  ./...\nscope: src\ntimeout: 90s\nmaxIterations: 10\n---\nRéparer.\nVite.\n",
		"front.md":    "---\nverify: go test ./...\nscope: src\ntimeout: 90s\nmaxIterations: 10\n---\n\nRéparer.\nVite.\n",
	} {
		for how, resave := range resavings {
			if got, err := loadTask(t, name, resave(text)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %s: got %+v, %v", name, how, got, err)
			}
		}
	}
}

func TestBothIDEFormsAgree(t *testing.T) {
	want, err := loadConfig(t, `{"maxSteps": 7, "autoApproval": {"terminalCommands": ["a/b"]}, "blockedCommands": ["rm -rf"], "subAgents": {"maxConcurrent": 2, "timeout": "30s"}}`)
	if err != nil || want.MaxSteps != 7 || want.BlockedCommands[0] != "rm -rf" {
		t.Fatalf("got %+v, %v", want, err)
	}
	const source = `{
  // as the IDE's source reads it
  "constraints": {
    "maxIterations": 7, /* steps */
    "allowedCommands": "a\/b",
    "blockedCommands": ["rm -rf",],
    "maxConcurrentSubAgents": 2,
    "subAgentTimeout": 30000,
  },
  "memory": {"anything": [1]},
} // the end
`
	for how, resave := range resavings {
		if got, err := loadConfig(t, resave(source)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", how, got, err)
		}
	}
}

func TestEmptyListOfCommandsIsAList(t *testing.T) {
	c, err := loadConfig(t, `{"autoApproval": {"terminalCommands": []}}`)
	if err != nil || c.AutoApproval.TerminalCommands == nil {
		t.Errorf("an empty list would allow every command: %v", err)
	}
}

func TestMistakesNameTheirLineAndFix(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"t.yaml", "", "t.yaml:1: the task is empty"},
		{"t.yaml", "# only a comment\n", "t.yaml:1: the task is empty"},
		{"t.md", "---\n---\n", "t.md:1: the task is empty"},
		{"t.yaml", "goal: x\nverfy: y\n", `t.yaml:2: unknown key "verfy"; did you mean "verify"?`},
		{"t.md", "\n---\ntitle: x\nmax_iterations: 3\n---\nGoal", `t.md:4: unknown key "max_iterations"; did you mean "maxIterations"?`},
		{"t.md", "---\nverify: x\nGoal", "t.md:1: the front matter never ends"},
		{"t.md", "---\ngoal: x\n---\ny", "t.md:2: the goal is given twice"},
		{"t.yaml", "goal: x\nbudget:\n  dollars: 1\n", `t.yaml:3: unknown key "budget.dollars"; use one of: minutes, tokens, usd`},
		{"t.yaml", "goal: x\ngoal: y\n", "t.yaml:2: goal is already set at line 1"},
		{"t.yaml", "goal: x\nmaxIterations: 1.5\n", "t.yaml:2: maxIterations must be a whole number"},
		{"t.yaml", "goal: x\nmaxIterations: 0\n", "t.yaml:2: maxIterations must be above zero"},
		{"t.yaml", "goal: x\ntimeout: 30\n", "t.yaml:2: timeout must be a time with its unit"},
		{"t.yaml", "goal: x\nwhen: failng\n", `t.yaml:2: when cannot be "failng"; did you mean "failing"?`},
		{"t.yaml", "goal: x\nscope: 'a['\n", "t.yaml:2: scope must be a path pattern"},
		{"t.yaml", "goal: x\nid: ../up\n", `t.yaml:2: id "../up" cannot name a branch`},
		{"t.yaml", "goal: Fix issue #12 today\n", `t.yaml:1: YAML reads "#12 today" as a comment`},
		{"t.yaml", "goal: x\nverify:\n  - ! grep -r old .\n", "t.yaml:3: YAML drops a leading `!`"},
		{"t.yaml", "goal: x\nverify:\n  - echo a: b\n", "t.yaml:3: verify must be a single value; quote"},
		{"t.yaml", "goal: x\n---\ngoal: y\n", "t.yaml:2: a second YAML document"},
		{"t.yaml", "goal: x\nbudget:\n\tusd: 1\n", "t.yaml:3: found character that cannot start any token; indent with spaces"},
		{"t.yaml", "Fix the parser\n", "t.yaml:1: expected keys and values"},
		{"t.yaml", "verify: x\ngoal: caf\xe9\n", "t.yaml:2: not UTF-8"},
		{"t.yaml", "goal: " + strings.Repeat("x", MaxFileSize), "larger than 1 MiB"},
		{FileName, "{\n\"blockedComands\": []}", `:2: unknown key "blockedComands"; did you mean "blockedCommands"?`},
		{FileName, "{\"constraints\": {\n\n\"blocked\": []}}", `:3: unknown key "constraints.blocked"`},
		{FileName, "{\"maxSteps\": 1\n\"model\": \"m\"}", ":2: invalid character"},
		{FileName, `{"permissions": {"bash": "alow"}}`, `did you mean "allow"?`},
		{FileName, `{"permissions": {"bsh": "deny"}}`, `did you mean "bash"?`},
		{FileName, strings.Repeat("[", MaxFileSize), "more than 200 levels"},
		{FileName, `{"context": {"ignore": "a, b"}}`, `:1: context.ignore would be the one pattern "a, b"`},
		{"t.yaml", "goal: &a " + strings.Repeat("x", 100_000) + "\nverify: [" + strings.Repeat("*a,", 4000) + "]", "expand to more"},
		{"t.yaml", "verify:\n  go vet\n  go test\n", `t.yaml:2: YAML joins these lines of verify into one, "go vet go test"`},
		{"t.yaml", "goal: x\nverify:\u00a0a\nscope: b\n", "t.yaml:2: a no-break space"},
		{"t.yaml", "verify: a\n  - b\n", "t.yaml:1: YAML joins"},
		{"t.yaml", "verify: a\nremoveTests:\n  - b\n    c\n", "t.yaml:3: YAML joins these lines of removeTests"},
		{"t.yaml", "goal: x\nprotect: a, b\n", "t.yaml:2: protect would be the one pattern"},
		{"t.yaml", "goal: x\nscope: |\n  a\n  b\n", "t.yaml:2: scope would be the one pattern"},
		{"t.yaml", "goal: x\nallowTestEdits: '{a,b},c'\n", "it would be the one pattern"},
		{"t.yaml", "goal: x\nscope: [a, '!a/b']\n", "t.yaml:2: scope cannot leave paths out"},
		{"t.yaml", "goal: Drop the #include\n", `t.yaml:1: YAML reads "#include" as a comment`},
		{"t.yaml", "goal: &mut is not needed\n", "t.yaml:1: YAML drops a leading `&mut`"},
		{"t.md", "<!-- a\nb -->\n---\nverfy: x\n---\nGoal", `t.md:4: unknown key "verfy"`},
		{"t.md", "# Title\n---\nverify: x\n---\nGoal", "t.md:3: `verify` would be read as part of the goal"},
		{"t.md", "protect:\n  - a\n---\nGoal", "t.md:1: `protect` would be read"},
		{"t.md", "+++\nagent = 'plan'\n+++\nGoal", "t.md:2: `agent` would be read"},
	} {
		_, err := loadTask(t, test.file, test.text)
		if test.file == FileName {
			_, err = loadConfig(t, test.text)
		}
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestWhatOnlyLooksLikeAMistakeIsRead(t *testing.T) {
	for name, text := range map[string]string{
		"wrapped.yaml": "goal: A goal may\n  be wrapped. # why\nverify: [&a é, *a,\n  b]\n",
		"commas.yaml":  "goal: x\nscope: ['{a,{b,c}}/[,x]', 'a\\,b', '{{item}}']\n",
		"code.md":      "Add this:\n\n```yaml\ntimeout: 5\n```\n\n---\nnote: and no more\n",
	} {
		if _, err := loadTask(t, name, text); err != nil {
			t.Error(err)
		}
	}
}

func FuzzTask(f *testing.F) {
	f.Add("goal: &a x\nverify: [*a, b]\nbudget: {usd: 1}\nallowTestEdits: [c]\nscope:\n  - d\n", false)
	f.Add("<!-- a -->\n---\nforEach: '*/'\nverify: echo \"{{item}}\"\n---\nGoal", true)
	f.Fuzz(func(_ *testing.T, text string, markdown bool) {
		task := Task{File: map[bool]string{true: "t.md"}[markdown]}
		if task.read([]byte(text)) == nil {
			_, _ = task.WithDefaults(&Config{}).Fill(Item, "a b")
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add(`{"agents": {"a": {"permissions": {"bash": "ask"}}}, /* b */ "context": {"ignore": ["c"],}}`)
	f.Fuzz(func(_ *testing.T, text string) {
		if node, err := parseJSON([]byte(text)); err == nil {
			_ = decode(node, new(File))
		}
	})
}
