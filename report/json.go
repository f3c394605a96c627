package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// jsonFile writes report.json.
type jsonFile struct {
	w io.Writer
	// separator goes before the next task, and tail after the last.
	separator, tail string
}

func (r *Report) startJSON(w io.Writer) (document, error) {
	empty := *r
	empty.Tasks = []*Task{}
	text, err := indented(empty, "")
	const list = "\n  \"tasks\": ["
	head, tail, _ := strings.Cut(text, list)
	return &jsonFile{w: w, separator: "\n    ", tail: "\n  " + tail + "\n"}, errors.Join(err, put(w, head+list))
}

func (j *jsonFile) add(t *Task) error {
	text, err := indented(t, "    ")
	text, j.separator = j.separator+text, ",\n    "
	return errors.Join(err, put(j.w, text))
}

func (j *jsonFile) end() error { return put(j.w, j.tail) }

func indented(value any, prefix string) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent(prefix, "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
