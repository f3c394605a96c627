package recipe

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"powermode/internal/lazy"
	"powermode/internal/parse"
	"powermode/internal/toolchain"
)

// Settings returns the parts of a file that steer the recipe's tools. tested reports whether the repository
// has tests with one of some space-separated extensions.
func (r *Recipe) Settings(tree toolchain.Tree, name string, tested func(extensions string) bool) map[Part]string {
	if !tree.Has(name) {
		return nil
	}
	var keys []string
	read, known := readerOf(name), &toolchain.Known().Commands
	for _, t := range known.Tools {
		owns := matchesAny(t.Files, name)
		if !owns && read == nil || !r.Uses(t.Commands) && (t.Tested == "" || !tested(t.Tested)) {
			continue
		}
		if owns && path.Ext(name) != ".ini" {
			return map[Part]string{{Path: name}: tree.Text(name)}
		}
		keys = append(keys, strings.Fields(t.Keys)...)
		if owns {
			keys = append(keys, "*")
		}
	}
	if read == nil {
		return nil
	}
	parts := map[Part]string{}
	for key, value := range read(tree.Text(name)) {
		free := strings.Contains(key, "/") && slices.Contains(known.FreeKeys, path.Base(key))
		if selects(keys, key) && !free || substitutes(key, value) || key == toolchain.Unread {
			parts[Part{name, strings.ReplaceAll(key, "/", ".")}] = value
		}
	}
	return parts
}

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		return doublestar.MatchUnvalidated("**/"+pattern, name)
	})
}

// selects reports whether a pattern names a key, or a table that holds it.
func selects(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ReplaceAll(pattern, ".", "/")
		return doublestar.MatchUnvalidated(pattern, key) || doublestar.MatchUnvalidated(pattern+"/**", key)
	})
}

var elsewhere = lazy.Regexp(`^(file:|git|https?:|\.{0,2}/)`)

// substitutes reports whether a setting takes a test library from somewhere other than its registry.
func substitutes(key, value string) bool {
	known := &toolchain.Known().Commands
	isLibrary := slices.ContainsFunc(known.Libraries, func(name string) bool {
		return strings.Contains("/"+key+"/", "/"+name+"/")
	})
	isForeign := elsewhere().MatchString(value) ||
		slices.ContainsFunc(known.Sources, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
	return isLibrary && (strings.HasPrefix(key, "replace/") || isForeign && !strings.HasPrefix(key, "scripts"))
}

// readerOf knows the files that hold a tool's settings among other things.
func readerOf(name string) func(text string) toolchain.Settings {
	for patterns, read := range toolchain.Known().Commands.Readers {
		if matchesAny(patterns, name) {
			return read
		}
	}
	return nil
}

// Unreadable returns the text of a manifest that is too broken to have any settings.
func Unreadable(tree toolchain.Tree, name string) string {
	unmarshal := json.Unmarshal
	if path.Ext(name) == ".toml" {
		unmarshal = parse.TOML
	} else if !toolchain.Known().Commands.StrictJSON.Match(name) {
		return ""
	}
	if unmarshal([]byte(tree.Text(name)), new(map[string]any)) == nil {
		return ""
	}
	return tree.Text(name)
}
