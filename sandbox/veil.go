package sandbox

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/sandbox/credentials"
)

// veil is what commands must not see. Its paths are absolute, and have no symlink in them.
type veil struct {
	survey
	// sealed holds the paths to hide whole.
	sealed map[string]bool
	// standIns maps files of settings to what is shown in their place: the same, less the credentials.
	standIns map[string][]byte
	// named are the files of settings that a variable points to. Since they may lie anywhere, their
	// stand-ins go in the home folder, and the variable points there.
	named []credentials.Config
	// registries are the package managers' settings, of which setup may get to see more.
	registries []credentials.Config
}

// namedFolder is the folder of the home that holds the stand-ins for named files.
const namedFolder = ".powermode-settings"

func namedStandIn(home string, config credentials.Config) string {
	return filepath.Join(home, namedFolder, config.Variable+filepath.Ext(config.Path))
}

func newVeil(o Options) *veil {
	v := &veil{survey: o.Shared.surveyOf(o), sealed: map[string]bool{}, standIns: map[string][]byte{}}
	found := credentials.Find(realFolders([]string{o.getenv("HOME"), accountHome()}), slices.Concat(realFolders(o.GitDirs), v.gitDirs), o.getenv)
	found.AddStores(o.Private...)
	for _, name := range v.secretFiles {
		if path := filepath.Join(o.Repo, name); filepath.Base(name) == ".npmrc" {
			found.AddRegistry(path)
		} else {
			found.AddStores(path)
			v.sealed[path] = true // in case it is a symlink
		}
	}
	if len(v.secretFiles) > 0 {
		o.Notef("these ignored files look secret, so commands cannot read them: %s", plain.Clip(strings.Join(v.secretFiles, ", "), 300))
	}
	for _, name := range o.Hidden {
		v.sealed[filepath.Join(o.Repo, name)] = true
	}
	for _, path := range found.Stores {
		if !o.essential(path) {
			v.sealed[path] = true
		}
	}
	for _, config := range found.Configs {
		if !o.essential(config.Path) {
			v.addConfig(o, config)
		}
	}
	return v
}

// essential reports whether a path cannot be hidden without hiding the work, or the home folder.
func (o Options) essential(path string) bool {
	name, inside := strings.CutPrefix(path, o.Repo+"/")
	return paths.Within(o.Repo, path) || paths.Within(o.home(), path) || inside && (o.isTracked(name) || o.holdsTracked(name))
}

func (v *veil) addConfig(o Options, config credentials.Config) {
	redacted := config.Redacted(o.getenv)
	differs := !bytes.Equal(redacted, config.Text)
	if differs {
		v.standIns[config.Path] = redacted
	}
	if config.Variable != "" && (differs || paths.WithinAny(config.Path, o.emptiedFolders())) {
		v.named = append(v.named, config)
	}
	if differs && config.Registry {
		v.registries = append(v.registries, config)
	}
}

// hides reports whether a path is sealed, or lies in a folder that is.
func (v *veil) hides(path string) bool {
	for ; path != "/" && path != "."; path = filepath.Dir(path) {
		if v.sealed[path] {
			return true
		}
	}
	return false
}

// paths lists all that is hidden or replaced, with a folder before what it holds.
func (v *veil) paths() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(v.sealed)), maps.Keys(v.standIns))
	slices.Sort(names)
	return slices.Compact(names)
}

// namedEnv points the variables at their files' stand-ins.
func (v *veil) namedEnv(home string) (env []string) {
	for _, config := range v.named {
		env = append(env, config.Variable+"="+namedStandIn(home, config))
	}
	return env
}
