package tools

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"testing"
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
	first, last := repeated(function, 1, 1), repeated(function, 80, 80)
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
		"a long file rewritten":       {"a", long, "short\n", ""},
		"a long file made shorter":    {"a", long, repeated("line %d of a long file\n", 1, 2500), ""},
		"a masked secret":             {"a", "key = hunter2\n", "token = ***\n", "secret"},
		"a secret removed":            {"a", "key = hunter2\n", "key = $KEY\n", ""},
		"stars":                       {"a", "key = hunter2\n", "key = hunter2\n***\n", ""},
		"a stray byte":                {"a", "é \xff 1\n", "é \uFFFD 2\n", "not UTF-8"},
		"the rest unchanged":          {"a.go", code, first + "// … rest unchanged\n", "about 316 lines"},
		"the middle":                  {"a.go", code, first + "/* existing code */\n" + last, "take the place"},
		"in another language":         {"a.go", code, "# ... 其余不变\n" + last, "take the place"},
		"with more added elsewhere":   {"a.go", code, repeated(function, 100, 300) + first + "// ...\n", "take the place"},
		"a comment that costs none":   {"a.go", code, "// The rest of the file is generated...\n" + code, ""},
		"one away from a deletion":    {"a.go", code, "// Loading...\n" + first + last, ""},
		"a deletion with a comment":   {"a.go", code, first + "// The others have moved to b.go.\n", ""},
		"a heading":                   {"a.md", code, "## What is unchanged\n* Trying...\n", ""},
		"a stub":                      {"a.pyi", "def f():\n    a\n    b\n    c\n", "def f():\n    ...\n", ""},
	} {
		r := revisionOf(c.file, []byte(c.before), []byte(c.after))
		err := cmp.Or(r.damage(strings.NewReplacer("hunter2", "***").Replace), r.cutEnd())
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
