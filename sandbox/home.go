package sandbox

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"
	"powermode/sandbox/credentials"
	"powermode/sandbox/mirror"
)

// privateHome is the home folder of a landlock workspace. The real one is read-only there, and far too
// large to copy, so most of this one is symlinks to it. The folders that tools write are its own.
type privateHome struct {
	*copier
	options Options
	// dir is where it is being made.
	dir string
	// moved maps its folders to the real ones, where a variable puts these outside the real home.
	moved map[string]string
	// replacements maps files of settings to their place in it.
	replacements map[string]string
	hiddenPaths  []string
}

// ownFolders are real folders, so that tools can add to them. What fits freshFolders starts empty.
var (
	ownFolders   = []string{".cache", ".config", ".local", ".local/share"}
	freshFolders = []string{".cache/*", ".local/state"}
)

// fillHome fills dir, and returns the names in it of the replacements for files of settings.
func fillHome(ctx context.Context, options Options, hidden *hiddenFiles, dir string) (map[string]string, error) {
	h := &privateHome{options: options, dir: dir, hiddenPaths: hidden.paths()}
	h.moved, h.replacements = map[string]string{}, map[string]string{}
	for name, variable := range credentials.Moved() {
		if first, _, _ := strings.Cut(options.getenv(variable), string(filepath.ListSeparator)); filepath.IsAbs(first) {
			h.moved[name] = first
		}
	}
	err := withCopier(ctx, hidden, func(c *copier) error {
		h.copier = c
		return h.folder(".", options.home())
	})
	for _, config := range hidden.named {
		path := namedReplacement(dir, config)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, config.Redacted(options.getenv), 0o600))
	}
	return h.replacements, err
}

// folder makes a real folder, whose entries lead to those of source, if there is one.
func (h *privateHome) folder(name, source string) error {
	if err := mirror.MakeDir(filepath.Join(h.dir, name), 0o700); err != nil {
		return err
	}
	sources := map[string]string{}
	entries, _ := os.ReadDir(source) // there may be none
	for _, entry := range entries {
		sources[path.Join(name, entry.Name())] = filepath.Join(source, entry.Name())
	}
	for moved := range h.moved { // the way there must exist even if the real home lacks it
		for ; moved != "."; moved = path.Dir(moved) {
			if path.Dir(moved) == name {
				sources[moved] = cmp.Or(h.moved[moved], sources[moved])
			}
		}
	}
	for name, source := range sources {
		if err := skipUnreadable(h.entry(name, source)); err != nil {
			return err
		}
	}
	return nil
}

func (h *privateHome) entry(name, source string) error {
	actual, _ := filepath.EvalSymlinks(source) // empty if it leads nowhere
	outOfReach := h.hidden.empties(actual) && !holdsAny(actual, h.hidden.open)
	if source == "" || h.hidden.hides(source) || h.hidden.hides(actual) || outOfReach {
		actual = ""
	}
	target := filepath.Join(h.dir, name)
	text, replaced := h.hidden.replacements[actual]
	users, isDownload := needs().Downloads[name]
	switch {
	case isFresh(name) && !slices.ContainsFunc(h.hidden.allowed, func(path string) bool { return paths.Within(path, actual) }):
		return nil
	case replaced:
		h.replacements[actual] = name
		return os.WriteFile(target, text, 0o600)
	case slices.Contains(ownFolders, name) || slices.Contains(needs().Own, name):
		return h.folder(name, actual)
	case actual == "" || isDownload && !h.options.tracks(users...):
		return nil
	case isDownload:
		return h.each(target, actual, h.download)
	case paths.Within(actual, h.options.Repo):
		return nil
	case actual == source && holdsAny(actual, h.hiddenPaths) && !paths.Within(h.options.Repo, actual):
		return h.folder(name, actual)
	}
	return os.Symlink(actual, target)
}

func isFresh(name string) bool {
	fits := func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the patterns are well-formed
		return ok
	}
	return slices.ContainsFunc(append(needs().Fresh, freshFolders...), fits) && !slices.Contains(needs().Kept, name)
}

func (h *privateHome) download(it item) error {
	switch {
	case it.IsDir():
		return h.each(it.path, it.source, h.download)
	case needs().Archives.Match(it.Name()):
		return os.Symlink(it.source, it.path)
	}
	return h.copy(it)
}
