package main

import "testing"

// packaged is the project "right", of which the registry has a published copy. Its backend needs "left" to build.
var packaged = files{
	".gitignore":            "__pycache__\n.venv\n",
	"src/right/__init__.py": "def word(): return 'right'\n",
	"check.py":              "import right\nassert right.word()\n",
	"pyproject.toml": `[build-system]
requires = ['left']
build-backend = 'backend'
backend-path = ['.']
[project]
name = 'right'
version = '2'
requires-python = '>=3.9'
dependencies = []
[project.optional-dependencies]
words = ['left']
dev = ['Right[words]']
`,
	"backend.py": `import os, zipfile, left
def build_editable(folder, *_, **__):
    name, info = 'right-2-py3-none-any.whl', 'right-2.dist-info/'
    needs = 'Requires-Dist: left\n' * ("dependencies = ['left']" in open('pyproject.toml').read())
    with zipfile.ZipFile(os.path.join(folder, name), 'w') as wheel:
        wheel.writestr('right.pth', os.path.abspath('src'))
        wheel.writestr(info + 'METADATA', 'Metadata-Version: 2.1\nName: right\nVersion: 2\n' + needs)
        wheel.writestr(info + 'WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n')
        wheel.writestr(info + 'RECORD', '')
    return name
build_wheel = build_editable
`,
}

func TestThePublishedCopyIsNeverTested(t *testing.T) {
	for name, c := range map[string]struct{ before, verify, sandbox string }{
		"an extra names it": {"true", "python3 -c 'import left, check'", "auto"},
		"already installed": {"PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install -q right", "python3 check.py", "none"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, "pip3")
			p := newProject(t, packaged)
			p.useRegistry()
			p.sh(c.before + `; git checkout -qb change; echo "def word(): return ''" >src/right/__init__.py; git commit -qam break`)
			r := p.powermode("verify", "--base", "main", "--verify", c.verify, "--sandbox", c.sandbox)
			if r.exit != 1 || len(r.Baseline) != 1 || !r.Baseline[0].Green() {
				t.Errorf("exit %d:\n%s", r.exit, r.stderr)
			}
		})
	}
}

func TestUVRefetchesForAPackageWithNoEnvironment(t *testing.T) {
	for cache, prepare := range map[string]string{"cold": "uv lock --no-cache", "warm": "uv sync; rm -r .venv"} {
		t.Run(cache, func(t *testing.T) {
			t.Parallel()
			needs(t, "uv")
			p := newProject(t, packaged)
			p.useRegistry()
			p.sh(prepare + "; git add -A; git commit -qm lock")
			p.script(`editor: edit {"path": "pyproject.toml", "old": "dependencies = []", "new": "dependencies = ['left']"}
				and write {"path": "src/right/__init__.py", "content": "from left import word\n"}` + agree)
			p.powermode("run", p.task("goal: Use left.\nverify: [uv run python check.py, rm -r .venv]")).want(t, 0, "passed/review")
			if got := p.sh("echo $(git diff --name-only main powermode/task)"); got != "pyproject.toml src/right/__init__.py uv.lock" {
				t.Errorf("changed %q", got)
			}
		})
	}
}
