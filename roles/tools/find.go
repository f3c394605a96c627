package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const listLimit = 200

type listArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty"`
}

// List shows what a folder holds.
var List = Define("list", Reads, "List a folder, without git-ignored files.", func(ctx context.Context, w *Workspace, args listArgs) (Result, error) {
	dir, files, err := w.filesAt(ctx, args.Path)
	if slices.Equal(files, []string{dir}) {
		err = fmt.Errorf("%s is a file; use read", args.Path)
	}
	if err != nil {
		return Result{Title: args.Path}, err
	}
	output := page(entriesOf(dir, files), args.Offset, "(empty folder)")
	return Result{Title: args.Path, Output: output, Metadata: map[string]string{"path": dir}}, nil
})

// entriesOf sums up the sorted files below dir as its own files, and its folders with their sizes.
func entriesOf(dir string, files []string) []string {
	var entries []string
	for len(files) > 0 {
		name, _, nested := strings.Cut(below(dir, files[0]), "/")
		count := 1
		if nested {
			count, _ = slices.BinarySearch(files, path.Join(dir, name)+"0") // '0' follows '/'
			name = fmt.Sprintf("%s/ (%d)", name, count)
		}
		entries, files = append(entries, name), files[count:]
	}
	return entries
}

// below returns the part of a path that follows its folder dir.
func below(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(name, dir+"/")
}

type globArgs struct {
	Pattern string `json:"pattern" description:"Such as src/**/*.go. With no slash it matches names at any depth"`
	Path    string `json:"path,omitempty"`
	Offset  int    `json:"offset,omitempty"`
}

// Glob finds files by name.
var Glob = Define("glob", Reads, "Find files by name, without git-ignored ones.", func(ctx context.Context, w *Workspace, args globArgs) (Result, error) {
	files, err := w.matching(ctx, args.Path, args.Pattern)
	return Result{Title: args.Pattern, Output: page(w.showAll(files), args.Offset, "No files match."), Metadata: countOf(len(files))}, err
})

func countOf(matches int) map[string]string { return map[string]string{"matches": fmt.Sprint(matches)} }

// matching lists the files at a model's path that match its pattern. Both may be empty.
func (w *Workspace) matching(ctx context.Context, given, pattern string) ([]string, error) {
	dir, files, err := w.filesAt(ctx, cmp.Or(given, "."))
	if err != nil || pattern == "" {
		return files, err
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob; close each [ and {", pattern)
	}
	pattern = strings.TrimPrefix(pattern, w.View.Dir()+"/")
	anyDepth := !strings.Contains(pattern, "/")
	pattern = path.Clean(pattern)
	var matches []string
	for _, file := range files {
		if anyDepth && doublestar.MatchUnvalidated(pattern, path.Base(file)) ||
			!anyDepth && (doublestar.MatchUnvalidated(pattern, below(dir, file)) || dir != "." && doublestar.MatchUnvalidated(pattern, w.show(file))) {
			matches = append(matches, file)
		}
	}
	return matches, nil
}

// page shows up to listLimit lines from offset, and says how to get the rest.
func page(lines []string, offset int, none string) string {
	if len(lines) == 0 {
		return none
	}
	from := min(max(offset, 0), len(lines))
	to := min(from+listLimit, len(lines))
	return strings.Join(lines[from:to], "\n") + remainder(from, to, len(lines))
}

func remainder(from, to, total int) string {
	switch {
	case from == to:
		return fmt.Sprintf("[there are only %d]", total)
	case to < total:
		return fmt.Sprintf("\n[%d more: narrow the search, or repeat it with offset=%d]", total-to, to)
	}
	return ""
}
