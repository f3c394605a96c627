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
	if len(found) > 0 {
		return found
	}
	makefile := p.text("GNUmakefile") + "\n" + p.text("Makefile") + "\n" + p.text("makefile")
	for _, target := range []string{"test", "check"} {
		if regexp.MustCompile(`(?m)^([\w-]+ +)*` + target + `( +[\w-]+)* *:([^=]|$)`).MatchString(makefile) {
			return []string{"make " + target}
		}
	}
	return nil
}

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
	// In a workspace, ./... stops at the first module's edge.
	var modules []string
	for _, use := range regexp.MustCompile(`(?m)^\s*(?:use\s+)?(\.(?:/[\w./-]+)?)\s*(?://.*)?$`).FindAllStringSubmatch(p.text("go.work"), -1) {
		modules = append(modules, strings.TrimSuffix(use[1], "/")+"/...")
	}
	if len(modules) > 0 {
		return "go test " + strings.Join(modules, " ")
	}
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
	if !p.has("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "test/test_*.py", "tests/test_*.py", "tests/*_test.py", "tests/*/test_*.py", "*/tests/test_*.py", "src/*/tests/test_*.py") &&
		!strings.Contains(p.text("pyproject.toml")+p.text("setup.cfg")+p.text("tox.ini"), "pytest") {
		return ""
	}
	for _, python := range []string{".venv/bin/python", "venv/bin/python"} {
		if p.has(python) {
			return python + " -m pytest"
		}
	}
	if p.has("uv.lock") {
		return "uv run pytest"
	}
	if p.has("poetry.lock") {
		return "poetry run pytest"
	}
	return "python3 -m pytest"
}

func (p project) cargoTest() string {
	if strings.Contains(p.text("Cargo.toml"), "[workspace]") {
		return "cargo test --workspace"
	}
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
