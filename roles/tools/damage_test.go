package tools

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"powermode/internal/session"
)

func repeated(format string, from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// asRead is a text as read shows it, less the line numbers.
func asRead(text string) (shown string) {
	page, _ := numberLines(bufio.NewReader(strings.NewReader(text)), readArgs{})
	for line := range strings.Lines(page) {
		_, line = unnumbered(line)
		shown += line
	}
	return shown
}

func TestDamage(t *testing.T) {
	const function = "func f%d() {\n\treturn\n}\n\n"
	code, long := repeated(function, 1, 80), repeated("line %d of a long file\n", 1, 3000)
	wide := "a\n" + strings.Repeat("x", 3000) + "\nb\n"
	first, most, last := repeated(function, 1, 1), repeated(function, 1, 60), repeated(function, 80, 80)
	page, _, _ := strings.Cut(asRead(long), "[the file")
	for name, c := range map[string]struct{ file, before, after, want string }{
		"line numbers":                {"a.txt", "one\ntwo\n", "1\tone\n2\t2\n", "line numbers"},
		"those of another file":       {"b.py", "", "10\tdef f():\n11\t    pass\n", "line numbers"},
		"a table":                     {"a.tsv", "", "1\tone\n2\ttwo\n", ""},
		"more rows":                   {"a.rows", "1\tone\n", "1\tone\n2\ttwo\n3\tthree\n", ""},
		"a table in code":             {"a.go", "", "package a\nconst rows = `\n1\tone\n2\ttwo\n`\n", ""},
		"read's note on a line":       {"a", wide, asRead(wide), "more bytes"},
		"read's note on a file":       {"a", long, asRead(long), "read on"},
		"a compaction's note":         {"a", "", "a\n[...120 tokens truncated...]\n", "tool's note"},
		"a note that was there":       {"a", "x [12 more bytes]\n", "y [12 more bytes]\n", ""},
		"a line cut without the note": {"a", wide, "a\n" + strings.Repeat("x", 2000) + "\nc\n", "line 2"},
		"a file cut without the note": {"a", long, "new\n" + page, "to 3000"},
		"a long file rewritten":       {"a", long, repeated("row %d\n", 1, 3000), ""},
		"a long file made shorter":    {"a", long, repeated("line %d of a long file\n", 1, 2500), ""},
		"a masked secret":             {"a", "key = hunter2\n", "token = ***\n", "secret"},
		"a secret removed":            {"a", "key = hunter2\n", "key = $KEY\n", ""},
		"stars":                       {"a", "key = hunter2\n", "key = hunter2\n***\n", ""},
		"a stray byte":                {"a", "é \xff 1\n", "é \uFFFD 2\n", "not UTF-8"},
		"a stub":                      {"a.pyi", "def f():\n    a\n", "def f():\n    ...\n", ""},
		"most of a file":              {"a.go", code, first, "316 of its 320 lines would go"},
		"whatever it says":            {"a.go", code, first + "etc()\n", "would go"},
		"less, under any comment":     {"a.go", code, most + "// 其余不变\n" + last, "take the place"},
		"less, under dots":            {"a.go", code, most + "...\n", "take the place"},
		"less, plainly deleted":       {"a.go", code, most, ""},
		"with more added elsewhere":   {"a.go", code, repeated(function, 100, 300) + first + "// ...\n", "take the place"},
		"a comment that costs none":   {"a.go", code, "// ... is generated\n" + code, ""},
		"one away from a deletion":    {"a.go", code, "// Loading...\n" + most + last, ""},
		"a comment on new code":       {"a.go", code, most + "// g does the rest.\nfunc g() {}\n", ""},
		"a shorter comment":           {"a.go", "// a\n// b\n// c\n// d\n" + code, "// e\n" + code, ""},
	} {
		r := revisionOf(c.file, []byte(c.before), []byte(c.after))
		mask := strings.NewReplacer("hunter2", "***").Replace
		metadata, err := r.refusal(t.Context(), mask, r.doubts(true), "")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		var doubted Doubted
		doubted.Note([]*session.Call{{Metadata: metadata}})
		if _, err := r.refusal(doubted.In(t.Context()), mask, r.doubts(true), ""); (err != nil) != (c.want == "secret") {
			t.Errorf("%s, repeated: got %v", name, err)
		}
	}
}

func TestAnEditIsDoubtedOnlyForAnElision(t *testing.T) {
	for line, want := range map[string]int{
		"[...new Set(a)]": 0, "[1, 2, ...]": 0, "(...args)": 0, "<p>Loading...</p>": 0, "...": 0,
		"# Strings pass through unchanged.": 0, "// The input is returned as is.": 0,
		"# ... existing code ...": 1, "{/* … */}": 1,
	} {
		r := revisionOf("a", []byte("top\n"+repeated("step(%d)\n", 1, 50)+"end\n"), []byte("top\n"+line+"\nend\n"))
		if got := r.doubts(false); len(got) != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}
