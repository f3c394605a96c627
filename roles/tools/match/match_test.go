package match

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	for _, test := range []struct{ name, text, old, with, want string }{
		{"exact", "a = 1\nb = 2\n", "b = 2", "b = 3", "a = 1\nb = 3\n"},
		{"CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny\nb", "a\r\nx\r\ny\r\nb\r\nc\r\n"},
		{"CRLF at a last line with no end", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"mixed ends stay as they are", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nC\nd", "a\r\nb\nC\r\nd\n"},
		{"CRLF given for LF", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		{"spaces for tabs", "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n", "    if a {\n        b()\n    }", "    if a {\n        if c {\n            b()\n        }\n    }",
			"func f() {\n\tif a {\n\t\tif c {\n\t\t\tb()\n\t\t}\n\t}\n}\n"},
		{"tabs for spaces", "def f():\n    if a:\n        b()\n", "\tif a:\n\t\tb()", "\tif a:\n\t\tc()\n\td()", "def f():\n    if a:\n        c()\n    d()\n"},
		{"lost indentation", "class A:\n    def f():\n        x = 1\n", "def f():\n    x = 1\n", "def f():\n    x = 2\n    y = 3\n", "class A:\n    def f():\n        x = 2\n        y = 3\n"},
		{"trailing space that the edit keeps", "a  \nb\n", "a\nb", "a\nc", "a  \nc\n"},
		{"inner spacing", "x  =  1\n", "x = 1", "x = 2", "x = 2\n"},
		{"loose deletion", "a\n  b  c\nd\n", "b c\n", "", "a\nd\n"},
		{"exact beats loose", "  a b\na  b\n", "a  b", "c", "  a b\nc\n"},
		{"a no-break space, which stays", "x = 'a\u00a0b' + 1\n", "'a b' + 1", "'a b' + 2", "x = 'a\u00a0b' + 2\n"},
		{"one that the file lacks", "f(a b, 1)\n", "a\u00a0b, 1", "a\u00a0b, 2", "f(a b, 2)\n"},
		{"quotes, dashes and what has no width", "“it’s” – o\u200bld 1\n", `"it's" - old 1`, `"it's" - old 2`, "“it’s” – o\u200bld 2\n"},
		{"a decomposed accent", "cafe\u0301 é\n", "café é", "café è", "cafe\u0301 è\n"},
		{"empty file", "", "", "a\n", "a\n"},
	} {
		if got, err := Apply(test.text, Edit{Old: test.old, New: test.with}); err != nil || got.Text != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got.Text, err, test.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const text = "func add(a, b int) int {\n\treturn a - b\n}\n\nfunc sub(a, b int) int {\n\treturn a - b\n}\nxxx\n"
	for old, want := range map[string]string{
		"return a - b":                           "at lines 2, 6",
		"  return  a - b":                        "at lines 2, 6",
		"xx":                                     "more than once",
		"func sub(a, b int) int {\n\treturn a+b": "nearest text is:\n4\t\n5\tfunc sub",
		"func add(a, b int64) int64 {":           "nearest text is:\n1\tfunc add",
		"something else entirely":                "nor anything like it",
		"":                                       "old is empty",
		"new":                                    "the same",
	} {
		if _, err := Apply(text, Edit{Old: old, New: "new"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", old, err, want)
		}
	}
	if _, err := Apply("say(“hello”, 1)\n", Edit{Old: `say("hello", 2)`}); err == nil || !strings.Contains(err.Error(), "U+201C") {
		t.Errorf("a look-alike is not named: %v", err)
	}
	if _, err := Apply("café\n", Edit{Old: "cafe", New: "tea"}); err == nil {
		t.Error("half a character was matched")
	}
	if got, err := Apply(text, Edit{Old: "a - b", New: "c", All: true}); err != nil || got.Count != 2 || strings.Contains(got.Text, "a - b") {
		t.Errorf("all: got %+v, %v", got, err)
	}
}

// However a file's lines end and are indented, and however the model spaces its quote, only the named line changes.
func TestOnlyTheMatchChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 2000 {
		lines := make([]string, 1+random.IntN(12))
		for i := range lines {
			lines[i] = fmt.Sprintf("%sline <%d> é\xff%s", pick("", "\t", "  ", "\t\t"), i, pick("\n", "\r\n", " \n"))
		}
		first := random.IntN(len(lines))
		last := first + random.IntN(len(lines)-first)
		target := first + random.IntN(last-first+1)
		var quote []string
		for _, line := range lines[first : last+1] {
			quote = append(quote, pick("", "    ", indentOf(line))+strings.TrimSpace(line))
		}
		old := strings.Join(quote, "\n")
		got, err := Apply(strings.Join(lines, ""), Edit{Old: old, New: strings.Replace(old, fmt.Sprintf("<%d>", target), "<new>", 1)})
		changed, hasStart := strings.CutPrefix(got.Text, strings.Join(lines[:target], ""))
		changed, hasEnd := strings.CutSuffix(changed, strings.Join(lines[target+1:], ""))
		if err != nil || !hasStart || !hasEnd || strings.TrimSpace(changed) != "line <new> é\xff" || indentOf(changed) != indentOf(lines[target]) {
			t.Fatalf("in %q, editing line %d of %q gave %q, %v", lines, target, old, got.Text, err)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add("a\r\nb\n\tc\r\n", "b\n  c", "b\n  d\n")
	f.Add("a\r\r\nb", "\r\nb", "\n")
	f.Add("é\u200b\u00a0b\n", "e\u0301 b", "è b")
	f.Add(" \n\n", "\n", "")
	f.Fuzz(func(t *testing.T, text, old, with string) {
		got, err := Apply(text, Edit{Old: old, New: with})
		if err != nil {
			return
		}
		lines := strings.SplitAfter(text, "\n")
		before, after := lines[:got.Line-1], lines[min(len(lines), got.Line+strings.Count(old, "\n")):]
		if !strings.HasPrefix(got.Text, strings.Join(before, "")) || !strings.HasSuffix(got.Text, strings.Join(after, "")) {
			t.Errorf("lines outside the match changed: %q", got.Text)
		}
		if got.Differed == "" && !strings.Contains(text+old+with, "\r") && got.Text != strings.Replace(text, old, with, 1) {
			t.Errorf("an exact edit gave %q", got.Text)
		}
	})
}
