package toolchain

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
)

func TestUVFetchesOnlyNamedRequirements(t *testing.T) {
	const old = "[project]\nname = 'x'\ndependencies = ['left']\n"
	project := Project{FS: fstest.MapFS{"pyproject.toml": {Data: []byte(old)}}, Tracked: []string{"pyproject.toml"}, Dir: ".", Checks: []string{"uv run pytest"}}
	refetch := func(text string) (Refetch, error) {
		return project.Refetch("pyproject.toml", Change{"pyproject.toml": []byte(text)})
	}
	r, err := refetch(old + "[dependency-groups]\ndev = ['right']\n[tool.uv.sources]\nright = {url = 'https://host.invalid/right.whl'}\n[build-system]\nbuild-backend = 'mine'\n")
	if seen := string(r.Files["pyproject.toml"]); err != nil || !strings.Contains(seen, "right") || strings.Contains(seen, "host.invalid") || strings.Contains(seen, "mine") {
		t.Errorf("the fetch sees %q (%v)", seen, err)
	}
	if _, err := refetch(old + "[project.optional-dependencies]\nmore = ['right @ https://host.invalid/right.whl']\n"); !errors.As(err, new(*Refused)) {
		t.Errorf("a URL was not refused: %v", err)
	}
}

func TestAProjectNeverRequiresItself(t *testing.T) {
	got := requirements("pyproject.toml", []byte(`[project]
		name = 'my-calc'
		optional-dependencies = {dev = ['My.Calc [all, dev]', 'a'], all = ['my_calc[fast-io]'], fast_io = ['b'], docs = ['c']}`))
	if strings.Join(got, " ") != "a b" {
		t.Errorf("%q", got)
	}
}

func TestUVFollowsAChangedLockfile(t *testing.T) {
	const lock = "[[package]]\nname = 'left'\nsource = {registry = 'https://pypi.org/simple'}\n"
	project := Project{
		FS:      fstest.MapFS{"pyproject.toml": {Data: []byte("[project]\nname = 'x'\n")}, "uv.lock": {Data: []byte(lock)}},
		Tracked: []string{"pyproject.toml", "uv.lock"}, Dir: ".", Checks: []string{"uv run pytest"},
	}
	for added, refused := range map[string]bool{
		"wheels = [{url = 'https://files.pythonhosted.org/left-2.whl'}]": false,
		"wheels = [{url = 'https://host.invalid/left-2.whl'}]":           true,
		"[[package]]\nsource = {git = 'https://pypi.org/right'}":         true,
		"[[package]]\nsource = {directory = '../right'}":                 true,
	} {
		r, err := project.Refetch(Manifests([]string{"uv.lock"})[0], Change{"uv.lock": []byte(lock + added)})
		if errors.As(err, new(*Refused)) != refused || !refused && string(r.Files["uv.lock"]) != lock+added {
			t.Errorf("%s: the fetch sees %q (%v)", added, r.Files, err)
		}
	}
}
