package main

import (
	"strings"
	"testing"
)

// dependent is a project that needs the package "left". Its check passes once its code says "left".
type dependent struct {
	program, verify string
	files           files
	// lock makes its lockfile, and warm fills its cache.
	lock, warm string
}

var dependents = map[string]dependent{
	"go": {"go", "go test ./...", files{
		"go.mod":    "module m\n\ngo 1.22\n\nrequire example.com/left v1.0.0\n",
		"a.go":      "package m\n\nimport \"example.com/left\"\n\nfunc Word() string { return left.Word() }\n",
		"a_test.go": "package m\n\nimport \"testing\"\n\nfunc TestWord(t *testing.T) {\n\tif Word() == \"\" {\n\t\tt.Fail()\n\t}\n}\n",
	}, "go mod tidy; go clean -modcache", "go mod download"},
	"npm": {"npm", "npm test", files{
		".gitignore":   "node_modules\n",
		"package.json": `{"scripts": {"test": "node check.js"}, "dependencies": {"left": "1.0.0"}}`,
		"a.js":         "exports.word = require('left').word;\n",
		"check.js":     "require('assert').ok(require('./a.js').word());\n",
	}, "npm install --package-lock-only --no-audit", "npm ci --no-audit --ignore-scripts"},
	"pip": {"pip3", "python3 -B check.py", files{
		"requirements.txt": "left==1.0  # words\r\n",
		"a.py":             "from left import word\n",
		"check.py":         "import a\nassert a.word()\n",
	}, "true", "PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --disable-pip-version-check left"},
	"uv": {"uv", "uv run python -B check.py", files{
		"pyproject.toml": "[project]\nname = 'x'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['left']\n",
		"a.py":           "from left import word\n",
		"check.py":       "import a\nassert a.word()\n",
	}, "uv lock --no-cache", "uv sync"},
}

func (d dependent) project(t *testing.T) (*project, *registry) {
	needs(t, d.program)
	p := newProject(t, d.files)
	r := p.useRegistry()
	p.sh(d.lock + "; git add -A; git commit -q --allow-empty -m lock")
	return p, r
}

func TestDefaultSetup(t *testing.T) {
	for name, d := range dependents {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, registry := d.project(t)
			cold := p.powermode("run", "--verify", d.verify)
			cold.want(t, 0, "unchanged")
			if status := p.sh("git status --short --ignored"); status != "" || !strings.Contains(cold.stderr, "fetching dependencies") {
				t.Errorf("status %q after:\n%s", status, cold.stderr)
			}

			off := p.powermode("run", p.task("setup: []\nverify: "+d.verify))
			off.want(t, 3, "error/environment")
			if !strings.Contains(off.Detail, "lacks a dependency") || !strings.Contains(off.Detail, "left") {
				t.Errorf("the missing dependency is not named: %s", off.Detail)
			}

			p.sh(d.warm)
			registry.requests.Store(0)
			warm := p.powermode("run", "--verify", d.verify)
			warm.want(t, 0, "unchanged")
			if registry.requests.Load() > 0 || strings.Contains(warm.stderr, "fetching") {
				t.Errorf("a warm cache was fetched again:\n%s", warm.stderr)
			}
		})
	}
}

func TestTriage(t *testing.T) {
	const refused = `python3 -c 'import socket; socket.create_connection(("127.0.0.1", %s))' 2>&1 | sed 's/$/ (127.0.0.1:%s)/'`
	for name, c := range map[string]struct {
		verify         string
		tracked, loose files
		// advice is empty for an ordinary failure, which goes on to need a model.
		advice string
	}{
		"program":          {verify: "no-such-tool --check", advice: "the program no-such-tool"},
		"program in make":  {verify: "make test", tracked: files{"Makefile": "test:\n\tno-such-tool\n"}, advice: "the program no-such-tool"},
		"virtualenv":       {verify: ".venv/bin/python -m pytest", advice: "the program .venv/bin/python"},
		"untracked script": {verify: "sh ci/test.sh", loose: files{"ci/test.sh": "true"}, advice: "`git add ci/test.sh`"},
		"untracked make":   {verify: "make test", loose: files{"Makefile": "test:\n"}, advice: "`git add Makefile`"},
		"failed fetch":     {verify: "python3 -c 'import left'", tracked: files{"requirements.txt": "--no-index\nleft\n"}, advice: "could not be fetched:\n$ pip install"},
		"service":          {verify: strings.ReplaceAll(refused, "%s", "5432"), advice: "--allow-port 5432"},

		"own server":         {verify: strings.ReplaceAll(refused, "%s", "8080")},
		"function to write":  {verify: "sh test.sh", tracked: files{"test.sh": ". ./lib.sh\nsum 1 2", "lib.sh": ""}},
		"script to write":    {verify: "./hello.sh"},
		"module to write":    {verify: "python3 -c 'import slugs'", tracked: files{"pyproject.toml": "[project]\nname = 'x'\n"}},
		"package to write":   {verify: "go vet .", tracked: files{"go.mod": "module m\n", "a.go": "package m\nimport _ \"m/slugs\"\n"}},
		"output left behind": {verify: "sh test.sh", tracked: files{"test.sh": "cat out.txt"}, loose: files{"out.txt": ""}},
		"expected error":     {verify: "echo 'FAIL: want 127.0.0.1:5432: connection refused'; false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, "make", "pip3")
			p := newProject(t, c.tracked)
			p.must(c.loose.write(p.repo))
			r := p.powermode("run", "--verify", c.verify)
			if c.advice == "" {
				r.want(t, 3, "error/provider")
			} else if r.want(t, 3, "error/environment"); !strings.Contains(r.Detail, c.advice) {
				t.Errorf("no %q in: %s", c.advice, r.Detail)
			}
		})
	}
}
