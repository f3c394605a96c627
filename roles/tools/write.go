package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"powermode/internal/gitrepo"
)

type writeArgs struct {
	Path       string `json:"path"`
	Content    string `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

// Write creates or replaces a file.
var Write = Define("write", Writes, "Create a file, or replace all of one.", write)

func write(ctx context.Context, w *Workspace, args writeArgs) (Result, error) {
	result := Result{Title: args.Path}
	name, err := w.resolveWritable(ctx, args.Path, true)
	if err != nil {
		return result, err
	}
	var before []byte
	if w.exists(name) {
		if before, err = w.load(ctx, name); err != nil {
			return result, err
		}
	}
	after := inStyleOf(before, args.Content)
	r := revisionOf(name, before, after)
	const advice = "use edit on only the part that changes"
	if result.Metadata, err = r.refusal(ctx, w.Logs.Secrets.Mask, r.doubts(true), advice); err != nil {
		return result, fmt.Errorf("%s was not written: %w", args.Path, err)
	}
	if !w.exists(name) {
		defer w.Index.Invalidate()
		if err := w.View.Root().MkdirAll(path.Dir(name), 0o777); err != nil {
			return result, w.explain(ctx, path.Dir(name), err)
		}
	}
	if result, err = w.save(ctx, name, before, after, "Wrote %s."); err == nil && args.Executable {
		err = w.View.Root().Chmod(name, 0o755)
	}
	return result, err
}

// inStyleOf gives new content the line ends, byte order mark and encoding of the file that it replaces,
// none of which read shows.
func inStyleOf(before []byte, content string) []byte {
	text, codec, err := decodeFile(before)
	if err != nil {
		return []byte(content)
	}
	if crlf := strings.Count(text, "\r\n"); 2*crlf > strings.Count(text, "\n") && !strings.Contains(content, "\r\n") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if strings.HasPrefix(text, "\uFEFF") {
		content = "\uFEFF" + strings.TrimPrefix(content, "\uFEFF")
	}
	if encoded, err := codec.NewEncoder().Bytes([]byte(content)); err == nil {
		return encoded
	}
	return []byte(content)
}

// save writes a file in place, which keeps its mode. The format says what was done to the file %s.
func (w *Workspace) save(ctx context.Context, name string, before, after []byte, format string) (Result, error) {
	result := Result{Title: w.show(name), Output: fmt.Sprintf(format, w.show(name)), Metadata: map[string]string{"path": name}}
	previous, _ := w.View.Root().Lstat(name) // nil for a new file
	if previous != nil && bytes.Equal(before, after) {
		result.Output = w.show(name) + " already has that content."
		return result, nil
	}
	file, err := w.openFile(ctx, name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return result, err
	}
	_, err = file.Write(after)
	w.Index.Invalidate()
	if err = errors.Join(err, file.Close(), gitrepo.Supersede(w.View.Root(), name, previous)); err == nil {
		result.Output += w.syntaxNote(ctx, name, before, after)
	}
	return result, err
}
