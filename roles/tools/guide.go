package tools

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"powermode/internal/plain"
	"powermode/internal/session"
)

const (
	guideName = "AGENTS.md"
	// guideLimit bounds one file of instructions, and guidesLimit all that are given at once.
	guideLimit, guidesLimit = 16 << 10, 32 << 10
)

// WorkingDir is the task's folder as commands see it.
func (w *Workspace) WorkingDir() string { return path.Join(w.View.Dir(), w.Dir) }

// Guide gives a session the AGENTS.md of each folder, once, when its work gets there.
type Guide struct{ seen map[string]bool }

// Reach returns the instructions, not given before, that apply to some paths of the repository. Those of the
// working directory and above are left out, since they are in the system prompt.
func (g *Guide) Reach(ctx context.Context, w *Workspace, names ...string) string {
	if g.seen == nil {
		g.seen = map[string]bool{}
		g.unseen(w.Dir)
	}
	var files []string
	for _, name := range names {
		files = append(files, g.unseen(path.Dir(name))...)
	}
	return w.guides(ctx, files)
}

// After is Reach for the files that a step's calls read or wrote.
func (g *Guide) After(ctx context.Context, w *Workspace, calls []*session.Call) string {
	var names []string
	for _, call := range calls {
		if name := call.Metadata["path"]; name != "" {
			names = append(names, name)
		}
	}
	return g.Reach(ctx, w, names...)
}

// unseen lists where the instructions for a folder may be, from the root down, less the places listed before.
func (g *Guide) unseen(dir string) (files []string) {
	for ; !g.seen[dir]; dir = path.Dir(dir) {
		g.seen[dir], files = true, append(files, path.Join(dir, guideName))
	}
	slices.Reverse(files)
	return files
}

// Guides returns the instructions for the working directory.
func (w *Workspace) Guides(ctx context.Context) string {
	return w.guides(ctx, (&Guide{seen: map[string]bool{}}).unseen(w.Dir))
}

func (w *Workspace) guides(ctx context.Context, files []string) string {
	w = cmp.Or(w.BeforeChange, w)
	files = w.withImports(ctx, files)
	return w.Paste(ctx, "The project's instructions for work in its folder, which the goal outranks: ", files, guideLimit, guidesLimit)
}

// Paste returns the text files, of those named, that the model may read, each under a heading. A file is
// cut at limit bytes, and those past the total are only named.
func (w *Workspace) Paste(ctx context.Context, heading string, names []string, limit, total int) string {
	var parts, left []string
	for _, name := range names {
		if total <= 0 {
			left = append(left, w.show(name))
			continue
		}
		if text := w.head(ctx, name, min(limit, total)); text != "" {
			parts = append(parts, "## "+heading+w.show(name)+"\n"+text)
			total -= len(parts[len(parts)-1])
		}
	}
	if len(left) > 0 {
		parts = append(parts, "Left out for size; read what you need: "+plain.Clip(strings.Join(left, ", "), 1000))
	}
	return strings.Join(parts, "\n\n")
}

// head returns the start of a text file, or nothing if it is not one that the model may read.
func (w *Workspace) head(ctx context.Context, name string, limit int) string {
	name, err := w.resolve(path.Join(w.View.Dir(), name))
	if err != nil {
		return ""
	}
	file, err := w.openFile(ctx, name, os.O_RDONLY)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(Decoded(file), int64(limit)+1))
	if err != nil || slices.Contains(data, 0) {
		return ""
	}
	text := strings.TrimSpace(plain.Text(string(data)))
	if len(data) > limit {
		return plain.Clip(text, limit) + "\n[cut; read the file for the rest]"
	}
	return text
}

// Decoded reads text as UTF-8, whichever byte order mark it was saved with.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Locate returns the paths of the repository that a model's paths stand for, less those that are not valid.
func (w *Workspace) Locate(given ...string) (names []string) {
	for _, one := range given {
		if name, err := w.resolve(one); err == nil {
			names = append(names, name)
		}
	}
	return names
}
