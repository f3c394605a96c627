package checks

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"powermode/internal/plain"
)

// compiler is one whose errors take several lines, with the cause and the cure beneath the first.
type compiler struct {
	// failed is what its build tool says last.
	failed string
	starts func(line string) bool
	// continues returns a line if it belongs to the error before it.
	continues func(line string) (string, bool)
}

var compilers = []compiler{
	{
		failed:    "error: could not compile `",
		starts:    func(line string) bool { return strings.HasPrefix(line, "error") },
		continues: func(line string) (string, bool) { return line, strings.TrimSpace(line) != "" },
	},
	{
		failed: ": Compilation failure",
		starts: func(line string) bool {
			return strings.HasPrefix(line, "[ERROR] ") && strings.Contains(line, ".java:[")
		},
		// Maven lists each error twice, the second time with a mark on every line.
		continues: func(line string) (string, bool) {
			line = strings.TrimPrefix(line, "[ERROR] ")
			return line, strings.HasPrefix(line, " ")
		},
	},
}

// compileErrors returns as many errors as fit in limit bytes, each whole, if the excerpt of an output shows a
// failed build. The rest get a line each.
func compileErrors(excerpt string, output io.Reader, limit int) string {
	at := slices.IndexFunc(compilers, func(c compiler) bool { return strings.Contains(excerpt, c.failed) })
	if at < 0 {
		return ""
	}
	found := compilers[at].errors(output, limit)
	var text strings.Builder
	for i, e := range found {
		entry := shorten(e.whole, limit/2) + "\n"
		if text.Len()+len(entry) > limit*3/4 {
			entry = e.brief + "\n"
		}
		if text.Len()+len(entry) > limit {
			fmt.Fprintf(&text, "… and %d more errors\n", len(found)-i)
			break
		}
		text.WriteString(entry)
	}
	return text.String()
}

type compileError struct{ whole, brief string }

// errors lists those that name a place, each cut to about limit bytes.
func (c compiler) errors(output io.Reader, limit int) (found []compileError) {
	block := ""
	end := func() {
		if block == "" {
			return
		}
		if brief := Diagnostics(strings.NewReader(block)); len(brief) > 0 && len(found) < mostDiagnostics {
			if e := (compileError{block, brief[0].String()}); !slices.Contains(found, e) {
				found = append(found, e)
			}
		}
		block = ""
	}
	lines := &lineWriter{each: func(raw []byte) {
		line := plain.Text(string(raw))
		switch more, ok := c.continues(line); {
		case c.starts(line):
			end()
			block = line
		case !ok:
			end()
		case block != "" && len(block) < limit:
			block += more
		}
	}}
	_, _ = io.Copy(lines, output) // what was read still counts
	lines.flush()
	end()
	return found
}
