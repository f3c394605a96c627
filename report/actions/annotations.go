package actions

import (
	"fmt"
	"path"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/report"
)

// mostAnnotations is as many of a severity as a step shows.
const mostAnnotations = 10

type annotation struct {
	title, text, file string
	line              int
}

// explain logs what a task changed and, if it did not succeed, why and at which lines.
func (s Step) explain(dir string) error {
	task, err := report.LoadTask(dir)
	if err != nil {
		return err
	}
	if len(task.Patch) > 0 {
		s.quote(task.ID+": the change", string(task.Patch))
	}
	for _, finding := range task.Findings[:min(len(task.Findings), mostAnnotations)] {
		s.annotate("warning", annotation{string(finding.Severity), finding.Message, finding.File, finding.Line})
	}
	for _, caveat := range task.Caveats {
		s.annotate("warning", annotation{title: task.ID + ": " + task.Headline(), text: caveat})
	}
	if task.Status.OK() || task.Status == session.Skipped {
		return nil
	}
	for _, check := range task.Checks {
		if !check.Green() {
			s.quote(task.ID+": "+check.Command, check.Excerpt)
		}
	}
	lines := failingLines(task.Baseline, task.Prefix) // whose numbers are those of the commit that is annotated
	if len(lines) == 0 {
		lines = failingLines(task.Checks, task.Prefix)
	}
	notes := append([]annotation{{title: task.ID + ": " + task.Headline(), text: task.Detail}}, lines...)
	for _, note := range notes[:min(len(notes), mostAnnotations)] {
		s.annotate("error", note)
	}
	return nil
}

// failingLines lists the failing tests of checks or, for a check with none, its diagnostics, whose paths
// start from the folder dir.
func failingLines(results []session.Check, dir string) (notes []annotation) {
	for _, check := range results {
		before := len(notes)
		for _, test := range check.Tests {
			if test.Outcome == session.TestFailed && test.File != "" {
				notes = append(notes, annotation{test.Name, test.Message, test.File, test.Line})
			}
		}
		if len(notes) > before {
			continue
		}
		for _, d := range checks.Diagnostics(strings.NewReader(check.Excerpt)) {
			if !path.IsAbs(d.File) {
				d.File = path.Join(dir, d.File)
			}
			notes = append(notes, annotation{check.Command, d.Message, path.Clean(d.File), d.Line})
		}
	}
	return notes
}

func (s Step) quote(title, text string) {
	defer s.Group(title)()
	fmt.Fprint(s.Log, report.LogLines("| ", plain.Clip(text, 20_000)))
}

func (s Step) annotate(severity string, a annotation) {
	properties := "title=" + escapeProperty(plain.Line(a.title, 200))
	if a.file != "" {
		properties += fmt.Sprintf(",file=%s,line=%d", escapeProperty(plain.Text(a.file)), max(1, a.line))
	}
	fmt.Fprintf(s.Log, "::%s %s::%s\n", severity, properties, escape(plain.Clip(plain.Text(a.text), 4000)))
}

func escape(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(plain.Inert(text))
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escape(text))
}
