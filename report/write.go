package report

import (
	"bufio"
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
	HTMLName    = "report.html"
	PatchName   = "changes.patch"
)

// document is a file that is written a task at a time, so that a batch needs no more memory than its largest task.
type document interface {
	add(*Task) error
	end() error
}

// Write puts the report's files in the folder that it was loaded from. One that fails does not stop the others.
func (r *Report) Write(dir string) error {
	type output struct {
		document
		*draft
	}
	var outputs []output
	for name, start := range map[string]func(io.Writer) (document, error){
		JSONName: r.startJSON, JUnitName: r.startJUnit, SummaryName: r.startMarkdown, HTMLName: r.startPage,
	} {
		file := newDraft(filepath.Join(dir, name))
		doc, err := start(file)
		file.note(err)
		outputs = append(outputs, output{doc, file})
	}
	var errs []error
	for _, outline := range r.Tasks {
		task, err := LoadTask(filepath.Join(dir, outline.ID))
		for _, out := range outputs {
			if err != nil {
				out.note(err)
			} else {
				out.note(out.add(task))
			}
		}
		if err == nil {
			errs = append(errs, WriteFile(filepath.Join(dir, task.ID, PatchName), task.Patch))
		}
	}
	for _, out := range outputs {
		out.note(out.end())
		errs = append(errs, out.commit())
	}
	return errors.Join(errs...)
}

// WriteFile makes a file of an output folder appear whole or not at all.
func WriteFile(path string, data []byte) error {
	file := newDraft(path)
	_, _ = file.Write(data) // commit has the error
	return file.commit()
}

// draft makes a file appear whole or not at all. It does not sync, since the journal can give it again.
type draft struct {
	*bufio.Writer
	path string
	file *os.File
	err  error
}

func newDraft(path string) *draft {
	file, err := os.Create(path + ".part")
	return &draft{Writer: bufio.NewWriter(file), path: path, file: file, err: err} // writes to a nil file fail
}

// note keeps the first error.
func (d *draft) note(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *draft) commit() error {
	if d.file == nil {
		return d.err
	}
	d.note(d.Flush())
	if d.note(d.file.Close()); d.err != nil {
		return errors.Join(d.err, os.Remove(d.file.Name()))
	}
	return os.Rename(d.file.Name(), d.path)
}

func put(w io.Writer, text string) error {
	_, err := io.WriteString(w, text)
	return err
}
