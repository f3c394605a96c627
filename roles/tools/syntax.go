package tools

import (
	"context"
	"io"
	"os"
	"time"

	"powermode/internal/checks/syntax"
	"powermode/sandbox"
)

// syntaxNote tells of a syntax error that a change to a file introduced.
func (w *Workspace) syntaxNote(ctx context.Context, name string, before, after []byte) string {
	problem := syntax.Introduced(name, before, after, func(args []string, input []byte) string { return w.complaint(ctx, args, input) })
	if problem == "" {
		return ""
	}
	return "\nThe file now has a syntax error: " + problem
}

// complaint returns the errors of a checker that rejects its input. One that is missing or slow has none.
func (w *Workspace) complaint(ctx context.Context, args []string, input []byte) string {
	const patience, mostOutput = 5 * time.Second, 64 << 10
	stdin, feed, err := os.Pipe()
	if err != nil {
		return ""
	}
	defer feed.Close()
	errs, stderr, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return ""
	}
	defer errs.Close()
	process, err := w.View.Start(sandbox.Command{Args: args, Dir: w.Dir, Stdin: stdin, Stderr: stderr, Aside: true})
	stdin.Close()
	stderr.Close()
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, process.Kill)()
	go func() {
		_, _ = feed.Write(input) // a checker may stop reading
		feed.Close()
	}()
	output, _ := io.ReadAll(io.LimitReader(errs, mostOutput))
	errs.Close()
	if code, err := process.Wait(); err != nil || code == 0 {
		return ""
	}
	return string(output)
}
