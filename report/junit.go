package report

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// These elements and attributes are among those that Jenkins's junit-10.xsd allows.
type junitTotals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	XMLName xml.Name `xml:"testsuite"`
	junitTotals
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    seconds       `xml:"time,attr"`
	Skipped *junitProblem `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type seconds float64

// MarshalText keeps to the schema's pattern, which has no sign and no exponent, whatever a test runner claimed.
func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", min(max(s, 0), 1e9)), nil
}

const (
	// junitRoom is shared among the tasks' tests. GitLab refuses a file of 30 MB.
	junitRoom = 20 << 20
	// problemLimit bounds the text of one failure.
	problemLimit = 4000
)

// junitHead is what junit.xml says before the tasks' own tests: totals, and a suite with a case for each task.
type junitHead struct {
	tasks junitSuite
	tests junitTotals
}

func (h *junitHead) add(t *Task, tasks int) {
	h.tasks.add(t.junitCase())
	suite := t.junitTests(tasks)
	h.tests.Tests, h.tests.Failures = h.tests.Tests+suite.Tests, h.tests.Failures+suite.Failures
}

// junit writes junit.xml: the head, then a suite for each task's final tests.
type junit struct {
	*Report
	encoder *xml.Encoder
}

var junitRoot = xml.Name{Local: "testsuites"}

func (r *Report) startJUnit(w io.Writer) (document, error) {
	j, tasks := junit{r, xml.NewEncoder(w)}, junitSuite{junitTotals: junitTotals{Name: "powermode"}}
	if len(r.Missing) > 0 {
		tasks.add(junitCase{Class: "powermode", Name: "(batch)", Error: newProblem("incomplete", strings.Join(r.Missing, "\n"))})
	}
	for _, c := range r.junit.tasks.Cases {
		tasks.add(c)
	}
	j.encoder.Indent("", "  ")
	took, err := tasks.Time.MarshalText()
	root := xml.StartElement{Name: junitRoot}
	for _, attr := range [][2]any{
		{"name", tasks.Name}, {"tests", tasks.Tests + r.junit.tests.Tests}, {"failures", tasks.Failures + r.junit.tests.Failures},
		{"errors", tasks.Errors}, {"time", string(took)},
	} {
		root.Attr = append(root.Attr, xml.Attr{Name: xml.Name{Local: fmt.Sprint(attr[0])}, Value: fmt.Sprint(attr[1])})
	}
	return j, errors.Join(err, put(w, xml.Header), j.encoder.EncodeToken(root), j.encoder.Encode(tasks))
}

func (j junit) add(t *Task) error {
	if suite := t.junitTests(len(j.Tasks)); suite.Tests > 0 {
		return j.encoder.Encode(suite)
	}
	return nil
}

func (j junit) end() error {
	return errors.Join(j.encoder.EncodeToken(xml.EndElement{Name: junitRoot}), j.encoder.Close())
}

func (s *junitSuite) add(c junitCase) {
	s.Cases, s.Tests, s.Time = append(s.Cases, c), s.Tests+1, s.Time+c.Time
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (t *Task) junitCase() junitCase {
	c := junitCase{Class: "powermode", Name: t.ID, Time: seconds(t.Seconds), Output: plain.Text(strings.Join(append([]string{t.Headline()}, t.Caveats...), "\n"))}
	text := []string{t.Detail}
	if t.Answers() {
		text, c.Output = append(text, t.Result()), c.Output+"\n"+plain.Clip(plain.Text(t.Result()), problemLimit)
	}
	for _, check := range t.Checks {
		if !check.Green() {
			text = append(text, "$ "+check.Command+"\n"+check.Excerpt)
		}
	}
	problem := newProblem(cmp.Or(string(t.Reason), string(t.Status)), strings.Join(text, "\n\n"))
	switch t.Status {
	case session.Failed:
		c.Failure = problem
	case session.Errored, session.Cancelled:
		c.Error = problem
	case session.Skipped:
		c.Skipped = problem
	default:
	}
	return c
}

// junitTests lists as many tests as fit the task's share of the room, failures first.
func (t *Task) junitTests(tasks int) junitSuite {
	var failed, others []session.Test
	for _, check := range t.Checks {
		for _, test := range check.Tests {
			if test.Outcome == session.TestFailed {
				failed = append(failed, test)
			} else {
				others = append(others, test)
			}
		}
	}
	suite, room := junitSuite{junitTotals: junitTotals{Name: t.ID}}, junitRoom/tasks
	for _, test := range append(failed, others...) {
		// The task's id keeps cases distinct for GitLab, which drops those of equal name and class.
		c := junitCase{Class: plain.Line(strings.TrimSuffix(t.ID+"."+test.Suite, "."), 1000), Name: plain.Line(test.Name, 1000), Time: seconds(test.Seconds)}
		switch {
		case test.Outcome == session.TestSkipped:
			c.Skipped = newProblem("", test.Message)
		case test.Outcome == session.TestFailed && t.Status.OK():
			c.Skipped = newProblem("", "known failure\n"+test.Message) // so that CI does not fail a run that passed
		case test.Outcome == session.TestFailed:
			c.Failure = newProblem("", test.Message)
		}
		const markup = 100
		if room -= markup + len(c.Class) + len(c.Name) + min(2*len(test.Message), problemLimit); room < 0 {
			break
		}
		suite.add(c)
	}
	return suite
}

func newProblem(kind, text string) *junitProblem {
	text = strings.Clone(plain.Clip(strings.TrimSpace(plain.Text(text)), problemLimit))
	first, _, _ := strings.Cut(text, "\n")
	return &junitProblem{Type: kind, Message: plain.Line(first, 300), Text: text}
}
