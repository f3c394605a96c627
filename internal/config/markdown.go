package config

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"powermode/internal/lazy"
)

var (
	// openingFence may follow comments, such as a licence or a linter's directive.
	openingFence = lazy.Regexp(`\A((?:\s*<!--(?:[^-]|-[^-]|--+[^->])*--+>)*\s*)---[ \t]*\n`)
	closingFence = lazy.Regexp(`(?m)^(---|\.\.\.)[ \t]*$`)
	// keyOrCode matches what may be a key at the start of a line, and the blocks of code in which it is only text.
	keyOrCode = lazy.Regexp("(?ms)^```.*?^```|^~~~.*?^~~~|^(\\w+)(?::(?: |$)| = )")
)

// splitFrontMatter keeps a line for each before the keys, so that their line numbers hold.
func splitFrontMatter(text []byte) (keys []byte, body string, err error) {
	opening := openingFence().FindSubmatch(text)
	if opening == nil {
		return nil, string(bytes.TrimSpace(text)), refuseStrayKeys(text)
	}
	before, rest := bytes.Count(opening[1], []byte("\n")), text[len(opening[0]):]
	end := closingFence().FindIndex(rest)
	if end == nil {
		return nil, "", &lineError{before + 1, "the front matter never ends; close it with a line of ---"}
	}
	return append(bytes.Repeat([]byte("\n"), before+1), rest[:end[0]]...), string(bytes.TrimSpace(rest[end[1]:])), nil
}

// refuseStrayKeys finds a setting in a file with no front matter, where it would only be part of the goal.
func refuseStrayKeys(text []byte) error {
	fields := reflect.VisibleFields(reflect.TypeFor[Task]())
	for _, at := range keyOrCode().FindAllSubmatchIndex(text, -1) {
		if at[2] < 0 {
			continue
		}
		key := string(text[at[2]:at[3]])
		if slices.ContainsFunc(fields, func(field reflect.StructField) bool { return field.Tag.Get("yaml") == key }) {
			return &lineError{1 + bytes.Count(text[:at[2]], []byte("\n")), fmt.Sprintf("`%s` would be read as part of "+
				"the goal; put keys between two lines of --- at the very top, or indent this line if it is prose", key)}
		}
	}
	return nil
}
