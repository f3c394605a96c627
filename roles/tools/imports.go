package tools

import (
	"context"
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
)

// guideIn returns the file of instructions that stands at name: that, or else the CLAUDE.md beside it, or else "".
func (w *Workspace) guideIn(name string) string {
	for _, name := range []string{name, path.Join(path.Dir(name), "CLAUDE.md")} {
		if w.exists(name) {
			return name
		}
	}
	return ""
}

// withImports lists files of instructions, each followed by the files that it names as @path, and theirs.
func (w *Workspace) withImports(ctx context.Context, files []string) (all []string) {
	const deepest, most = 5, 100
	var add func(name string, depth int)
	add = func(name string, depth int) {
		if slices.Contains(all, name) || !w.exists(name) || depth > 0 && len(all) >= most {
			return
		}
		all = append(all, name)
		if depth == deepest {
			return
		}
		for _, given := range imports(w.head(ctx, name, guideLimit)) {
			if imported := path.Join(path.Dir(name), given); w.exists(imported) {
				add(imported, depth+1)
			} else {
				add(path.Clean(given), depth+1) // from the root
			}
		}
	}
	for _, name := range files {
		add(w.guideIn(name), 0)
	}
	return all
}

// importOrCode matches @path as a word of its own, and the code in which that is only text.
var importOrCode = lazy.Regexp("(?s)```.*?```|`[^`\n]*`|(?:^|[\\s(])@([^\\s`]+)")

func imports(text string) (paths []string) {
	for _, match := range importOrCode().FindAllStringSubmatch(text, -1) {
		if name := strings.TrimRight(match[1], ".,;:!?)"); name != "" {
			paths = append(paths, name)
		}
	}
	return paths
}
