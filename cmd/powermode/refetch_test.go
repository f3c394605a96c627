package main

import (
	"strings"
	"testing"
)

const agree = "\neditor: say Done.\nverifier: verdict {\"met\": true, \"reason\": \"It does.\"}\n"

// addRight has the Editor declare the package "right" and use it.
var addRight = map[string]string{
	"go": `editor: edit {"path": "go.mod", "old": "left v1.0.0", "new": "left v1.0.0\nrequire example.com/right v1.0.0"}
		and write {"path": "a.go", "content": "package m\nimport \"example.com/right\"\nfunc Word() string { return right.Word() }\n"}`,
	"npm": `editor: edit {"path": "package.json", "old": "\"left\"", "new": "\"right\": \"1.0.0\", \"left\""}
		and write {"path": "a.js", "content": "exports.word = require('right').word;\n"}`,
	"pip": `editor: write {"path": "requirements.txt", "content": "left==1.0\nright\n"}
		and write {"path": "a.py", "content": "from right import word\n"}`,
	"uv": `editor: edit {"path": "pyproject.toml", "old": "'left']", "new": "'left', 'right']\n[tool.uv]\npackage = false"}
		and write {"path": "a.py", "content": "from right import word\n"}`,
}

func TestNewDependency(t *testing.T) {
	for name, changed := range map[string]string{"go": "a.go go.mod go.sum", "npm": "a.js package-lock.json package.json", "pip": "a.py requirements.txt", "uv": "a.py pyproject.toml uv.lock"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dependents[name]
			p, _ := d.project(t)
			p.sh(d.warm)
			p.script(addRight[name] + agree)
			r := p.powermode("run", p.task("goal: Use right.\nverify: ["+d.verify+", test ! -e installed]"))
			r.want(t, 0, "passed/review")
			if got := p.sh("echo $(git diff --name-only main powermode/task)"); got != changed || strings.Count(r.stderr, "fetched again") != 1 {
				t.Errorf("changed %q, want %q\n%s", got, changed, r.stderr)
			}
		})
	}
}

func TestWithdrawnDependencySuppliesNoPass(t *testing.T) {
	for name, withdraw := range map[string]string{
		"npm": `edit {"path": "package.json", "old": "\"right\": \"1.0.0\", ", "new": ""}`,
		"pip": `write {"path": "requirements.txt", "content": "left==1.0\n"}`,
		"uv":  `edit {"path": "pyproject.toml", "old": ", 'right'", "new": ""}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dependents[name]
			p, _ := d.project(t)
			p.sh(d.warm)
			p.script(addRight[name] + "\neditor: say Done.\nverifier: verdict {\"met\": false, \"reason\": \"No.\"}\neditor: " + withdraw + agree)
			p.powermode("run", p.task("goal: Use right.\nmaxIterations: 2\nverify: "+d.verify)).want(t, 1, "failed/max_iterations")
		})
	}
}

func TestUnfetchableDependencyGoesBackToTheEditor(t *testing.T) {
	t.Parallel()
	d := dependents["npm"]
	p, registry := d.project(t)
	p.sh(d.warm)
	p.script(`editor: edit {"path": "package.json", "old": "\"1.0.0\"", "new": "\"` + registry.URL + `/npm/right.tgz\""}
		editor: say Done.
		editor: edit {"path": "package.json", "old": "\"left\": \"` + registry.URL + `/npm/right.tgz\"", "new": "\"left\": \"1.0.0\", \"absent\": \"1\""}
		editor: say Done.
		editor: edit {"path": "package.json", "old": "\"absent\"", "new": "\"right\""}` + agree)
	p.powermode("run", p.task("goal: Use right.\nverify: "+d.verify)).want(t, 0, "passed/review")
	for _, told := range []string{"is not a package of the registry", "could not be fetched"} {
		if !strings.Contains(p.asked("editor"), told) {
			t.Errorf("the Editor was not told %q:\n%s", told, p.asked("editor"))
		}
	}
}

// The checkout holds the change, so the manifest as it was before has to come from the base.
func TestVerifyAChangeOfDependencies(t *testing.T) {
	for _, name := range []string{"go", "npm"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := dependents[name]
			p, _ := d.project(t)
			p.sh(d.warm)
			p.script(addRight[name] + agree)
			p.powermode("run", p.task("goal: Use right.\nverify: "+d.verify)).want(t, 0, "passed/review")
			p.sh("git checkout -q powermode/task")
			p.powermode("verify", "--base", "main", "--verify", d.verify).want(t, 0, "passed/still_green")
		})
	}
}

func TestANewDependencyIsFetchedWithoutLogins(t *testing.T) {
	t.Parallel()
	d := dependents["npm"]
	p, registry := d.project(t)
	p.sh(d.warm)
	p.unaudited("the audit's own install would log in")
	p.must(files{".npmrc": strings.TrimPrefix(registry.URL, "http:") + "/:_authToken=made-up-0123456789\n"}.write(p.home))
	p.script(addRight["npm"] + agree)
	p.powermode("run", p.task("goal: Use right.\nverify: "+d.verify), "--setup-credentials").want(t, 0, "passed/review")
	if n := registry.logins.Load(); n > 0 {
		t.Errorf("%d requests had the login", n)
	}
}
