// Package deps works out the commands that fetch a project's dependencies. It runs none of them.
package deps

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"powermode/internal/paths"
)

// Project is a repository before any change.
type Project struct {
	// FS is its root. Ignored files are there too.
	FS fs.FS
	// Tracked lists its files, sorted.
	Tracked []string
	// Dir is the task's folder, and Checks are the commands that run there.
	Dir    string
	Checks []string
}

// Fetch is a command that needs the network.
type Fetch struct {
	// Dir is relative to the repository's root.
	Dir, Command string
}

// Summary is the command, less how pip is reached and how Maven is kept from running tests.
func (f Fetch) Summary() string {
	if _, arguments, ok := strings.Cut(f.Command, " -m pip "); ok {
		return "pip " + arguments
	}
	if build, _, ok := strings.Cut(f.Command, " -fn "); ok {
		return strings.TrimPrefix(build, "{ ") + ", with no tests"
	}
	return f.Command
}

// ecosystem is what is known of one package manager.
type ecosystem struct {
	// manifests and locks are patterns for file names. sources are extensions of the files that a fetch reads.
	manifests, locks, sources []string
	// symptom is a pattern for output that a missing dependency may have caused.
	symptom string
	// installs is for those that install packages, rather than keep them in a cache.
	installs bool
	install  func(p Project, dir, output string) Fetch
	// update fills in a Refetch's command and files, or leaves it empty if there is nothing to fetch.
	update func(p Project, r *Refetch, manifest string, change Change) error
}

var ecosystems = []ecosystem{
	{
		manifests: []string{"go.mod"}, locks: []string{"go.sum"}, sources: []string{".go"},
		symptom: goDownload,
		install: func(_ Project, dir, _ string) Fetch { return Fetch{dir, "go mod download"} },
		update:  updateGo,
	},
	{
		manifests: []string{"package.json"}, locks: nodeLocks,
		symptom: `Cannot find (module|package) '[^./]|Failed to resolve import "[^./]|: (command )?not found|node_modules missing|ENOTCACHED|EAI_AGAIN`,
		install: installNode, update: updateNode, installs: true,
	},
	{
		manifests: pythonManifests,
		symptom:   `No module named|(pytest|ruff|mypy|flake8|black|tox): (command )?not found|Command not found|Failed to (download|fetch)|network was disabled|connectivity is disabled`,
		install:   installPython, update: updatePython, installs: true,
	},
	{
		manifests: []string{"Cargo.toml"}, locks: []string{"Cargo.lock"}, sources: []string{".rs"},
		symptom: cargoDownload + `|offline mode|--offline`,
		install: func(_ Project, dir, _ string) Fetch { return Fetch{dir, "cargo fetch"} },
		update:  updateCargo,
	},
	{
		manifests: []string{"pom.xml"},
		symptom:   mavenDownload + `|in offline mode|No plugin found for prefix`,
		install:   installMaven, update: updateMaven,
	},
}

// What each tool says when it cannot reach its registry.
const (
	goDownload    = `\S+@v\S+: (Get "|reading https?://|module lookup disabled)|go: download go\S+`
	cargoDownload = "failed to download|failed to get `\\S+` as a dependency"
	mavenDownload = `Could not transfer (artifact|metadata)`
)

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(name)) // the patterns are well-formed
		return ok
	})
}

// isSample reports whether a path lies where a manifest is data.
func isSample(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool {
		return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "node_modules", "vendor"}, dir)
	})
}

func (p Project) has(name string) bool {
	_, err := fs.Stat(p.FS, name)
	return err == nil
}

func (p Project) tracks(name string) bool {
	_, found := slices.BinarySearch(p.Tracked, name)
	return found
}

// read returns a tracked file, or nil.
func (p Project) read(name string) []byte {
	if !p.tracks(name) {
		return nil
	}
	data, _ := fs.ReadFile(p.FS, name)
	return data
}

// above returns the nearest folder, from dir upwards, for which holds is true, or "".
func above(dir string, holds func(dir string) bool) string {
	for ; !holds(dir); dir = path.Dir(dir) {
		if dir == "." {
			return ""
		}
	}
	return dir
}

// folders lists where the checks may need an ecosystem's dependencies: the folders with a manifest that
// they name, and the task's own. Failing those, it lists the first few that have one.
func (p Project) folders(manifests []string) []string {
	const mostGuesses = 4
	var all, chosen []string
	for _, name := range p.Tracked {
		if matches(manifests, name) && !isSample(name) && !slices.Contains(all, path.Dir(name)) {
			all = append(all, path.Dir(name))
		}
	}
	own := above(p.Dir, func(dir string) bool { return slices.Contains(all, dir) })
	words := strings.FieldsFunc(strings.Join(p.Checks, " "), func(r rune) bool { return strings.ContainsRune(" \t\n;&|()='\"", r) })
	for _, dir := range all {
		if dir == own || slices.ContainsFunc(words, func(word string) bool { return paths.Within(path.Join(p.Dir, word), dir) }) {
			chosen = append(chosen, dir)
		}
	}
	if chosen == nil {
		slices.SortStableFunc(all, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		return all[:min(len(all), mostGuesses)]
	}
	return chosen
}

// Missing returns the fetches that may cure checks that failed with this output.
func (p Project) Missing(output string) []Fetch {
	var fetches []Fetch
	for _, e := range ecosystems {
		if !regexp.MustCompile(e.symptom).MatchString(output) {
			continue
		}
		for _, dir := range p.folders(e.manifests) {
			if fetch := e.install(p, dir, output); fetch.Command != "" && !slices.Contains(fetches, fetch) {
				fetches = append(fetches, fetch)
			}
		}
	}
	return fetches
}

// Unmet returns the line of output which shows that a dependency that the project declares is missing, or "".
// An import of anything else is an ordinary failure: the task may be to write it.
func (p Project) Unmet(output string) string {
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "error: Failed to download `") { // uv
			return line
		}
		if module, ok := quotedAfter(line, "No module named "); ok && p.declaresPython(module) {
			return line
		}
		for _, words := range []string{"Cannot find module ", "Cannot find package "} {
			if module, ok := quotedAfter(line, words); ok && p.lacksNode(module) {
				return line
			}
		}
	}
	if !strings.Contains(output, "@v") && !strings.Contains(output, "download") && !strings.Contains(output, "transfer") && !strings.Contains(output, "dependency") {
		return ""
	}
	return regexp.MustCompile(`(?m)^(.*(` + goDownload + `|` + mavenDownload + `)|error: (` + cargoDownload + `)).*`).FindString(output)
}

func quotedAfter(line, words string) (string, bool) {
	_, rest, ok := strings.Cut(line, words)
	return strings.Trim(append(strings.Fields(rest), "")[0], `'".;`), ok
}

// Offline reports whether a command failed for want of a network.
func Offline(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{
		"could not resolve host", "couldn't resolve host", "failure in name resolution", "name or service not known", "no such host",
		"network is unreachable", "eai_again", " enotfound", "unknownhostexception", "unknown host", "dial tcp: lookup",
	}, func(words string) bool { return strings.Contains(output, words) })
}
