package tools

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Overview is a small map of the working directory: every file if they are few, else its top level with as
// many folders opened as fit, the smallest first.
func (w *Workspace) Overview(ctx context.Context) (string, error) {
	const mostFiles, mostEntries = 60, 80
	files, err := w.filesUnder(ctx, w.Dir)
	if err != nil {
		return "", err
	}
	if len(files) <= mostFiles {
		return strings.Join(w.showAll(files), "\n"), nil
	}
	entries := entriesOf(w.Dir, files)
	if more := len(entries) - mostEntries; more > 0 {
		return fmt.Sprintf("%s\n[%d more: use list]", strings.Join(entries[:mostEntries], "\n"), more), nil
	}
	inside := map[string][]string{}
	for {
		smallest := -1
		for i, entry := range entries {
			if _, known := inside[entry]; !known {
				inside[entry] = w.opened(entry, files)
			}
			if size := len(inside[entry]); size > 0 && (smallest < 0 || size < len(inside[entries[smallest]])) {
				smallest = i
			}
		}
		if smallest < 0 || len(entries)-1+len(inside[entries[smallest]]) > mostFiles {
			return strings.Join(entries, "\n"), nil
		}
		entries = slices.Replace(entries, smallest, smallest+1, inside[entries[smallest]]...)
	}
}

// asides are the folders that seldom hold a project's own code.
var asides = []string{"doc", "docs", "examples", "fixtures", "locale", "locales", "testdata", "third_party", "vendor"}

// opened returns the entries of a folder that may hold code, and nothing for any other entry.
func (w *Workspace) opened(entry string, files []string) []string {
	_, isFile := slices.BinarySearch(files, path.Join(w.Dir, entry))
	name := path.Dir(entry) // a folder's entry is "name/ (size)"
	if base := path.Base(name); isFile || base[0] == '.' || slices.Contains(asides, base) {
		return nil
	}
	dir := path.Join(w.Dir, name)
	entries := entriesOf(dir, filesBelow(dir, files))
	for i := range entries {
		entries[i] = name + "/" + entries[i]
	}
	return entries
}

func (w *Workspace) showAll(names []string) []string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = w.show(name)
	}
	return shown
}
