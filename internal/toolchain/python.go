package toolchain

import (
	"bytes"
	_ "embed" // for the import hook
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/parse"
)

func init() {
	Register(Toolchain{
		Name: "python", Order: 30, Extensions: []string{".py"},
		Detect: detectPytest, Syntax: map[string]SyntaxCheck{".py": checkPython},
		Lint: func(dir Folder) []string {
			const signs = "ruff.toml .ruff.toml pyproject.toml *.py"
			return []string{dir.Linter(signs, ".venv/bin/ruff ruff", "check --output-format=concise .")}
		},
		Packages: Packages{
			Manifests: pythonManifests, Locks: Globs{"uv.lock"},
			Folders: []string{"site-packages"}, Installed: Marks{{Holds: "pyvenv.cfg"}},
			Symptoms: Patterns{
				`No module named|(pytest|ruff|mypy|flake8|black|tox): (command )?not found|Command not found`,
				`Failed to (download|fetch)|network was disabled|connectivity is disabled`,
			},
			CachedOnly:  []string{"PIP_RETRIES=0", "UV_OFFLINE=1"},
			Uncached:    Patterns{`Could not find a version that satisfies|connectivity is disabled|network was disabled`},
			Unreachable: Patterns{"^error: Failed to download `"}, // uv
			Install:     installPython, Unmet: unmetPython, Update: updatePython, Installs: true, OfflineEnv: offlineUV,
		},
		Results: Results{
			Probes: probes("python"), Facts: ownModules, Runners: map[string]Runner{"pytest": {Select: selectPytest}},
		},
		Output: Output{
			Headings:  Patterns{`^(async )?def `},
			Programs:  strings.Fields("python python3 pip pytest ruff mypy flake8 black tox uv poetry"),
			NoProgram: Patterns{`python[\d.]*: No module named (\w+)$`},
			Needed:    Globs{"*.py"}, NoModule: map[string]string{"No module named": ".py", "cannot import name": ".py"},
		},
		Caches: Caches{
			Folders: []string{
				"$XDG_CACHE_HOME/pip", "$PIP_CACHE_DIR", "$XDG_CACHE_HOME/uv", "$UV_CACHE_DIR", "$XDG_CACHE_HOME/pre-commit",
			},
			Installs: Globs{"*.egg-info", ".eggs", ".python-version", "uv.lock", "poetry.lock"},
			Litter:   Globs{"__pycache__", "*.pyc", ".*_cache", ".coverage", "htmlcov", ".hypothesis"},
		},
		Tests: Tests{
			Files: Patterns{`^conftest\.py$`}, Defined: true, Language: pythonLanguage, Shared: Globs{"conftest.py"},
			Dependencies: Globs{"pyproject.toml", "requirements*.txt", "uv.lock", "poetry.lock"},
			Ends:         endsPythonTests, FixedNames: true, Unnumber: unnumberPytest,
		},
		Commands: Commands{
			Testers: Invocations{"pytest", "py.test", "unittest", "tox", "nox"}, Interpreters: pythons,
			Linters:  strings.Fields("ruff flake8 pylint mypy pyright black isort pre-commit"),
			Wrappers: []string{"uv run", "poetry run", "pipenv run", "pdm run", "hatch run"},
			Follow:   followPython, Variables: []string{"PYTEST_", "PYTHON"},
			FilterFlags: Patterns{`^(-[km]|--deselect)(=|$)`},
			StopFlags:   Patterns{`^(-[vqs]*x[vqs]*|--exitfirst|--failfast|--maxfail.*|--cov-fail-under.*)$`},
			Tools: []Tool{
				{
					Commands: "pytest unittest", Tested: ".py",
					Files: `pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc sitecustomize.py usercustomize.py
						sitecustomize/__init__.py {pytest,unittest}.py {pytest,unittest}/__{init,main}__.py`,
					Keys: `pytest tool:pytest coverage:* tool.pytest tool.coverage
						project.entry-points.pytest11 tool.poetry.plugins.pytest11`,
				},
				{Commands: "tox", Keys: "tox testenv* tool.tox"},
				{Commands: "nox", Files: "noxfile.py"},
				{Commands: "ruff", Files: "ruff.toml .ruff.toml", Keys: "tool.ruff"},
				{Commands: "flake8", Files: ".flake8", Keys: "flake8"},
				{Commands: "pylint", Files: "pylintrc .pylintrc", Keys: "tool.pylint pylint*"},
				{Commands: "mypy", Files: "mypy.ini .mypy.ini", Keys: "tool.mypy mypy*"},
				{Commands: "pyright", Files: "pyrightconfig.json", Keys: "tool.pyright"},
				{Commands: "black", Keys: "tool.black"},
			},
			Readers: map[string]func(string) Settings{
				"pyproject.toml": tables(parse.TOML, ""), "setup.cfg tox.ini {,.}pytest.ini {,.}mypy.ini": readINI,
			},
			FreeKeys: []string{"markers"}, Libraries: []string{"pytest"}, // a new test may need a marker registered
		},
		Sandbox: Sandbox{
			Home: strings.Fields(`.pyenv .local/lib .local/pipx .local/share/pipx .local/share/uv .cache/uv .cache/pip
				.config/pip .pip .cache/pypoetry .config/pypoetry .local/share/pypoetry .virtualenvs
				.local/share/virtualenv .local/share/virtualenvs .local/share/hatch .local/share/pdm
				.cache/pdm .rye .conda/envs .conda/pkgs .mamba micromamba .pixi .cache/rattler
				.cache/pre-commit .config/ruff .cache/torch nltk_data`),
			BuiltFolders: append(named("__pycache__ __pypackages__ .tox .nox .pixi wheelhouse"),
				Marks{{Holds: "METADATA"}, {Holds: "conda-meta"}}...),
			BuiltFiles: strings.Fields("*.pyc *.pyd *.pyi *.whl *.egg _version.py *_pb2.py *_pb2_grpc.py"),

			Secrets: strings.Fields(`.pypirc .python_history .local/share/python_keyring .local/share/uv/credentials
				.virtualenvs/p*activate .virtualenvs/*/bin/postactivate .virtualenvs/*/bin/preactivate`),
			Registries:        []string{".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml", ".config/pypoetry/auth.toml"},
			RegistryVariables: []string{"PIP_CONFIG_FILE", "UV_CONFIG_FILE"}, Env: []string{"PIP_NO_INPUT=1"},
			CacheVariables: []string{"PIP_CACHE_DIR", "UV_CACHE_DIR"}, InstallVariables: []string{"VIRTUAL_ENV"},
			ReadVariables: strings.Fields(`REQUESTS_CA_BUNDLE PIP_CERT PIP_FIND_LINKS PIP_CONSTRAINT PYENV_ROOT PYTHONPATH
				PYTHONUSERBASE CONDA_PREFIX UV_PYTHON_INSTALL_DIR UV_PROJECT_ENVIRONMENT POETRY_HOME
				PIPX_HOME PRE_COMMIT_HOME`),
			BesideBin:   []string{"pyvenv.cfg"},
			PathFolders: Marks{{Name: "bin", Holds: "../pyvenv.cfg"}, {Name: "bin", Holds: "../conda-meta"}},
			PathFiles:   Globs{"*.pth", "*.egg-link", "pyvenv.cfg", "direct_url.json", "*_editable_*.py"},
			StaleFiles:  Globs{"*-pytest-*.pyc"}, // their tracebacks would quote the original
			Adapt:       adaptPython,
			Linked:      linkedPython,
			Checkouts:   Marks{{Holds: "libexec/pyenv"}},
		},
	})
}

func detectPytest(dir Folder) string {
	const tests = `pytest.ini conftest.py test_*.py *_test.py test/test_*.py tests/test_*.py tests/*_test.py
		tests/*/test_*.py */tests/test_*.py src/*/tests/test_*.py`
	switch {
	case !dir.Has(tests) && !strings.Contains(dir.Text("pyproject.toml")+dir.Text("setup.cfg")+dir.Text("tox.ini"), "pytest"):
		return ""
	case dir.Has(".venv/bin/python"):
		return ".venv/bin/python -m pytest"
	case dir.Has("venv/bin/python"):
		return "venv/bin/python -m pytest"
	case dir.Has("uv.lock"):
		return "uv run pytest"
	case dir.Has("poetry.lock"):
		return "poetry run pytest"
	}
	return "python3 -m pytest"
}

func checkPython(_ string, text []byte, run Program) string {
	const script = `import sys
try: compile(sys.stdin.buffer.read(), "<file>", "exec")
except SyntaxError as e: sys.exit("syntax: line %s: %s" % (e.lineno, e.msg))`
	_, problem, _ := strings.Cut(run([]string{"python3", "-ISW", "ignore", "-c", script}, text), "syntax: ")
	return problem
}

func selectPytest(names []string) string {
	list, _ := json.Marshal(names) // strings
	return "POWERMODE_ONLY_PYTEST=" + string(list)
}

var (
	pythons          = Invocations{"python", "pypy"}
	skipsFromSource  = lazy.Regexp(`\bpytest\.(skip|xfail|exit|importorskip)\(`, `\braise (unittest\.)?SkipTest\b`)
	pythonParameters = lazy.Regexp(`\bdef \w+\(([^)]*)`)
	pythonName       = lazy.Regexp(`\w+`)
)

func endsPythonTests(source []byte) bool {
	exits := bytes.Contains(source, []byte("os._exit(0)")) && !bytes.Contains(source, []byte("fork"))
	return exits || skipsFromSource().Match(source)
}

// unnumberPytest takes the positions out of the names of cases. pytest calls a list or an object after its
// parameter and its position, as in test_sum[terms3], so a new case renames all that follow it.
func unnumberPytest(source []byte) func(string) string {
	parameters := map[string]bool{}
	for _, match := range pythonParameters().FindAllSubmatch(source, -1) {
		for _, name := range pythonName().FindAll(match[1], -1) {
			parameters[string(name)] = true
		}
	}
	return func(name string) string {
		test, _, _ := strings.Cut(name, "[")
		return test + pythonName().ReplaceAllStringFunc(name[len(test):], func(word string) string {
			if bare := strings.TrimRight(word, "0123456789"); parameters[bare] {
				return bare
			}
			return word
		})
	}
}

// followPython follows a module that is run by its name, as in python -m pytest.
func followPython(t Tracer, program string, args []string) bool {
	if program == "coverage" && len(args) > 0 && args[0] == "run" {
		t.Command(append([]string{"python"}, args[1:]...)...)
		return true
	}
	flag := slices.Index(args, "-m")
	if flag < 0 || flag+1 == len(args) || !pythons.Match(strings.TrimRight(program, "0123456789."), args) {
		return false
	}
	module := strings.ReplaceAll(args[flag+1], ".", "/")
	t.Script(module + ".py")
	t.Script(module + "/__main__.py")
	t.Command(args[flag+1:]...)
	return true
}

//go:embed python_editable.py
var editableHook string

// adaptPython leads an editable install from the original to the copy.
func adaptPython(c Copy) ([]string, map[string]string) {
	if !c.Tracks("pyproject.toml", "setup.py", "setup.cfg") {
		return nil, nil
	}
	path := strings.TrimSuffix(c.Support+":"+c.Getenv("PYTHONPATH"), ":")
	hook := fmt.Sprintf("ORIGINAL, COPY = %q, %q\n%s", c.Original, c.Dir, editableHook)
	return []string{"PYTHONPATH=" + path}, map[string]string{"sitecustomize.py": hook}
}
