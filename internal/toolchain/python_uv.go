package toolchain

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"powermode/internal/parse"
)

// runs reports whether one of the checks holds these words.
func (p Project) runs(words string) bool {
	return slices.ContainsFunc(p.Checks, func(check string) bool { return strings.Contains(check, words) })
}

// offlineUV keeps uv from retrying for seconds, and then failing although its cache would do.
func offlineUV(p Project) []string {
	if p.runs("uv run") {
		return []string{"UV_OFFLINE=1"}
	}
	return nil
}

// uvRoot returns the folder from which uv manages the packages of dir, or "" if it does not.
func (p Project) uvRoot(dir string) string {
	root := p.nearest(dir, "uv.lock")
	if p.runs("uv run") {
		return cmp.Or(root, dir)
	}
	// A virtualenv of uv's has no pip.
	if !strings.Contains(Folder{p.FS}.Text(path.Join(root, ".venv/pyvenv.cfg")), "\nuv = ") {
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
		if err := p.refuseAdded(name, data, unnamedRequirements); err != nil {
			return err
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
	lists := []any{project["dependencies"], project["optional-dependencies"], manifest["dependency-groups"]}
	walk("", lists, func(_, spec string) {
		if !isNamed(spec) {
			specs = append(specs, spec)
		}
	})
	return specs
}

func pyproject(data []byte) map[string]any { return decoded(parse.TOML, data) }
