package deps

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// runs reports whether one of the checks holds these words.
func (p Project) runs(words string) bool {
	return slices.ContainsFunc(p.Checks, func(check string) bool { return strings.Contains(check, words) })
}

// OfflineEnv is for commands that have no network. Told nothing, uv retries for seconds, and then fails
// although its cache would do.
func (p Project) OfflineEnv() []string {
	if p.runs("uv run") {
		return []string{"UV_OFFLINE=1"}
	}
	return nil
}

// uvRoot returns the folder from which uv manages the packages of dir, or "" if it does not.
func (p Project) uvRoot(dir string) string {
	root := above(dir, func(at string) bool { return p.tracks(path.Join(at, "uv.lock")) })
	if p.runs("uv run") {
		return cmp.Or(root, dir)
	}
	// A virtualenv of uv's has no pip.
	if settings, _ := fs.ReadFile(p.FS, path.Join(root, ".venv/pyvenv.cfg")); !bytes.Contains(settings, []byte("\nuv = ")) {
		return ""
	}
	return root
}

// updateUV starts from the old lockfile, since a new one could name any host.
func updateUV(p Project, r *Refetch, root string) error {
	files := Change{}
	for name, data := range r.Files {
		if path.Base(name) != "pyproject.toml" || data == nil {
			continue
		}
		if spec := p.added(name, data, unnamedRequirements); spec != "" {
			return foreign(name, spec)
		}
		old := p.read(name)
		if safe := withRequirements(old, data); !bytes.Equal(safe, withRequirements(old, old)) {
			files[name] = safe
		}
	}
	r.Dir, r.Files, r.Command = root, files, "uv sync --no-build"
	if lock := path.Join(root, "uv.lock"); p.tracks(lock) {
		r.Outputs = []string{lock}
	}
	return nil
}

// withRequirements returns the old pyproject.toml with the new one's requirements. Its other fields can name
// hosts, and code to run.
func withRequirements(old, changed []byte) []byte {
	manifest, from := pyproject(old), pyproject(changed)
	takeFields(manifest, from, "dependency-groups")
	if project, ok := manifest["project"].(map[string]any); ok {
		changed, _ := from["project"].(map[string]any)
		takeFields(project, changed, "version", "requires-python", "dependencies", "optional-dependencies")
	}
	data, _ := toml.Marshal(manifest) // it was decoded from TOML
	return data
}

// unnamedRequirements lists those that are a URL or a path.
func unnamedRequirements(data []byte) (specs []string) {
	manifest := pyproject(data)
	project, _ := manifest["project"].(map[string]any)
	walk("", []any{project["dependencies"], project["optional-dependencies"], manifest["dependency-groups"]}, func(_, spec string) {
		if !isNamed(spec) {
			specs = append(specs, spec)
		}
	})
	return specs
}

// pyproject is empty for a file that is missing or malformed.
func pyproject(data []byte) map[string]any {
	manifest := map[string]any{}
	if toml.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), &manifest) != nil {
		return map[string]any{}
	}
	return manifest
}
