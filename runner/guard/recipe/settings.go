package recipe

import (
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"

	"github.com/bmatcuk/doublestar/v4"
)

// tool says where a test runner or a linter keeps its settings.
type tool struct {
	// commands start it. A linter's settings count only if the checks name one of them.
	commands string
	// tested lists the extensions of a runner's tests. Its settings count wherever there are such tests, since a
	// script can start it in ways that cannot be traced.
	tested string
	// files hold nothing but its settings.
	files string
	// keys are its own in the files that tools share, with dots between levels.
	keys string
}

const scripts = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"

var tools = []tool{
	{
		"pytest unittest", ".py", "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc sitecustomize.py usercustomize.py sitecustomize/__init__.py {pytest,unittest}.py {pytest,unittest}/__{init,main}__.py",
		"pytest tool:pytest coverage:* tool.pytest tool.coverage project.entry-points.pytest11 tool.poetry.plugins.pytest11",
	},
	{
		"jest vitest mocha ava", scripts, "{jest,vitest,ava,playwright,cypress}.config.* vitest.{workspace,projects}.* .mocharc* .nycrc* .c8rc* .taprc karma.conf.* node.config.json",
		"jest mocha ava nyc c8 tap test script-shell node-options ignore-scripts if-present scriptShell nodeOptions",
	},
	{
		"cargo", "", ".config/nextest.toml",
		"lib.test lib.doctest lib.harness package.autotests profile.{dev,test}.{debug-assertions,overflow-checks} config.{alias,env,profile} config.target.*.{runner,rustflags} config.build.rust*",
	},
	{"mvn mvnw gradle gradlew", ".java .kt", ".mvn/{maven.config,jvm.config,extensions.xml} junit-platform.properties testng.xml", "test surefire"},
	{"rspec", ".rb", ".rspec", ""},
	{"phpunit", ".php", "phpunit.xml*", ""},
	{"tox", "", "", "tox testenv* tool.tox"},
	{"nox", "", "noxfile.py", ""},
	{"just", "", "{justfile,Justfile,.justfile}", ""},
	{"task", "", "Taskfile.{yml,yaml}", ""},
	{"rake", "", "Rakefile", ""},
	{"turbo nx lerna", "", "{turbo,nx,lerna}.json", ""},
	{"pre-commit", "", ".pre-commit-config.yaml", ""},
	{"golangci-lint", "", ".golangci.*", ""},
	{"staticcheck", "", "staticcheck.conf", ""},
	{"ruff", "", "ruff.toml .ruff.toml", "tool.ruff"},
	{"flake8", "", ".flake8", "flake8"},
	{"pylint", "", "pylintrc .pylintrc", "tool.pylint pylint*"},
	{"mypy", "", "mypy.ini .mypy.ini", "tool.mypy mypy*"},
	{"pyright", "", "pyrightconfig.json", "tool.pyright"},
	{"black", "", "", "tool.black"},
	{"eslint", "", "eslint.config.* .eslintrc* .eslintignore", "eslintConfig eslintIgnore"},
	{"prettier", "", "prettier.config.* .prettierrc* .prettierignore", "prettier"},
	{"biome", "", "biome.json*", ""},
	{"tsc", "", "", "tsconfig.compilerOptions.{strict*,no*,checkJs,skipLibCheck} tsconfig.{exclude,include,files,extends}"},
	{"clippy", "", "clippy.toml .clippy.toml", "lints workspace.lints"},
	{"rustfmt fmt", "", "rustfmt.toml .rustfmt.toml", ""},
	{"shellcheck", "", ".shellcheckrc", ""},
}

// Settings returns the parts of a file that steer the recipe's tools. tested reports whether the repository
// has tests with one of some space-separated extensions.
func (r *Recipe) Settings(tree Tree, name string, tested func(extensions string) bool) map[Part]string {
	if !tree.has(name) {
		return nil
	}
	var keys []string
	for _, t := range tools {
		owns := matchesAny(t.files, name)
		if !owns && !isManifest(name) || !r.Uses(t.commands) && (t.tested == "" || !tested(t.tested)) {
			continue
		}
		if owns && path.Ext(name) != ".ini" {
			return map[Part]string{{Path: name}: tree.text(name)}
		}
		if keys = append(keys, strings.Fields(t.keys)...); owns {
			keys = append(keys, "*")
		}
	}
	read := readerOf(name)
	if read == nil {
		return nil
	}
	parts := map[Part]string{}
	for key, value := range read(tree.text(name)) {
		// Registering a marker, as a new test may need, changes no result.
		if selects(keys, key) && !strings.HasSuffix(key, separator+"markers") || substitutes(key, value) {
			parts[Part{name, strings.ReplaceAll(key, separator, ".")}] = value
		}
	}
	return parts
}

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool { return doublestar.MatchUnvalidated("**/"+pattern, name) })
}

// selects reports whether a pattern names a key, or a table that holds it.
func selects(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ReplaceAll(pattern, ".", separator)
		return doublestar.MatchUnvalidated(pattern, key) || doublestar.MatchUnvalidated(pattern+"/**", key)
	})
}

var (
	testLibrary = lazy.Regexp(`(^|/)(testify|go-cmp|gomega|ginkgo|gotest\.tools|quicktest|pytest|jest|@jest|vitest|mocha|chai|expect|ava|pretty_assertions|insta)(/|$)`)
	elsewhere   = lazy.Regexp(`^(file:|link:|portal:|patch:|npm:|git|https?:|\.{0,2}/)`)
)

// substitutes reports whether a setting takes a test library from somewhere other than its registry.
func substitutes(key, value string) bool {
	return (strings.HasPrefix(key, "replace"+separator) || elsewhere().MatchString(value) && !strings.HasPrefix(key, "scripts")) && testLibrary().MatchString(key)
}
