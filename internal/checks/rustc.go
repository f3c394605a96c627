package checks

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"powermode/internal/plain"
)

// rustcErrors returns as many of rustc's errors as fit in limit bytes, each whole, since the cause and the
// cure are in the labels and notes beneath its first line. The rest get a line each.
func rustcErrors(output io.Reader, limit int) string {
	var found []string
	var block []byte
	end := func() {
		if text := plain.Text(string(block)); strings.Contains(text, " --> ") && len(found) < mostDiagnostics && !slices.Contains(found, text) {
			found = append(found, text)
		}
		block = nil
	}
	lines := &lineWriter{each: func(line []byte) {
		if bytes.IndexByte(line, 0x1b) >= 0 {
			line = []byte(plain.Text(string(line)))
		}
		switch {
		case bytes.HasPrefix(line, []byte("error")):
			end()
			block = slices.Clone(line)
		case len(bytes.TrimSpace(line)) == 0:
			end()
		case block != nil && len(block) < limit:
			block = append(block, line...)
		}
	}}
	_, _ = io.Copy(lines, output) // what was read still counts
	lines.flush()
	end()
	var text strings.Builder
	for i, whole := range found {
		entry := shorten(whole, limit/2) + "\n"
		if text.Len()+len(entry) > limit*3/4 {
			entry = ""
			if brief := Diagnostics(strings.NewReader(whole)); len(brief) > 0 {
				entry = brief[0].String() + "\n"
			}
		}
		if text.Len()+len(entry) > limit {
			fmt.Fprintf(&text, "… and %d more errors\n", len(found)-i)
			break
		}
		text.WriteString(entry)
	}
	return text.String()
}
