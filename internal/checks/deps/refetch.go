package deps

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Change maps each changed path to its new content, which is nil if the file was deleted.
type Change map[string][]byte

// Refetch brings dependencies in line with a changed manifest. It has the network and the manifest is not
// trusted, so its command runs no install script or build, and it sees only Files of the change.
type Refetch struct {
	Fetch
	// Files are written before the command runs.
	Files Change
	// Outputs are the files that the command may update for the change.
	Outputs []string
	// Installs means that the checks would use what is installed, even if the manifest asks for something else.
	Installs bool
}

// Refused is an error for a manifest from which nothing may be fetched.
type Refused struct{ Manifest, Reason string }

func (r *Refused) Error() string { return r.Manifest + ": " + r.Reason }

func foreign(manifest, source string) error {
	return &Refused{manifest, fmt.Sprintf("%.200q is not a package of the registry, and nothing else is fetched for a change", source)}
}

// Manifests lists the manifests that paths are, or whose lockfiles they are.
func Manifests(paths []string) []string {
	var manifests []string
	for _, name := range paths {
		for _, e := range ecosystems {
			if matches(e.manifests, name) && !isSample(name) {
				manifests = append(manifests, name)
			} else if matches(e.locks, name) && !isSample(name) {
				manifests = append(manifests, path.Join(path.Dir(name), e.manifests[0]))
			}
		}
	}
	slices.Sort(manifests)
	return slices.Compact(manifests)
}

// Refetch returns what makes the dependencies those of a manifest after a change. With none to fetch, its command is empty.
func (p Project) Refetch(manifest string, change Change) (Refetch, error) {
	e := ecosystems[slices.IndexFunc(ecosystems, func(e ecosystem) bool { return matches(e.manifests, manifest) })]
	r := Refetch{Fetch: Fetch{Dir: path.Dir(manifest)}, Files: Change{}, Installs: e.installs}
	for name, data := range change {
		needed := matches(e.manifests, name) || matches(e.locks, name) || slices.Contains(e.sources, path.Ext(name))
		if needed && !isSample(name) && !bytes.Equal(data, p.read(name)) {
			r.Files[name] = data
		}
	}
	// What was installed for a manifest that is gone has to be removed, whereas a cache may stay.
	if p.after(change, manifest) == nil && !e.installs {
		return r, nil
	}
	err := e.update(p, &r, manifest, change)
	return r, err
}

// after returns a file as it is after a change.
func (p Project) after(change Change, name string) []byte {
	if data, changed := change[name]; changed {
		return data
	}
	return p.read(name)
}

// added returns something that list finds in a file after a change and not before, or "".
func (p Project) added(name string, data []byte, list func(data []byte) []string) string {
	before := list(p.read(name))
	for _, item := range list(data) {
		if !slices.Contains(before, item) {
			return item
		}
	}
	return ""
}

// takeFields gives into these fields as from has them, or lacks them.
func takeFields(into, from map[string]any, fields ...string) {
	for _, field := range fields {
		if delete(into, field); from[field] != nil {
			into[field] = from[field]
		}
	}
}

// walk visits each string in decoded JSON or TOML, with the key that it is under.
func walk(key string, value any, visit func(key, text string)) {
	switch value := value.(type) {
	case string:
		visit(key, value)
	case []any:
		for _, item := range value {
			walk(key, item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(key, value[key], visit)
		}
	}
}

func updateGo(p Project, r *Refetch, manifest string, _ Change) error {
	if p.tracks(path.Join(r.Dir, "vendor/modules.txt")) {
		return nil
	}
	// Only the proxy is asked, so that no host that the change names is.
	r.Command = `proxy=$(go env GOPROXY); export GOPROXY=${proxy%[,|]direct} GOVCS='*:off'; `
	if above(r.Dir, func(dir string) bool { return p.tracks(path.Join(dir, "go.work")) }) != "" {
		r.Command += "go mod download"
	} else {
		// Unlike go mod tidy, this adds what the packages need and removes nothing.
		r.Command += "go list -mod=mod -e -deps -test ./... >/dev/null && go mod download"
	}
	r.Outputs = []string{manifest, path.Join(r.Dir, "go.sum")}
	return nil
}

func updateCargo(p Project, r *Refetch, _ string, _ Change) error {
	for name, data := range r.Files {
		if path.Ext(name) == ".rs" {
			continue
		}
		if source := p.added(name, data, cargoSources); source != "" {
			return foreign(name, source)
		}
	}
	r.Command = "cargo fetch"
	if dir := above(r.Dir, func(dir string) bool { return p.tracks(path.Join(dir, "Cargo.lock")) }); dir != "" {
		r.Outputs = []string{path.Join(dir, "Cargo.lock")}
	}
	return nil
}

func cargoSources(data []byte) (sources []string) {
	var document map[string]any
	if err := toml.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), &document); err != nil {
		return []string{"invalid TOML: " + err.Error()}
	}
	walk("", document, func(key, text string) {
		if key == "git" || key == "registry-index" || key == "source" && text != "registry+https://github.com/rust-lang/crates.io-index" {
			sources = append(sources, text)
		}
	})
	return sources
}

var byteOrderMark = []byte("\uFEFF")

func (p Project) maven(dir string) string {
	if p.tracks(path.Join(dir, "mvnw")) {
		return "./mvnw -B -q"
	}
	return "mvn -B -q"
}

// updateMaven fetches only if the rest of each POM is as it was, since Maven runs a POM's extensions.
func updateMaven(p Project, r *Refetch, _ string, _ Change) error {
	data := regexp.MustCompile(`<dependency>(\s*<(groupId|artifactId|version|scope|type|classifier|optional)>[^<]*</\w+>)*\s*</dependency>` +
		`|</?dependencies>|<[\w.-]*[vV]ersion>[\w.-]*</[\w.-]+>|\s`)
	for name, pom := range r.Files {
		if !bytes.Equal(data.ReplaceAll(pom, nil), data.ReplaceAll(p.read(name), nil)) {
			return nil
		}
	}
	for r.Dir != "." && p.tracks(path.Join(path.Dir(r.Dir), "pom.xml")) {
		r.Dir = path.Dir(r.Dir)
	}
	// Modules that depend on each other resolve only once built, so the checks judge what is still missing.
	r.Command = p.maven(r.Dir) + " -fn dependency:resolve"
	return nil
}

// Key is equal for two refetches that lead to the same state.
func (r Refetch) Key() string {
	var key strings.Builder
	key.WriteString(r.Command)
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		fmt.Fprintf(&key, "\x00%s\x00%s", name, r.Files[name])
	}
	return key.String()
}
