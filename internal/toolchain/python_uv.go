package toolchain

import (
	"bytes"
	"cmp"
	"net/url"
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

// updateUV takes a changed lockfile only if that names no new host, repository or path.
func updateUV(p Project, r *Refetch, root string) error {
	files := Change{}
	for name, data := range r.Files {
		if name == path.Join(root, "uv.lock") && data != nil {
			if err := p.refuseAdded(name, data, lockedSources); err != nil {
				return err
			}
			files[name] = data
		}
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
	// This exempts the project's own packages from --no-build, as only newer versions of uv do unasked. They are
	// built from the start's code.
	for _, name := range p.uvMembers(root) {
		r.Command += " --no-binary-package " + Quote(name)
	}
	if lock := path.Join(root, "uv.lock"); p.tracks(lock) {
		r.Outputs = []string{lock}
	}
	return nil
}

// lockedSources lists where a lockfile takes packages from, other than PyPI.
func lockedSources(data []byte) (sources []string) {
	var lock map[string]any
	if err := parse.TOML(data, &lock); err != nil {
		return []string{invalidTOML + err.Error()}
	}
	walk("", lock, func(key, text string) {
		if address, err := url.Parse(text); in(key, "url registry") && err == nil && address.Host != "" {
			text = address.Scheme + "://" + address.Host
		}
		if in(key, "url registry git path directory editable") && !in(text, "https://pypi.org https://files.pythonhosted.org") {
			sources = append(sources, text)
		}
	})
	return sources
}

// uvMembers names the packages that uv installs from the repository.
func (p Project) uvMembers(root string) (names []string) {
	var lock struct {
		Package []struct {
			Name   string
			Source struct{ Editable string }
		}
	}
	_ = parse.TOML(p.read(root, "uv.lock"), &lock) // uv will explain a broken one
	for _, member := range lock.Package {
		if member.Source.Editable != "" {
			names = append(names, member.Name)
		}
	}
	if own := distributionName("pyproject.toml", string(p.read(root, "pyproject.toml"))); names == nil && own != "" {
		return []string{own}
	}
	return names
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
