package toolchain

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"powermode/internal/parse"
	"powermode/internal/paths"
	"powermode/internal/secrets"
)

// Packages says how dependencies are fetched.
type Packages struct {
	// Manifests declare them. A change to one of the Locks counts as one to the first manifest beside it.
	// Sources are the other files that a fetch reads.
	Manifests, Locks, Sources Globs
	// Folders are the names of those that packages are installed in, which no change may touch. One may touch a
	// folder named vendor along with one of the VendorRecords, which are relative to its parent.
	Folders, VendorRecords []string
	// Installed recognises the folders that nobody means to commit, which count as ignored.
	Installed Marks

	// Symptoms match output that a missing dependency may have caused. Install then returns the fetch, if any,
	// for a folder that has a manifest.
	Symptoms Patterns
	Install  func(p Project, dir, output string) Fetch
	// Absent returns the fetches that are plainly needed before the checks first run.
	Absent func(p Project) []Fetch
	// Unreachable and Unmet know a line which proves that a dependency is missing, so that no model is asked:
	// by itself, or since a manifest declares what it names.
	Unreachable Patterns
	Unmet       func(p Project, line string) bool
	// OfflineEnv is for commands that have no network.
	OfflineEnv func(p Project) []string
	// CachedOnly holds the variables by which an install without the network uses its cache, or else fails at once.
	CachedOnly []string
	// Uncached matches what it then says.
	Uncached Patterns

	// Update fills in a Refetch's command and files, or leaves it empty if there is nothing to fetch.
	Update func(p Project, r *Refetch, manifest string, change Change) error
	// Installs is for those that install packages, rather than keep them in a cache.
	Installs bool
}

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
	// Label stands for a Command that is too long to show.
	Label string
	// NeedsSandbox means that, unconfined, it might install into the user's own environment.
	NeedsSandbox bool
}

// Summary is what to tell the user of it.
func (f Fetch) Summary() string { return cmp.Or(f.Label, f.Command) }

// always is Install for a command that is the same everywhere.
func always(command string) func(Project, string, string) Fetch {
	return func(_ Project, dir, _ string) Fetch { return Fetch{Dir: dir, Command: command} }
}

// IsInstalled reports whether a path lies in a folder of installed packages.
func IsInstalled(name string) bool {
	folders := Known().Packages.Folders
	return slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return slices.Contains(folders, dir) })
}

// IsDependency reports whether a path lies in a folder of other people's code, installed or vendored.
func IsDependency(name string) bool {
	return IsInstalled(name) || strings.Contains("/"+name+"/", "/vendor/")
}

// IsSecretFile reports whether a path marks a file as a .env file or a key, and as no dependency's.
func IsSecretFile(name string) bool { return secrets.IsFile(name) && !InPackage(name) }

// isSample reports whether a path lies where a manifest is data.
func isSample(name string) bool {
	return IsDependency(name) || containsAny("/"+name, "/testdata/", "/fixtures/", "/__fixtures__/")
}

func (p Project) has(parts ...string) bool {
	_, err := fs.Stat(p.FS, path.Join(parts...))
	return err == nil
}

func (p Project) tracks(parts ...string) bool { return Tree{Files: p.Tracked}.Has(path.Join(parts...)) }

func (p Project) nearest(dir, name string) string { return Tree{Files: p.Tracked}.Nearest(dir, name) }

// read returns a tracked file, or nil.
func (p Project) read(parts ...string) []byte {
	if !p.tracks(parts...) {
		return nil
	}
	data, _ := parse.File(p.FS, path.Join(parts...))
	return data
}

// folders lists where the checks may need an ecosystem's dependencies: the folders with a manifest that
// they name, and the task's own. Failing those, it lists the first few that have one.
func (p Project) folders(manifests Globs) []string {
	const mostGuesses = 4
	var all, chosen []string
	for _, name := range p.Tracked {
		if manifests.Match(name) && !isSample(name) && !slices.Contains(all, path.Dir(name)) {
			all = append(all, path.Dir(name))
		}
	}
	own := above(p.Dir, func(dir string) bool { return slices.Contains(all, dir) })
	words := splitAt(strings.Join(p.Checks, " "), " \t\n;&|()='\"")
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
func (p Project) Missing(output string) (fetches []Fetch) {
	for _, t := range all {
		if t.Packages.Install == nil || !t.Packages.Symptoms.Match(output) {
			continue
		}
		for _, dir := range p.folders(t.Packages.Manifests) {
			if fetch := t.Packages.Install(p, dir, output); fetch.Command != "" && !slices.Contains(fetches, fetch) {
				fetches = append(fetches, fetch)
			}
		}
	}
	return fetches
}

// Absent returns the fetches that are plainly needed before the checks first run.
func (p Project) Absent() (fetches []Fetch) {
	for _, t := range all {
		if t.Packages.Absent != nil {
			fetches = append(fetches, t.Packages.Absent(p)...)
		}
	}
	return fetches
}

// OfflineEnv is for commands that have no network.
func (p Project) OfflineEnv() (env []string) {
	for _, t := range all {
		if t.Packages.OfflineEnv != nil {
			env = append(env, t.Packages.OfflineEnv(p)...)
		}
	}
	return env
}

// Scripts is the text of the files that define the project's commands.
func (p Project) Scripts() (text string) {
	for _, name := range Known().Output.Scripts {
		text += Folder{p.FS}.Text(path.Join(p.Dir, name)) + "\n"
	}
	return text
}

// Unmet returns the line of output which shows that a dependency that the project declares is missing, or "".
// An import of anything else is an ordinary failure: the task may be to write it.
func (p Project) Unmet(output string) string {
	for line := range strings.Lines(output) {
		if slices.ContainsFunc(all, func(t *Toolchain) bool { return t.Packages.Unmet != nil && t.Packages.Unmet(p, line) }) {
			return line
		}
	}
	for line := range strings.Lines(output) {
		if Known().Packages.Unreachable.Match(line) {
			return line
		}
	}
	return ""
}

func quotedAfter(line, words string) (string, bool) {
	_, rest, ok := strings.Cut(line, words)
	return strings.Trim(append(strings.Fields(rest), "")[0], `'".;`), ok
}

// Offline reports whether a command failed for want of a network.
func Offline(output string) bool {
	return containsAny(strings.ToLower(output),
		"could not resolve host", "couldn't resolve host", "failure in name resolution", "name or service not known",
		"no such host", "network is unreachable", "eai_again", " enotfound", "unknownhostexception", "unknown host",
		"dial tcp: lookup")
}
