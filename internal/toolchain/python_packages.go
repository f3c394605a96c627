package toolchain

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/parse"
)

var pythonManifests = Globs{"pyproject.toml", "requirements*.txt", "*-requirements.txt", "setup.py"}

// requirements lists what a manifest needs in order to run tests.
func requirements(name string, data []byte) (specs []string) {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if path.Ext(name) == ".txt" {
		for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(data))) {
			line, _, _ = strings.Cut(" "+line, " #")
			line, _, _ = strings.Cut(line, " --hash")
			if strings.TrimSpace(line) != "" {
				specs = append(specs, strings.TrimSpace(line))
			}
		}
		return specs
	}
	var manifest struct {
		Project struct {
			Name         string
			Dependencies []string
			Extras       map[string]any `toml:"optional-dependencies"`
		}
		Groups map[string]any `toml:"dependency-groups"`
	}
	_ = parse.TOML(data, &manifest) // the checks will explain a broken one
	extras := slices.Clone(testGroups)
	add := func(key, spec string) {
		// The project names itself to take in its extras. Fetching that would bring the published copy.
		if name, wanted := splitRequirement(spec); key == "" && name != normalName(manifest.Project.Name) {
			specs = append(specs, spec)
		} else if key == "" {
			extras = append(extras, slices.DeleteFunc(wanted, func(e string) bool { return slices.Contains(extras, e) })...)
		}
	}
	for _, spec := range manifest.Project.Dependencies {
		add("", spec)
	}
	for _, group := range testGroups {
		walk("", manifest.Groups[group], add)
	}
	for i := 0; i < len(extras); i++ {
		for _, extra := range slices.Sorted(maps.Keys(manifest.Project.Extras)) {
			if normalName(extra) == extras[i] {
				walk("", manifest.Project.Extras[extra], add)
			}
		}
	}
	return specs
}

var testGroups = []string{"test", "tests", "testing", "dev"}

// normalName is the same for all the spellings of a distribution's name, or an extra's.
func normalName(name string) string { return strings.Join(splitAt(strings.ToLower(name), "-_."), "_") }

// splitRequirement returns the normal names of a distribution, and of the extras that are asked of it.
func splitRequirement(spec string) (name string, extras []string) {
	spec = strings.TrimSpace(spec)
	end := strings.IndexAny(spec+" ", " <>=!~[;@(")
	if list, ok := strings.CutPrefix(strings.TrimSpace(spec[end:]), "["); ok {
		list, _, _ = strings.Cut(list, "]")
		for _, extra := range splitAt(list, ", ") {
			extras = append(extras, normalName(extra))
		}
	}
	return normalName(spec[:end]), extras
}

// manifestsIn lists the Python manifests of a folder, but for those of its documentation.
func manifestsIn(dir string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return path.Dir(name) != dir || !pythonManifests.Match(name) || strings.Contains(path.Base(name), "doc")
	})
}

// pip installs for the interpreter that the checks use. What it writes stays in the workspace.
func (p Project) pip(dir string) string {
	// Not by way of pyenv's shim, which after pip rewrites a folder that may be read-only.
	python := `"$(python3 -Ic 'import sys; print(sys.executable)')"`
	for _, venv := range []string{"venv", ".venv"} {
		if p.has(dir, venv, "pyvenv.cfg") {
			python = venv + "/bin/python"
		}
	}
	if p.runs("poetry run") {
		python = "poetry run python"
	}
	return "PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1 " + python + " -m pip"
}

func installPython(p Project, dir, output string) Fetch {
	switch {
	case p.runs("uv run"):
		return Fetch{Dir: dir, Command: "uv sync"}
	case p.runs("poetry run"):
		return Fetch{Dir: dir, Command: "poetry install"}
	}
	var words []string
	for _, name := range manifestsIn(dir, p.Tracked) {
		if path.Ext(name) == ".txt" {
			words = append(words, "-r", Quote(path.Base(name)))
			continue
		}
		for _, spec := range requirements(name, p.read(name)) {
			words = append(words, Quote(spec))
		}
	}
	module, _ := quotedAfter(output, "No module named ")
	if p.tracks(dir, "setup.py") || p.tracks(dir, "pyproject.toml") && module != "" && p.has(dir, "src", module) {
		words = append(words, "-e", ".")
	}
	if module == "pytest" || containsAny(output, "pytest: command not found", "pytest: not found") {
		words = append(words, "pytest")
	}
	if words == nil {
		return Fetch{}
	}
	arguments := " install -q " + strings.Join(words, " ")
	fetch := Fetch{Dir: dir, Command: p.pip(dir) + arguments, Label: "pip" + arguments, NeedsSandbox: true}
	if !slices.Contains(words, "-e") && p.has(dir, "src") && pyproject(p.read(dir, "pyproject.toml"))["build-system"] != nil {
		// A dependency may have brought the published copy, which a model's shell would then import.
		fetch.Command += "; " + p.pip(dir) + " install -q --no-deps -e . || true"
	}
	return fetch
}

// unmetPython reports whether a line names a missing module, and a manifest requires a distribution named like it.
func unmetPython(p Project, line string) bool {
	module, missing := quotedAfter(line, "No module named ")
	module = strings.ToLower(module)
	if !missing || strings.Contains(module, ".") || p.has(p.Dir, module) {
		return false
	}
	for _, dir := range p.folders(pythonManifests) {
		for _, name := range manifestsIn(dir, p.Tracked) {
			for _, spec := range requirements(name, p.read(name)) {
				project, _ := splitRequirement(spec)
				if project == module || project == "py"+module || project == "python_"+module {
					return true
				}
			}
		}
	}
	return false
}

var namedRequirement = lazy.Regexp(`^[A-Za-z0-9][\w.-]* *(\[[\w., -]*\])?` + // a name and its extras
	`[ (]*([<>=!~][\w.*+!<>=~, ]*)?\)? *(;[\w .'"<>=!~()-]*)?$`) // versions and markers

// isNamed reports whether a requirement is for a package of the registry.
func isNamed(spec string) bool {
	return namedRequirement().MatchString(spec) && !in(path.Ext(spec), ".whl .gz .zip .tar")
}

// updatePython takes only wheels, since building a package runs its code. pip removes nothing itself, so
// what an earlier change brought is removed first.
func updatePython(p Project, r *Refetch, _ string, change Change) error {
	if root := p.uvRoot(r.Dir); root != "" && p.tracks(root, "pyproject.toml") {
		return updateUV(p, r, root)
	}
	var kept, added []string
	for _, name := range manifestsIn(r.Dir, slices.AppendSeq(slices.Clone(p.Tracked), maps.Keys(change))) {
		before := requirements(name, p.read(name))
		for _, spec := range requirements(name, p.after(change, name)) {
			switch isNew := !slices.Contains(before, spec); {
			case isNamed(spec) && isNew:
				added = append(added, Quote(spec))
			case isNamed(spec):
				kept = append(kept, Quote(spec))
			case isNew && !strings.HasPrefix(spec, "-r "):
				return foreign(name, spec)
			}
		}
	}
	pip := p.pip(r.Dir)
	install := func(specs []string) string {
		if len(specs) == 0 {
			return "true"
		}
		return pip + " install -q --only-binary=:all: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(specs))), " ")
	}
	r.Files, r.NeedsSandbox = nil, true
	// An old requirement with no wheel is no fault of the change.
	r.Command = `list=$HOME/.powermode-pip-$(pwd | cksum | cut -d' ' -f1); now=$(` + pip + ` list --format=freeze | cut -d= -f1)
[ -f "$list" ] || echo "$now" >"$list"
extra=$(echo "$now" | grep -vxFf "$list") && ` + pip + ` uninstall -qy $extra
` + install(kept) + " >/dev/null 2>&1 || true\n" + install(added)
	return nil
}
