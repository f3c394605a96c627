package main

import (
	"encoding/json"
	"fmt"
	"testing"
)

// Each project starts with one diagnostic. The Editor then adds another above it, which moves the first.
func TestLintDetectsLinters(t *testing.T) {
	t.Parallel()
	const goMod = "module m\n\ngo 1.22\n"
	cases := map[string]struct {
		program, file, head, added, old string
		config                          files
	}{
		"go vet": {"go", "a.go", "package m\nimport \"fmt\"\n", "func B() { fmt.Printf(\"%d\") }\n", "func A() { fmt.Printf(\"%d\") }\n", files{"go.mod": goMod}},
		"golangci-lint": {"golangci-lint", "a.go", "package m\n\n", "func b() {}\n", "func a() {}\n",
			files{"go.mod": goMod, ".golangci.yml": "version: \"2\"\nlinters: {default: none, enable: [unused]}\n"}},
		"ruff": {"ruff", "a.py", "\n\n", "import sys\n", "import os\n", files{"ruff.toml": "lint.select = ['F']\n"}},
		"eslint": {"eslint", "a.js", "\n\n", "debugger;\n", "if (1) debugger;\n",
			files{"eslint.config.mjs": `export default [{rules: {"no-debugger": "error"}}];`}},
		"tsc": {"tsc", "a.ts", "\n\n", "let b: number = 'b';\n", "let a: number = 'a';\n", files{"tsconfig.json": `{"compilerOptions": {"lib": ["es5"], "types": []}}`}},
		"clippy": {"cargo-clippy", "src/lib.rs", "\n\n", "pub fn b() -> i32 { return 2; }\n", "pub fn a() -> i32 { return 1; }\n",
			files{"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, c.program)
			p := newProject(t, c.config, files{c.file: c.head + c.old})
			write, err := json.Marshal(map[string]string{"path": c.file, "content": c.head + c.added + c.old})
			p.must(err)
			p.script(fmt.Sprintf("editor: write %s\nand lint {}\nand give_up {\"reason\": \"Seen.\"}", write))
			r := p.powermode("run", p.task("goal: Add one.\nverify: none\nsetup: 'true'"))
			r.want(t, 1, "failed/gave_up")
			lint := callsIn(t, r)["editor-2"][1:]
			wantResults(t, lint, "New since the baseline (1):\n"+c.file+":3:")
			wantResults(t, lint, "In the baseline too (1):\n"+c.file+":4:")
		})
	}
}
