package checks

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Detect returns the checks of the project at the top of dir: the usual test command of each toolchain
// that it uses or, failing those, its Makefile's.
func Detect(dir fs.FS) []string {
	p := project{dir}
	found := slices.DeleteFunc([]string{p.goTest(), p.nodeTest(), p.pytest(), p.cargoTest(), p.mavenTest()}, func(c string) bool { return c == "" })
	if target := makeTarget.FindStringSubmatch(p.text("GNUmakefile") + p.text("Makefile") + p.text("makefile")); len(found) == 0 && target != nil {
		return []string{"make " + target[1]}
	}
	return found
}

var makeTarget = regexp.MustCompile(`(?m)^(test|check)\s*:([^=]|$)`)

type project struct{ fs.FS }

func (p project) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(p.FS, pattern)
		return len(matches) > 0
	})
}

// text is empty for a file that cannot be read.
func (p project) text(name string) string {
	data, _ := fs.ReadFile(p.FS, name)
	return strings.TrimPrefix(string(data), "\uFEFF")
}

func (p project) goTest() string {
	if p.has("go.mod") {
		return "go test ./..."
	}
	return ""
}

func (p project) nodeTest() string {
	var manifest struct {
		Scripts        struct{ Test string }
		PackageManager string
	}
	if json.Unmarshal([]byte(p.text("package.json")), &manifest) != nil || manifest.Scripts.Test == "" || strings.Contains(manifest.Scripts.Test, "no test specified") {
		return ""
	}
	switch {
	case p.has("pnpm-lock.yaml") || strings.HasPrefix(manifest.PackageManager, "pnpm"):
		return "pnpm test"
	case p.has("yarn.lock") || strings.HasPrefix(manifest.PackageManager, "yarn"):
		return "yarn test"
	}
	return "npm test"
}

func (p project) pytest() string {
	if !p.has("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py") &&
		!strings.Contains(p.text("pyproject.toml")+p.text("setup.cfg")+p.text("tox.ini"), "pytest") {
		return ""
	}
	for _, python := range []string{".venv/bin/python", "venv/bin/python"} {
		if p.has(python) {
			return python + " -m pytest"
		}
	}
	return "python3 -m pytest"
}

func (p project) cargoTest() string {
	if p.has("Cargo.toml") {
		return "cargo test"
	}
	return ""
}

func (p project) mavenTest() string {
	switch {
	case !p.has("pom.xml"):
		return ""
	case p.has("mvnw"):
		return "./mvnw -B test"
	}
	return "mvn -B test"
}
