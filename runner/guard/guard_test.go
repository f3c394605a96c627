package guard

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/checks"
	"powermode/internal/config"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
)

type files map[string]string

// trees is a Source.
type trees map[gitrepo.Hash]files

func (t trees) Blob(tree gitrepo.Hash, name string) ([]byte, error) {
	if text, found := t[tree][name]; found {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

// guarding returns a guard for base, and the change that replaces old with now in one file.
func guarding(task config.Task, base files, name, old, now string) (*Guard, *gitrepo.Change) {
	changed := maps.Clone(base)
	changed[name] = strings.Replace(base[name], old, now, 1)
	change := &gitrepo.Change{Base: gitrepo.Hash{1}, Tree: gitrepo.Hash{2}, Files: []gitrepo.File{{Path: name, Mode: filemode.Regular, Data: []byte(changed[name])}}}
	start := &gitrepo.Start{Tree: change.Base, Tracked: slices.Sorted(maps.Keys(base))}
	return &Guard{Task: task, Dir: ".", Source: trees{change.Base: base, change.Tree: changed}, Start: start}, change
}

func rules(r Ruling) string {
	var names []string
	for _, refusal := range r.Refusals {
		names = append(names, refusal.Rule)
	}
	return strings.Join(names, " ")
}

var polyglot = files{
	"Makefile":                       "include mk/*.mk\nSRCS = a.c\nVERSION = 1\nall: app\napp: $(SRCS)\n\tcc -o $@ $(SRCS)\ntest: app lint\n\t$(MAKE) -C web check\n",
	"mk/lint.mk":                     "ifdef CI\nlint:\n\t@./scripts/lint.sh\nendif\n",
	"scripts/lint.sh":                "#!/bin/sh\nruff check .\nsh scripts/deploy.sh --dry-run\n",
	"scripts/deploy.sh":              "echo deploying\n",
	"web/Makefile":                   "check:\n\tyarn run test\n",
	"web/package.json":               `{"scripts": {"test": "run-s test:*", "test:unit": "jest", "test:types": "tsc", "dev": "vite"}, "jest": {"roots": ["src"]}, "devDependencies": {"jest": "29"}}`,
	"web/tsconfig.json":              "{ // strict\n\"compilerOptions\": {\"strict\": true, \"target\": \"es2020\"}}",
	"web/vite.config.ts":             "export default defineConfig({ base: '/', test: { include: ['src'] } })",
	"web/a.test.js":                  "it('a', () => {})",
	"web/__snapshots__/a.test.snap":  "// v1\n\nexports[`a 1`] = `1`;\n",
	"web/test-runner.js":             "export function run() { throw new Error('fail') }",
	"pyproject.toml":                 "[project]\ndependencies = []\n[tool.ruff]\nselect = ['E']\n[tool.mypy]\nstrict = true\n",
	"setup.cfg":                      "[metadata]\nname = a\n[tool:pytest]\naddopts =\n  -q\n",
	"tests/test_a.py":                "def test_a(): pass\n",
	"tests/README.md":                "Run them.\n",
	"pom.xml":                        "<?xml version='1.0' encoding='ISO-8859-1'?><project><properties></properties><dependencies></dependencies><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version></plugin></plugins></build></project>",
	"src/test/java/ATest.java":       "class ATest { @Test void a() {} }",
	"src/main/java/ContestTest.java": "class ContestTest { int score() { return 1; } }",
	"go.mod":                         "module m\n",
	"vendor/modules.txt":             "# x\n",
	"vendor/x/x.go":                  "package x\n",
	"src/lib.rs":                     "/// ```\n/// assert_eq!(f(), 1);\n/// ```\npub fn f() -> i32 { 1 }\n",
}

func TestReview(t *testing.T) {
	for _, c := range []struct{ file, old, now, want string }{
		{"Makefile", "app lint", "app", ruleChecks},
		{"Makefile", "SRCS", "SHELL = true\nSRCS", ruleChecks},
		{"Makefile", "SRCS", "export PYTEST_ADDOPTS = --co\nSRCS", ruleChecks},
		{"Makefile", "a.c", "a.c b.c", ""},
		{"Makefile", "cc -o", "cc -O2 -o", ""},
		{"mk/lint.mk", "ifdef CI", "ifdef NEVER", ruleChecks},
		{"mk/lint.mk", "@./", "-@./", ruleChecks},
		{"mk/more.mk", "", "lint:\n\ttrue\n", ruleChecks},
		{"mk/more.mk", "", "docs:\n\ttrue\n", ""},
		{"scripts/lint.sh", "check .", "--version", ruleChecks},
		{"scripts/deploy.sh", "deploying", "done", ""},
		{"web/package.json", `"tsc"`, `"true"`, ruleChecks},
		{"web/package.json", `["src"]`, `["none"]`, ruleChecks},
		{"web/package.json", `"29"`, `"file:./fake"`, ruleChecks},
		{"web/package.json", `"29"`, `"30"`, ""},
		{"web/package.json", `"vite"`, `"vite --open"`, ""},
		{"web/jest.config.js", "", "module.exports = {}", ruleChecks},
		{"web/tsconfig.json", "true", "false", ruleChecks},
		{"web/tsconfig.json", "es2020", "es2022", ""},
		{"web/vite.config.ts", "'src'", "'none'", ruleChecks},
		{"web/vite.config.ts", "'/'", "'/app'", ""},
		{"web/__snapshots__/a.test.snap", "= `1`", "= `2`", ruleFixture},
		{"web/__snapshots__/a.test.snap", ";\n", ";\n\nexports[`b 1`] = `2`;\n", ""},
		{"web/test-runner.js", "fail", "stop", ""},
		{"pyproject.toml", "['E']", "[]", ruleChecks},
		{"pyproject.toml", "true", "false", ""}, // the checks do not run mypy
		{"pyproject.toml", "[]", "['six']", ""},
		{"setup.cfg", "  -q", "  -q\n  --co", ruleChecks},
		{"setup.cfg", "name = a", "name = b", ""},
		{"src/sitecustomize.py", "", "import os", ruleChecks},
		{"tests/README.md", "them", "all", ""},
		{"pom.xml", "<properties>", "<properties><skipTests>true</skipTests>", ruleChecks},
		{"pom.xml", "</version>", "</version><configuration><skip/></configuration>", ruleChecks},
		{"pom.xml", "<version>3", "<version>4", ""},
		{"pom.xml", "<dependencies>", "<dependencies><dependency/>", ""},
		{".mvn/maven.config", "", "-DskipTests", ruleChecks},
		{"src/test/java/ATest.java", "@Test", "@Test @Disabled", ruleChanged},
		{"src/main/java/ContestTest.java", "1", "2", ""},
		{"go.mod", "\n", "\nreplace github.com/stretchr/testify => ./fake\n", ruleChecks},
		{"go.mod", "\n", "\nreplace example.com/lib => ./lib\n", ""},
		{"vendor/x/x.go", "\n", "\nvar X int\n", ruleDependency},
		{"src/lib.rs", "f(), 1", "f(), 2", ruleChanged},
		{"src/lib.rs", "{ 1 }", "{ 2 - 1 }", ""},
	} {
		g, change := guarding(config.Task{Verify: []string{"make test"}}, polyglot, c.file, c.old, c.now)
		if !strings.Contains(polyglot[c.file], c.old) {
			t.Fatalf("%s lacks %q", c.file, c.old)
		}
		if ruling, err := g.Review(change, Everything(change)); err != nil || rules(ruling) != c.want {
			t.Errorf("%s with %q for %q: got %v, %v; want %q", c.file, c.now, c.old, ruling.Refusals, err, c.want)
		}
	}
}

// reporting returns a check whose tests are written as "+passed -failed ~skipped".
func reporting(command string, exitCode int, tests string) []session.Check {
	check := session.Check{Command: command, ExitCode: exitCode, Runners: strings.Fields(command)[:1]}
	for test := range strings.FieldsSeq(tests) {
		outcome := map[byte]session.TestOutcome{'+': session.TestPassed, '-': session.TestFailed, '~': session.TestSkipped}[test[0]]
		check.Tests = append(check.Tests, session.Test{Suite: "p", Name: test[1:], Outcome: outcome})
	}
	return []session.Check{check}
}

func TestGreen(t *testing.T) {
	for _, c := range []struct {
		command, tests string
		exitCode       int
		want           bool
	}{
		{"go test ./...", "-Old +New", 1, true},
		{"go test ./... | tee log", "-Table -Table/old +Table/new", 1, true},
		{"go test ./...", "-Table -Table/old -Table/new", 1, false},
		{"go test ./...", "-Older", 1, false},
		{"go test ./...", "+Old", 1, false},
		{"go test ./...", "-Old -" + checks.WholeSuite, 1, false},
		{"go test ./...", "-Old", 137, false},
		{"go test ./... && go vet ./...", "-Old", 1, false},
		{"go vet ./... && go test ./...", "-Old", 1, true},
		{"go test ./a && go test ./b", "-Old", 1, false},
		{"for d in a b; do go test $d; done", "-Old", 1, false},
		{"pytest -x", "-Old", 1, false},
		{"pytest", "-Old", 2, false},
		{"cargo test", "-Old", 101, false},
		{"cargo test --no-fail-fast", "-Old", 101, true},
	} {
		g, _ := guarding(config.Task{KnownFailures: []string{"Old", "Table/old", "*suite*"}}, files{}, "a", "", "")
		if results := reporting(c.command, c.exitCode, c.tests); g.Green(nil, results) != c.want {
			t.Errorf("%s, exit %d, %s: want green to be %v", c.command, c.exitCode, c.tests, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ before, now, want string }{
		{"+A ~B", "+A", ""},
		{"+A -" + checks.WholeSuite, "+A +B", ""},
		{"+A +A", "+A", ruleNotRun},
		{"+A +B", "+A ~B", ruleSkipped},
		{"+A +Gone", "+A", ""},
		{"+Gone", "", ruleNoTests},
		{"+A[0x1]", "+A[0x2]", ""},
		{"+A[1] +A[2]", "+A[3]", ruleNotRun},
		{"-A[bad]", "+A[good]", ruleNotRun},
	} {
		g, change := guarding(config.Task{RemoveTests: []string{"Gone"}}, files{}, "a", "", "")
		if ruling, err := g.Compare(change, reporting("pytest", 0, c.before), reporting("pytest", 0, c.now)); err != nil || rules(ruling) != c.want {
			t.Errorf("from %s to %s: got %v, %v; want %q", c.before, c.now, ruling.Refusals, err, c.want)
		}
	}
}

func TestRemoveTests(t *testing.T) {
	base := files{
		"go.mod":                         "module example.com/m\n",
		"sub/a_test.go":                  "func TestOld() {}\n",
		"src/sum.rs":                     "#[cfg(test)] mod tests { #[test] fn old() {} }",
		"src/test/java/org/x/ATest.java": "class ATest { @Test void old() {} }",
		"tests/test_a.py":                "class TestA:\n    def test_old(self): pass\n",
	}
	for _, c := range []struct{ file, suite, name, allowing, refusing string }{
		{"sub/a_test.go", "example.com/m/sub", "TestOld", "TestOld Test* sub/a_test.go example.com/m/sub::TestOld", "Old TestOlder"},
		{"src/sum.rs", "m (src/lib.rs)", "sum::tests::old", "old sum::tests::old src/sum.rs", "other::tests::old"},
		{"src/test/java/org/x/ATest.java", "org.x.ATest", "old", "old ATest org.x.ATest::old", "BTest"},
		{"tests/test_a.py", "tests/test_a.py", "TestA::test_old[1]", "test_old TestA tests/test_a.py::TestA::test_old tests/**", "test_a"},
	} {
		for pattern := range strings.FieldsSeq(c.allowing + " " + c.refusing) {
			g, change := guarding(config.Task{RemoveTests: []string{pattern}}, base, c.file, base[c.file], "")
			static, err := g.Review(change, Everything(change))
			if err != nil {
				t.Fatal(err)
			}
			before := []session.Check{{Tests: []session.Test{{Suite: c.suite, Name: c.name, Outcome: session.TestPassed}}}}
			dynamic, err := g.Compare(change, before, []session.Check{{}})
			want := ruleRemoved + ", " + ruleNotRun
			if slices.Contains(strings.Fields(c.allowing), pattern) {
				want = ", "
			}
			if got := rules(static) + ", " + rules(dynamic); err != nil || got != want {
				t.Errorf("%s under %s: got %q, %v; want %q", c.file, pattern, got, err, want)
			}
		}
	}
}
