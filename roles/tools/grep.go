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
	grepLimit     = 60
	grepMaxOffset = 10_000
)

type grepArgs struct {
	Pattern string `json:"pattern" description:"RE2 regular expression; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty" description:"Only such files, as *.go"`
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
	from, file := min(args.Offset, len(found.Lines)), ""
	for _, line := range found.Lines[from:] {
		if line.Path != file {
			file = line.Path
			out.WriteString(file + "\n")
		}
		fmt.Fprintf(&out, "%d\t%s", line.Number, showLine([]byte(line.Text)))
		if line.Clipped {
			fmt.Fprintf(&out, " [part of a long line: read it with column=%d]", line.Column)
		}
		out.WriteByte('\n')
	}
	result.Output = strings.TrimSuffix(out.String(), "\n") + remainder(from, len(found.Lines), found.Total)
	return result, nil
}

// search looks in a log or in the workspace, and gives paths in the model's form.
func (w *Workspace) search(ctx context.Context, args grepArgs, pattern *search.Pattern) (found search.Result, err error) {
	root, show := w.View.Root(), w.show
	var files []string
	if log, isLog := strings.CutPrefix(args.Path, checks.LogPrefix); isLog {
		file, _, err := w.openForReading(ctx, args.Path)
		if err != nil {
			return found, err
		}
		file.Close()
		if root, err = os.OpenRoot(w.Logs.Dir); err != nil {
			return found, err
		}
		defer root.Close()
		files, show, pattern.Binary = []string{log}, func(string) string { return args.Path }, true
	} else if files, err = w.matching(ctx, args.Path, args.Glob); err != nil {
		return found, err
	}
	found, err = search.Files(ctx, func(string) *os.Root { return root }, files, pattern, args.Offset+grepLimit)
	for i := range found.Lines {
		found.Lines[i].Path = show(found.Lines[i].Path)
	}
	return found, err
}
