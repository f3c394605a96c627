package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestHostileFilesAreRefused(t *testing.T) {
	t.Parallel()
	brackets := strings.Repeat("[", 1_000_000)
	p := newProject(t, files{"pyproject.toml": "a = " + brackets, "tsconfig.json": brackets, "a.toml": "a = 1\n", "a.json": "{}"})
	p.sh("ln -s /dev/zero package.json && git add -A && git commit -qm endless")
	if r := p.finish(p.command("powermode", "run", "--dry-run"), p.work); r.exit != 0 && r.exit != 2 || strings.Contains(r.stderr, "goroutine") {
		t.Errorf("detecting checks: exit %d\n%.500s", r.exit, r.stderr)
	}
	aliases := "goal: &a " + strings.Repeat("x", 100_000) + "\nverify: [" + strings.Repeat("*a,", 4000) + "]"
	for task, want := range map[string]string{p.task(aliases): "aliases", "/dev/zero": "larger than 1 MiB"} {
		if r := p.powermode("run", task); r.exit != 2 || !strings.Contains(r.stderr, want) {
			t.Errorf("%s: exit %d\n%.500s", task, r.exit, r.stderr)
		}
	}
	p.wantResults([][]string{
		{fmt.Sprintf(`edit {"path": "a.toml", "old": "1", "new": %q}`, brackets[:20_000]), "syntax error", "nested"},
		{fmt.Sprintf(`write {"path": "b.json", "content": %q}`, brackets[:20_000]), "Wrote"},
		{`edit {"path": "a.json", "old": "{}", "new": "{\"a\": 1,}"}`, "syntax error", "trailing comma"},
		{`write {"path": "a.xml", "content": "<a><b></a>"}`, "syntax error", "line 1"},
	})
}
