package recipe

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// packageScripts follows a command that runs scripts of package.json.
func (t *tracer) packageScripts(program string, args []string, at place) {
	var names, passed []string
	everywhere := in(program, "turbo lerna nx")
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case flag == "--":
			passed, i = args[i+1:], len(args)
		case in(flag, "--prefix -C --dir --cwd -w --workspace workspace --filter -F"):
			if !joined && i+1 < len(args) {
				i++
				value = args[i]
			}
			if t.tree.has(path.Join(at.resolve(value), "package.json")) {
				at.dir = at.resolve(value)
			} else {
				everywhere = true
			}
		case in(flag, "--workspaces -ws -r --recursive workspaces"):
			everywhere = true
		case !strings.HasPrefix(flag, "-") && !in(flag, "run run-script foreach run-many"):
			names = append(names, args[i])
		}
	}
	if len(names) > 0 && in(program, "npm pnpm yarn bun") {
		names, passed = names[:1], slices.Concat(names[1:], passed)
	}
	manifests := []string{t.tree.nearest(at.dir, "package.json")}
	if everywhere {
		manifests = slices.DeleteFunc(slices.Clone(t.tree.Files), func(name string) bool { return path.Base(name) != "package.json" })
	}
	t.Tangled = t.Tangled || everywhere || in(program, "run-p npm-run-all concurrently")
	for _, name := range names {
		found := false
		for _, manifest := range manifests {
			found = t.packageScript(manifest, name, passed) || found
		}
		if !found && program != "npm" { // yarn jest, or concurrently "npm test"
			t.shell(strings.Join(append([]string{name}, passed...), " "), at)
		}
	}
}

// packageScript follows the scripts that a pattern names, with those that run before and after them.
func (t *tracer) packageScript(manifest, pattern string, passed []string) (found bool) {
	var content struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(t.tree.text(manifest)), &content) // a broken manifest has no scripts
	if pattern = strings.TrimPrefix(pattern, "npm:"); pattern == "t" {
		pattern = "test"
	}
	for _, name := range slices.Sorted(maps.Keys(content.Scripts)) {
		if matches, _ := path.Match(pattern, name); !matches {
			continue
		}
		found = true
		for _, hook := range []string{"pre", "", "post"} {
			part := Part{manifest, "scripts." + hook + name}
			if text, defined := content.Scripts[hook+name]; defined && t.first(part) {
				if t.Parts[part] = text; hook == "" {
					text += " " + strings.Join(passed, " ")
				}
				t.shell(text, place{dir: path.Dir(manifest)})
			}
		}
	}
	return found
}
