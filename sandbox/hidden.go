package sandbox

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/internal/toolchain"
	"powermode/sandbox/credentials"
)

// hiddenFiles is what commands must not see. Its paths are absolute, and have no symlink in them.
type hiddenFiles struct {
	scan
	*reach
	home string
	// absent holds the paths to hide whole.
	absent map[string]bool
	// replacements maps files of settings to what is shown in their place: the same, less the credentials.
	replacements map[string][]byte
	// named are the files of settings that a variable points to. Since they may lie anywhere, their
	// replacements go in the home folder, and the variable points there.
	named []credentials.Config
	// registries are the package managers' settings, of which setup may get to see more.
	registries []credentials.Config
}

// namedFolder is the folder of the home that holds the replacements for named files.
const namedFolder = ".powermode-settings"

func namedReplacement(home string, config credentials.Config) string {
	return filepath.Join(home, namedFolder, config.Variable+filepath.Ext(config.Path))
}

func findHidden(o Options) *hiddenFiles {
	h := &hiddenFiles{scan: o.Shared.scanOf(o), home: o.home(), absent: map[string]bool{}, replacements: map[string][]byte{}}
	found := credentials.Find(o.homes(), slices.Concat(realFolders(o.GitDirs), h.gitDirs), o.getenv)
	for _, name := range h.registryFiles {
		found.AddRegistry(filepath.Join(o.Repo, name))
	}
	h.reach = newReach(o, found.Needed, h.scan)
	if o.Kind != None {
		h.hideUnneeded()
	}
	h.hideIgnored(found)
	for _, name := range o.Hidden {
		h.absent[filepath.Join(o.Repo, name)] = true
	}
	for _, path := range found.Stores {
		if !h.essential(path) {
			h.hideBut(path, h.allowed)
		}
	}
	for _, name := range o.Private {
		if path, _ := h.follow(name); path != "" && !h.essential(path) {
			h.absent[path] = true
		}
	}
	for _, config := range found.Configs {
		if !h.essential(config.Path) && !slices.Contains(h.allowed, config.Path) {
			h.addConfig(o, config)
		}
	}
	return h
}

// hideUnneeded hides all in the home folder, and in others like it, that is not open.
func (h *hiddenFiles) hideUnneeded() {
	kept := slices.AppendSeq(h.shown(), maps.Keys(h.links))
	for _, path := range h.strays {
		if !paths.WithinAny(path, h.allowed) {
			h.hideBut(path, kept)
		}
	}
	for _, dir := range h.writable {
		if slices.Contains(h.open, dir) || paths.WithinAny(dir, h.allowed) || paths.Within(dir, h.options.Repo) {
			continue
		}
		entries, _ := os.ReadDir(dir) // nor can a command read it
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !entry.IsDir() || !toolchain.Known().Packages.Installed.Match(path) {
				h.hideBut(path, kept)
			}
		}
	}
}

// hideIgnored hides the private ones among the ignored files, and says so. To allow a folder above the checkout opens
// none of them.
func (h *hiddenFiles) hideIgnored(found *credentials.Found) {
	if slices.Contains(h.allowed, h.options.Repo) {
		return
	}
	allowed := slices.DeleteFunc(slices.Clone(h.allowed), func(path string) bool { return !paths.Within(path, h.options.Repo) })
	var hidden []string
	kept := slices.AppendSeq(h.shown(), maps.Keys(h.links))
	for _, name := range h.private {
		path := filepath.Join(h.options.Repo, name)
		if paths.WithinAny(path, allowed) {
			continue
		}
		h.hideBut(path, kept)
		if h.absent[path] && !toolchain.Known().Caches.Litter.Match(name) {
			hidden = append(hidden, name)
		}
		if toolchain.IsSecretFile(name) {
			found.AddStores(path) // in case it is a symlink
		}
	}
	if len(hidden) > 0 {
		h.options.Notef("ignored by git, so hidden from this run (--allow-read opens one to commands): %s",
			plain.List(hidden, 300))
	}
}

// hideBut hides a path, less the kept ones at or below it.
func (h *hiddenFiles) hideBut(path string, kept []string) {
	switch {
	case slices.Contains(kept, path):
	case !holdsAny(path, kept):
		h.absent[path] = true
	default:
		entries, _ := os.ReadDir(path) // nor can a command read it
		for _, entry := range entries {
			h.hideBut(filepath.Join(path, entry.Name()), kept)
		}
	}
}

// essential reports whether a path cannot be hidden without hiding the work, or the home folder.
func (h *hiddenFiles) essential(path string) bool {
	o := h.options
	name, inside := strings.CutPrefix(path, o.Repo+"/")
	return paths.Within(o.Repo, path) || inside && paths.AnyWithin(o.Tracked, name) || paths.Within(h.home, path)
}

func (h *hiddenFiles) addConfig(o Options, config credentials.Config) {
	if config.Variable == "" && h.hides(config.Path) {
		return
	}
	redacted := config.Redacted(o.getenv)
	differs := !bytes.Equal(redacted, config.Text)
	if differs {
		h.replacements[config.Path] = redacted
	}
	if config.Variable != "" && (differs || paths.WithinAny(config.Path, h.emptied)) {
		h.named = append(h.named, config)
	}
	if differs && config.Registry {
		h.registries = append(h.registries, config)
	}
}

// hides reports whether a path is absent, or lies in a folder that is.
func (h *hiddenFiles) hides(path string) bool {
	for ; path != "/" && path != "."; path = filepath.Dir(path) {
		if h.absent[path] {
			return true
		}
	}
	return false
}

// paths lists all that is hidden or replaced, with a folder before what it holds.
func (h *hiddenFiles) paths() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(h.absent)), maps.Keys(h.replacements))
	slices.Sort(names)
	return slices.Compact(names)
}

// namedEnv points the variables at their files' replacements.
func (h *hiddenFiles) namedEnv(home string) (env []string) {
	for _, config := range h.named {
		env = append(env, config.Variable+"="+namedReplacement(home, config))
	}
	return env
}
