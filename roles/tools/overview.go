package tools

import (
	"context"
	"fmt"
	"strings"
)

// Overview is a small map of the working directory: every file if they are few, else its top level.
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
		entries = append(entries[:mostEntries], fmt.Sprintf("[%d more: use list]", more))
	}
	return strings.Join(entries, "\n"), nil
}

func (w *Workspace) showAll(names []string) []string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = w.show(name)
	}
	return shown
}
