package tools

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"powermode/internal/checks"
	"powermode/roles/tools/search"
)

const (
	grepLimit      = 60
	grepMaxOffset  = 10_000
	grepMaxContext = 100
)

type grepArgs struct {
	Pattern string `json:"pattern" description:"RE2 regular expression; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty" description:"Only such files, as *.go"`
	Context int    `json:"context,omitempty" description:"Lines to show around each match"`
	Offset  int    `json:"offset,omitempty"`
}

// Grep finds lines.
var Grep = Define("grep", Reads, "Search file contents. Skips git-ignored files unless path names them.", grep)

func grep(ctx context.Context, w *Workspace, args grepArgs) (Result, error) {
	result := Result{Title: args.Pattern}
	if args.Offset < 0 || args.Offset > grepMaxOffset {
		return result, fmt.Errorf("offset must be from 0 to %d; narrow the search", grepMaxOffset)
	}
	var out strings.Builder
	pattern, err := search.Compile(args.Pattern)
	if err != nil {
		// `foo(` is nearly always meant as it stands, and saying so beats a wasted step.
		fmt.Fprintf(&out, "[searched as plain text: %v]\n", err)
		if pattern, err = search.Compile(regexp.QuoteMeta(args.Pattern)); err != nil {
			return result, err
		}
	}
	found, err := w.search(ctx, args, pattern)
	if err != nil {
		return result, err
	}
	result.Metadata = countOf(found.Total)
	if found.Total == 0 {
		result.Output = out.String() + "No matches."
		return result, nil
	}
	from := min(args.Offset, len(found.Lines))
	w.showMatches(ctx, &out, found.Lines[from:], min(args.Context, grepMaxContext))
	result.Output = strings.TrimSuffix(out.String(), "\n") + remainder(from, len(found.Lines), found.Total)
	return result, nil
}

// showMatches lists lines under their files, with the lines around them for as long as a read could hold them.
func (w *Workspace) showMatches(ctx context.Context, out *strings.Builder, lines []search.Line, around int) {
	file, shown := "", 0
	for _, line := range lines {
		if line.Path != file {
			file, shown = line.Path, 0
			out.WriteString(file + "\n")
		}
		if around > 0 && !line.Clipped {
			passage, err := w.Quote(ctx, file, max(shown+1, line.Number-around), line.Number+around)
			if err == nil && out.Len()+len(passage) <= readLimit {
				out.WriteString(passage + "\n")
				shown = line.Number + around
			} else if err == nil {
				around = 0
			}
		}
		if line.Number <= shown && !line.Clipped {
			continue
		}
		fmt.Fprintf(out, "%d\t%s", line.Number, showLine([]byte(line.Text)))
		if line.Clipped {
			fmt.Fprintf(out, " [part of a long line: read it with column=%d]", line.Column)
		}
		out.WriteByte('\n')
	}
}

// search looks in a log or in the workspace, and gives paths in the model's form.
func (w *Workspace) search(ctx context.Context, args grepArgs, pattern *search.Pattern) (search.Result, error) {
	keep := args.Offset + grepLimit
	if strings.HasPrefix(args.Path, checks.LogPrefix) {
		return w.searchLog(ctx, args.Path, pattern, keep)
	}
	files, err := w.matching(ctx, args.Path, args.Glob)
	if err != nil {
		return search.Result{}, err
	}
	source, done, err := w.Index.Source()
	if err != nil {
		return search.Result{}, err
	}
	defer done()
	found, err := search.Files(ctx, source, files, pattern, keep)
	for i := range found.Lines {
		found.Lines[i].Path = w.show(found.Lines[i].Path)
	}
	return found, err
}

func (w *Workspace) searchLog(ctx context.Context, given string, pattern *search.Pattern, keep int) (search.Result, error) {
	file, _, err := w.openForReading(ctx, given) // for its error
	if err != nil {
		return search.Result{}, err
	}
	file.Close()
	logs, err := os.OpenRoot(w.Logs.Dir)
	if err != nil {
		return search.Result{}, err
	}
	defer logs.Close()
	pattern.Binary = true
	found, err := search.Files(ctx, search.Source{View: logs}, []string{strings.TrimPrefix(given, checks.LogPrefix)}, pattern, keep)
	for i := range found.Lines {
		found.Lines[i].Path = given
	}
	return found, err
}
