package toolchain

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDetect(t *testing.T) {
	const script = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		want  string
		files files
	}{
		{"", files{"README.md": ""}},
		{"go test ./...", files{"go.mod": "", "Makefile": "test:\n"}},
		{"go test ./...; npm test", files{"go.mod": "", "package.json": "\uFEFF" + script}},
		{"go test ./a/... ./b/...", files{"go.work": "go 1.22\nuse (\n\t./a\r\n\t./b // x\n)\n", "a/go.mod": "", "b/go.mod": ""}},
		{"", files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}},
		{"go test ./...; cd a/b && go test ./...; cd './x y' && go test ./...", files{
			"go.mod": "", "m/a.go": "package a", "a/b/go.mod": "", "a/b/c/c_test.go": "package c",
			"x y/go.mod": "", "x y/a.go": "package a", "assets/go.mod": "",
			"tools/go.mod": "", "tools/a.go": "//go:build tools\n\npackage a",
			"a/testdata/go.mod": "", "a/testdata/a.go": "package a", "_a/go.mod": "", "_a/a.go": "package a",
			".a/go.mod": "", ".a/a.go": "package a", "vendor/a/go.mod": "", "vendor/a/a.go": "package a",
			"clone/.git": "", "clone/go.mod": "", "clone/a.go": "package a",
		}},
		{"cd a && go test ./...", files{"go.mod": "", "a/go.mod": "", "a/a.go": "package a"}},
		{"CI=true npm test", files{"package.json": `{"scripts": {"test": "react-scripts test"}}`}},
		{"CI=true yarn test", files{"package.json": `{"scripts": {"test": "run-s t:*", "t:a": "vitest"}}`, "yarn.lock": ""}},
		{"CI=true npm test", files{"package.json": `{"scripts": {"test": "npm test --workspaces"}}`}},
		{"npm test", files{"package.json": `{"scripts": {"test": "vitest run && mocha -r ts", "watch": "vitest"}}`}},
		{"make test", files{"CMakeLists.txt": "# enable_testing()", "Makefile": "test:\n"}},
		{"pnpm test", files{"package.json": script, "pnpm-lock.yaml": ""}},
		{"yarn test", files{"package.json": `{"packageManager": "yarn@4.0.0", "scripts": {"test": "jest"}}`}},
		{"python3 -m pytest", files{"tests/unit/test_a.py": ""}},
		{"python3 -m pytest", files{"src/pkg/tests/test_a.py": ""}},
		{".venv/bin/python -m pytest", files{"pyproject.toml": "[tool.pytest.ini_options]", ".venv/bin/python": ""}},
		{"poetry run pytest", files{"conftest.py": "", "poetry.lock": ""}},
		{"uv run pytest", files{"conftest.py": "", "uv.lock": ""}},
		{"go test ./...", files{"go.mod": "", "testdata/test_a.py": ""}},
		{"cargo test", files{"Cargo.toml": "[package]"}},
		{"cargo test --workspace", files{"Cargo.toml": "[package]\n[workspace]\n"}},
		{"mvn -B test", files{"pom.xml": ""}},
		{"./mvnw -B test", files{"pom.xml": "", "mvnw": ""}},
		{"make test", files{"Makefile": "check: lint\r\nall test: build\r\n"}},
		{"make check", files{"Makefile": "test := 1\n.PHONY: test\ncheck:\n"}},
	} {
		dir := fstest.MapFS{}
		for name, text := range c.files {
			dir[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := strings.Join(Detect(dir), "; "); got != c.want {
			t.Errorf("%v: %q, want %q", c.files, got, c.want)
		}
	}
}
