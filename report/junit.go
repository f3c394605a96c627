package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// These elements and attributes are the ones that Jenkins's junit-10.xsd allows.
type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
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

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", s), nil }

// JUnit writes junit.xml: a suite with a case for each task, then a suite for each task's final tests.
func (r *Report) JUnit(w io.Writer) error {
	tasks := junitSuite{junitTotals: junitTotals{Name: "powermode"}}
	var suites []junitSuite
	for _, task := range r.Tasks {
		tasks.add(task.junitCase())
		if suite := task.junitTests(); suite.Tests > 0 {
			suites = append(suites, suite)
		}
	}
	all := junitSuites{junitTotals: junitTotals{Name: "powermode", Time: tasks.Time}, Suites: append([]junitSuite{tasks}, suites...)}
	for _, suite := range all.Suites {
		all.Tests, all.Failures, all.Errors = all.Tests+suite.Tests, all.Failures+suite.Failures, all.Errors+suite.Errors
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(all)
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
	c := junitCase{Class: "powermode", Name: t.ID, Time: seconds(t.Seconds), Output: plain.Text(t.Headline())}
	text := []string{t.Detail}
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

func (t *Task) junitTests() junitSuite {
	suite := junitSuite{junitTotals: junitTotals{Name: t.ID}}
	for _, check := range t.Checks {
		for _, test := range check.Tests {
			// The task's id keeps cases distinct for GitLab, which drops those of equal name and class.
			c := junitCase{Class: plain.Text(strings.TrimSuffix(t.ID+"."+test.Suite, ".")), Name: plain.Text(test.Name), Time: seconds(test.Seconds)}
			switch {
			case test.Outcome == session.TestSkipped:
				c.Skipped = newProblem("", test.Message)
			case test.Outcome == session.TestFailed && t.Status.OK():
				c.Skipped = newProblem("", "known failure\n"+test.Message) // so that CI does not fail a run that passed
			case test.Outcome == session.TestFailed:
				c.Failure = newProblem("", test.Message)
			}
			suite.add(c)
		}
	}
	return suite
}

func newProblem(kind, text string) *junitProblem {
	text = strings.TrimSpace(plain.Text(text))
	first, _, _ := strings.Cut(text, "\n")
	return &junitProblem{Type: kind, Message: plain.Line(first, 300), Text: text}
}
