package toolchain

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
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
	const reason = "%.200q is not a package of the registry, and nothing else is fetched for a change"
	return &Refused{manifest, fmt.Sprintf(reason, source)}
}

// Manifests lists the manifests that paths are, or whose lockfiles they are.
func Manifests(paths []string) []string {
	var manifests []string
	for _, name := range paths {
		for _, t := range all {
			if e := &t.Packages; e.Manifests.Match(name) && !isSample(name) {
				manifests = append(manifests, name)
			} else if e.Locks.Match(name) && !isSample(name) {
				manifests = append(manifests, path.Join(path.Dir(name), e.Manifests[0]))
			}
		}
	}
	slices.Sort(manifests)
	return slices.Compact(manifests)
}

// Refetch returns what makes the dependencies those of a manifest after a change. With none to fetch,
// its command is empty.
func (p Project) Refetch(manifest string, change Change) (Refetch, error) {
	e := all[slices.IndexFunc(all, func(t *Toolchain) bool { return t.Packages.Manifests.Match(manifest) })].Packages
	r := Refetch{Fetch: Fetch{Dir: path.Dir(manifest)}, Files: Change{}, Installs: e.Installs}
	for name, data := range change {
		needed := e.Manifests.Match(name) || e.Locks.Match(name) || e.Sources.Match(name)
		if needed && !isSample(name) && !bytes.Equal(data, p.read(name)) {
			r.Files[name] = data
		}
	}
	// What was installed for a manifest that is gone has to be removed, whereas a cache may stay.
	if e.Update == nil || p.after(change, manifest) == nil && !e.Installs {
		return r, nil
	}
	err := e.Update(p, &r, manifest, change)
	return r, err
}

// after returns a file as it is after a change.
func (p Project) after(change Change, name string) []byte {
	if data, changed := change[name]; changed {
		return data
	}
	return p.read(name)
}

// invalidTOML starts the one source of a file that cannot be read, and so might name any.
const invalidTOML = "invalid TOML: "

// refuseAdded refuses a file in which a change has added to the foreign sources that list finds.
func (p Project) refuseAdded(name string, data []byte, list func(data []byte) []string) error {
	before := list(p.read(name))
	for _, source := range list(data) {
		if !slices.Contains(before, source) || strings.HasPrefix(source, invalidTOML) {
			return foreign(name, source)
		}
	}
	return nil
}

// decoded is empty for a file that is missing or malformed.
func decoded(unmarshal func([]byte, any) error, data []byte) (document map[string]any) {
	if unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &document) != nil || document == nil {
		return map[string]any{}
	}
	return document
}

// takeFields gives into these fields as from has them, or lacks them.
func takeFields(into, from map[string]any, fields ...string) {
	for _, field := range fields {
		delete(into, field)
		if from[field] != nil {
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

// Key is equal for two refetches that lead to the same state.
func (r Refetch) Key() string {
	var key strings.Builder
	key.WriteString(r.Command)
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		fmt.Fprintf(&key, "\x00%s\x00%s", name, r.Files[name])
	}
	return key.String()
}
