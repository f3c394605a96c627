package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// The names of the files in a run's output folder.
const (
	JSONName    = "report.json"
	JUnitName   = "junit.xml"
	SummaryName = "summary.md"
	PatchName   = "changes.patch"
)

// Write puts the report's files in a run's output folder.
func (r *Report) Write(dir string) error {
	errs := []error{
		replace(filepath.Join(dir, JSONName), r.JSON),
		replace(filepath.Join(dir, JUnitName), r.JUnit),
		replace(filepath.Join(dir, SummaryName), r.Markdown),
	}
	for _, task := range r.Tasks {
		errs = append(errs, replace(filepath.Join(dir, task.ID, PatchName), func(w io.Writer) error {
			_, err := w.Write(task.Patch)
			return err
		}))
	}
	return errors.Join(errs...)
}

// replace makes a file appear whole or not at all. It does not sync, since the journal can give it again.
func replace(path string, render func(io.Writer) error) error {
	draft := path + ".part"
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err := errors.Join(render(buffered), buffered.Flush(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}

// JSON writes report.json.
func (r *Report) JSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
