package parse

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

var formats = map[string]func([]byte, any) error{"json": JSON, "toml": TOML, "yaml": YAML}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestOrdinaryFilesAreRead(t *testing.T) {
	brackets := strings.Repeat("[", 1000)
	want := map[string]any{"a": map[string]any{"b": []any{`"` + brackets}}}
	for format, text := range map[string]string{
		"json": `/* ` + brackets + ` */ {"a": {"b": ["\"` + brackets + `",]}} // ` + brackets,
		"toml": `a.b = ['"` + brackets + `']`,
		"yaml": `a: {<<: &b {b: ['"` + brackets + `']}}`,
	} {
		var got map[string]any
		if err := formats[format]([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %.50v, %v", format, got, err)
		}
	}
}

func TestALongLockfileIsRead(t *testing.T) {
	text := numbered("[[package]]\nname = 'p%d'\nfiles = [{a = 1}, {a = 2}]\n[package.needs]\np%d = 1\n", 6000)
	if err := TOML([]byte(text), new(any)); err != nil {
		t.Error(err)
	}
}

func TestHostileFilesAreRefused(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for name, text := range map[string]string{
		"json that is large":             strings.Repeat(" ", MaxSize) + "{}",
		"json that is deep":              strings.Repeat("[", 1e6),
		"json that hides its depth":      strings.Repeat(`["]", /* ] */`, 1000),
		"json with a long key over many": `{"` + long + `": {` + numbered(`"%d": %d,`, 1000) + "}}",
		"toml that is deep":              "a = " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000),
		"toml with a deep key":           strings.Repeat("a.", 1e5) + "a = 1",
		"toml with a deep heading":       "[" + strings.Repeat("a.", 1e5) + "a]",
		"toml with a long key over many": "[" + long + "]\n" + numbered("k%d = %d\n", 1000),
		"toml with many keys":            numbered("k%d = %d\n", 100_000),
		"toml with many tables":          numbered("[[a]]\n[t%d]\nk = %d\n", 100_000),
		"toml with many keys in a list":  "a = [{" + numbered("k%d = %d,", 100_000) + "z = 1}]",
		"yaml that is deep":              strings.Repeat("- ", 1000),
		"yaml that holds itself":         "&a [*a]",
		"yaml with a long alias":         "a: &a " + long + "\nb: [" + strings.Repeat("*a,", 4000) + "]",
		"yaml with aliases of aliases":   "a0: &a0 x\n" + numbered("a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n", 60),
		"yaml with many keys":            numbered("k%d: %d\n", 10_000),
	} {
		if err := formats[name[:4]]([]byte(text), new(any)); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %.100v", name, err)
		}
	}
	for format, unmarshal := range formats {
		if err := unmarshal([]byte("a = "+strings.Repeat("[", 1e6)), new(map[string]any)); err == nil {
			t.Errorf("%s: a million brackets were read", format)
		}
	}
}

func TestADenseFileIsRefusedBeforeItsTreeIsBuilt(t *testing.T) {
	list := "[" + strings.Repeat("1,", 2e6) + "1]"
	for format, text := range map[string]string{"json": list, "toml": "a = " + list, "yaml": "a: " + list} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := formats[format]([]byte(text), new(any))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrLimit) || used > MaxSize {
			t.Errorf("%s: got %v after %d bytes", format, err, used)
		}
	}
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	if _, err := File(os.DirFS("/dev"), "zero"); err == nil {
		t.Error("it was read")
	}
}

func FuzzFormats(f *testing.F) {
	for _, seed := range []string{`{"a": [1, "\""], /* b */}`, "[a.b]\nc = [{d.e = 1}]\n[[f]]", "a: &a [1]\nb: {<<: {c: *a}}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := string(data)
		for format, unmarshal := range formats {
			if _ = unmarshal(data, new(map[string]any)); string(data) != before {
				t.Errorf("%s changed its input", format)
			}
		}
	})
}
