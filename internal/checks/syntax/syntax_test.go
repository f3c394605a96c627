package syntax

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestIntroduced(t *testing.T) {
	for name, c := range map[string]struct{ good, bad string }{
		"a.go":         {"\uFEFFpackage a\n", "package a\nfunc {\n"},
		"a.json":       {"{\"a\": 1, // note\n}", "{\n\"a\" 1}"},
		"a.yaml":       {"a: !Ref b\n---\nc: {{ d }}\n", "a: 1\nb: : [\n"},
		"a.toml":       {"a = 1\r\n", "a = 1\nb = = 2\n"},
		"a.sh":         {"a=(1 2)\n", "true\nif true; then\n"},
		"a.py":         {"print(1)\r\n", "x = 1\ndef f(:\n"},
		"script.js":    {"const a = require('a');\nreturn;\n", "let a;\nlet b = (;\n"},
		"module.js":    {"import a from 'a';\nawait a();\n", "import a from 'a';\nlet b = (;\n"},
		"component.js": {"const a = <b />;\n", ""},
		"a.rs":         {"mod other;\nfn  f( ) {}\n", "fn f() {\n  let = ;\n}\n"},
		"plain.json":   {"{\"a\": 1}", "{\n\"a\": 1,}"},
		"twice.json":   {"{\"a\": {\"a\": 1}}", "{\"a\": 1,\n\"a\": 2}"},
		"large.json":   {"[]", "[\n" + strings.Repeat(" ", 2<<20) + "1 2]"},
		"twice.yaml":   {"a: {a: 1}\n", "a: 1\na: 2\n"},
		"a.xml":        {"<?xml version='1.0' encoding='latin1'?><a>&nbsp;</a>", "<a>\n<b></a>"},
		"a.csproj":     {"<a/>", "<a>\n&</a>"},
		"a.txt":        {"((", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := func(args []string, input []byte) string {
				var errs strings.Builder
				cmd := exec.Command(args[0], args[1:]...)
				if cmd.Err != nil && os.Getenv("REQUIRE_TOOLS") == "" {
					t.Skip(cmd.Err)
				}
				cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &errs
				if cmd.Run() == nil {
					return ""
				}
				return errs.String()
			}
			if got := Introduced(name, nil, []byte(c.good), run); got != "" {
				t.Errorf("a good file: %s", got)
			}
			if c.bad == "" {
				return
			}
			if got := Introduced(name, []byte(c.good), []byte(c.bad), run); !strings.Contains(got, "line 2") {
				t.Errorf("a bad edit: %q", got)
			}
			if got := Introduced(name, []byte(c.bad), []byte(c.bad+"\n"), run); got != "" {
				t.Errorf("an error that was there before: %s", got)
			}
		})
	}
}

func FuzzIntroduced(f *testing.F) {
	f.Add(`{"a": 1}`, `{"a": [1,], "a": 2} // b`)
	f.Add("a: 1", "<a>(b</a>")
	f.Fuzz(func(_ *testing.T, before, after string) {
		for _, name := range []string{"a.json", "a.yaml", "a.toml", "a.xml", "a.sh", "a.go"} {
			Introduced(name, []byte(before), []byte(after), nil)
		}
	})
}
