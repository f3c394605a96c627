package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/paths"
	"powermode/internal/plain"
)

// Lints is what the linters say of the workspace. Files are relative to the repository's root.
type Lints struct {
	Commands []string
	// New and Old split the diagnostics by whether the baseline had them.
	New, Old []checks.Diagnostic
	// Failures is the output of linters that failed and named no file.
	Failures []string
}

type lintArgs struct {
	Path string `json:"path,omitempty"`
}

// Lint returns the lint tool, which shows what run finds.
func Lint(run func(context.Context) (Lints, error)) Tool {
	return Define("lint", Reads, "Run the project's linter, and see which diagnostics are new.", func(ctx context.Context, w *Workspace, args lintArgs) (Result, error) {
		under, err := w.resolve(args.Path)
		if err != nil {
			return Result{}, err
		}
		if under != "." && !w.exists(under) {
			return Result{}, fmt.Errorf("%s does not exist", args.Path)
		}
		lints, err := run(ctx)
		if err != nil {
			return Result{}, err
		}
		const mostNew, mostOld = 60, 20
		parts := slices.Concat(w.showLints("New since the baseline", lints.New, under, mostNew), w.showLints("In the baseline too", lints.Old, under, mostOld), lints.Failures)
		result := Result{Title: strings.Join(lints.Commands, "; "), Output: strings.Join(parts, "\n")}
		if len(parts) == 0 {
			result.Output = "No diagnostics from " + result.Title + "."
		}
		return result, nil
	})
}

func (w *Workspace) showLints(heading string, diagnostics []checks.Diagnostic, under string, most int) (lines []string) {
	for _, d := range diagnostics {
		if !w.Hidden.Match(d.File) && (under == "." || paths.Within(d.File, under)) {
			d.File = w.show(d.File)
			lines = append(lines, plain.Line(d.String(), 400))
		}
	}
	count := len(lines)
	if count == 0 {
		return nil
	}
	if count > most {
		lines = append(lines[:most], fmt.Sprintf("[%d more; give a path to see them]", count-most))
	}
	return append([]string{fmt.Sprintf("%s (%d):", heading, count)}, lines...)
}
