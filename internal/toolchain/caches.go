package toolchain

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"powermode/internal/environ"
	"powermode/internal/paths"
)

// Caches says what the checks may find that is not in a fresh clone. Whatever no toolchain names here is an output
// of some earlier run, and is taken away. So name only what can change a run's speed, and never its result.
type Caches struct {
	// Folders hold downloads, or what is keyed by content. Each starts with a variable, as in $HOME/.cargo/registry.
	Folders []string
	// Installs are files and folders of the checkout that belong to dependencies, beside those of Packages.
	Installs Globs
	// Vendoring are the manifests beside which a folder named vendor holds dependencies.
	Vendoring []string
	// Results lie in a folder of dependencies, and hold what builds and tests came to.
	Results []string
	// Litter is what no check needs, though people have it lying about.
	Litter Globs
	// A folder of the checkout that holds the file BuildMark has compiled dependencies. Outputs lists the rest of it.
	BuildMark string
	Outputs   func(p Project, build fs.FS) []string
	// BuildVariables can put that folder elsewhere. Each is given with its usual place, as NAME=folder.
	BuildVariables []string
}

// BuildInside returns env with the build folders that it puts outside a checkout brought back in, where their stale
// outputs are found.
func BuildInside(env []string, root string) []string {
	for _, pair := range Known().Caches.BuildVariables {
		name, usual, _ := strings.Cut(pair, "=")
		if folder := environ.Get(env, name); path.IsAbs(folder) && !paths.Within(folder, root) {
			env = environ.With(env, []string{name + "=" + path.Join(root, usual)})
		}
	}
	return env
}

func (p Project) isVendored(name string) bool {
	parent, _, found := strings.Cut("/"+name+"/", "/vendor/")
	return found && slices.ContainsFunc(Known().Caches.Vendoring, func(manifest string) bool {
		return p.tracks(strings.TrimPrefix(parent, "/"), manifest)
	})
}

// Outputs takes a file or a folder of which git tracks nothing, and lists what in it is neither a dependency nor
// a cache.
func (p Project) Outputs(files fs.FS, name string) (outputs []string) {
	known := Known()
	folder, _ := fs.Sub(files, name) // the path is valid
	installed := IsInstalled(name) || p.isVendored(name) || known.Caches.Installs.Match(name) ||
		known.Packages.Installed.MatchIn(files, name)
	if installed {
		absent := func(inner string) bool { return !Folder{folder}.Has(inner) }
		outputs = slices.DeleteFunc(slices.Clone(known.Caches.Results), absent)
	} else if t := builder(folder); t != nil {
		outputs = t.Caches.Outputs(p, folder)
	} else {
		return []string{name}
	}
	for i, inner := range outputs {
		outputs[i] = path.Join(name, inner)
	}
	return outputs
}

func builder(folder fs.FS) *Toolchain {
	for _, t := range all {
		if _, err := fs.Stat(folder, t.Caches.BuildMark); err == nil {
			return t
		}
	}
	return nil
}

// BuildFolders lists the folders with compiled dependencies in which some of these files lie.
func BuildFolders(files []string) (folders []string) {
	for _, name := range files {
		marks := func(t *Toolchain) bool { return t.Caches.BuildMark == path.Base(name) }
		if slices.ContainsFunc(all, marks) && path.Dir(name) != "." {
			folders = append(folders, path.Dir(name))
		}
	}
	return folders
}
