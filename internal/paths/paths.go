// Package paths compares clean paths, which must be all absolute or all relative to one folder.
package paths

import (
	"slices"
	"strings"
)

// Within reports whether name is dir or lies below it. An empty dir holds nothing.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}

// WithinAny reports whether name is within one of dirs.
func WithinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(name, dir) })
}

// AnyBelow reports whether one of some sorted files lies below dir.
func AnyBelow(files []string, dir string) bool {
	at, _ := slices.BinarySearch(files, dir+"/")
	return at < len(files) && strings.HasPrefix(files[at], dir+"/")
}

// AnyWithin reports whether name is one of some sorted files, or a folder of some.
func AnyWithin(files []string, name string) bool {
	_, found := slices.BinarySearch(files, name)
	return found || AnyBelow(files, name)
}

// Set returns names as a set.
func Set(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
