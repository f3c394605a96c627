package checks

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/session"
	"powermode/internal/toolchain"
)

const (
	mostXML = 64 << 20
	// xmlStart is as much of a file as it takes to tell a report from other XML.
	xmlStart = 16 << 10
)

// copiedFolders hold XML that a build copies or unpacks, which reports on nothing.
var copiedFolders = []string{"/testdata/", "/fixtures/", "/resources/", "/classes/", "/test-classes/"}

// xmlFiles describes those of the paths that may be reports.
func xmlFiles(root *os.Root, paths []string) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	for _, name := range paths {
		if path.Ext(name) != ".xml" || containsAny("/"+name, copiedFolders...) || toolchain.IsInstalled(name) {
			continue
		}
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
			files[name] = info
		}
	}
	return files
}

// readReports adds the JUnit files that a command wrote. One that was there before, stale or planted, says nothing.
func (r *results) readReports(root *os.Root, before map[string]fs.FileInfo, touched []string) {
	// A runner that was observed directly may write the same tests as XML too.
	observed := len(r.tests) > 0
	after := xmlFiles(root, touched)
	for _, name := range slices.Sorted(slices.Values(touched)) {
		now, was := after[name], before[name]
		if now == nil || was != nil && was.ModTime().Equal(now.ModTime()) && was.Size() == now.Size() {
			continue
		}
		runner := runnerOf(name)
		if runner == "" && observed {
			continue
		}
		if data, err := readReport(root, name); err != nil {
			r.unreadable(name, err)
		} else if data != nil {
			r.readJUnit(runner, name, data)
		}
	}
}

// runnerOf returns the runner in whose folder a report lies, or "".
func runnerOf(report string) string {
	folder := path.Base(path.Dir(report))
	anyBeside := path.Base(path.Dir(path.Dir(report))) + "/*"
	for name, runner := range toolchain.Known().Results.Runners {
		if slices.Contains(runner.Reports, folder) || slices.Contains(runner.Reports, anyBeside) {
			return name
		}
	}
	return ""
}

var reportName = lazy.Regexp(`(?i:[jx]unit|report|result)`, `^TEST-`)

// readReport returns nil for a file that is no report. One that ends before its first element goes by its name.
func readReport(root *os.Root, name string) ([]byte, error) {
	file, err := openRegular(root, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, xmlStart))
	if err != nil {
		return nil, err
	}
	first, err := nextElement(newDecoder(start))
	if cutShort := err != nil && reportName().MatchString(path.Base(name)); !cutShort && !isSuite(first) {
		return nil, nil
	}
	return io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), file), mostXML+1))
}

func newDecoder(data []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(legalXML(data)))
	decoder.Strict = false
	return decoder
}

func nextElement(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.Token()
		if element, ok := token.(xml.StartElement); ok || err != nil {
			return element, err
		}
	}
}

func isSuite(element xml.StartElement) bool {
	return element.Name.Local == "testsuite" || element.Name.Local == "testsuites"
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Class    string         `xml:"classname,attr"`
	Name     string         `xml:"name,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Time     string         `xml:"time,attr"`
	Status   string         `xml:"status,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  *struct{}      `xml:"skipped"`
	Output   string         `xml:"system-out"`
	// These are the runs that failed before the one that passed.
	FlakyFailures []struct{} `xml:"flakyFailure"`
	FlakyErrors   []struct{} `xml:"flakyError"`

	suite string
}

// readJUnit adds the tests of a report, and a failure if it cannot be read to its end. Its runner may be unknown.
func (r *results) readJUnit(runner, name string, report []byte) {
	r.Saw(cmp.Or(runner, "junit"))
	cases, err := junitCases(report)
	var tests []session.Test
	// What follows a failure under the same name is a retry of it.
	failed := map[[4]string]int{}
	for _, c := range cases {
		if runner != "" && c.Class == c.Name { // a runner that has no classes
			c.Class = runner
		}
		test, key := c.result(r.files), [...]string{c.suite, c.File, c.Class, c.Name}
		if at, retried := failed[key]; retried {
			tests[at].Flaky = test.Outcome == session.TestPassed
			continue
		}
		if test.Outcome == session.TestFailed && test.Name != WholeSuite {
			failed[key] = len(tests)
		}
		tests = append(tests, test)
	}
	for _, test := range tests {
		r.Add(test)
	}
	if err != nil {
		r.unreadable(name, err)
	}
}

// junitCases returns those before an error too.
func junitCases(report []byte) (cases []junitCase, err error) {
	if len(report) > mostXML {
		return nil, fmt.Errorf("it is larger than %d MiB", mostXML>>20)
	}
	decoder, suite, begun := newDecoder(report), "", false
	for {
		element, err := nextElement(decoder)
		switch {
		case errors.Is(err, io.EOF) && begun:
			return cases, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it holds no test suite")
		case err != nil:
			return cases, err
		case isSuite(element):
			begun = true
			if at := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == "name" }); at >= 0 {
				suite = element.Attr[at].Value
			}
		case element.Name.Local == "testcase":
			test := junitCase{suite: suite}
			if err := decoder.DecodeElement(&test, &element); err != nil {
				return cases, err
			}
			cases = append(cases, test)
		}
	}
}

func (c junitCase) result(files *locator) session.Test {
	test := session.Test{Suite: cmp.Or(c.Class, c.suite), Name: c.Name, Outcome: session.TestPassed}
	test.Seconds, _ = strconv.ParseFloat(c.Time, 64)
	if c.File != "" {
		test.File = files.find(c.File, "")
		test.Line, _ = strconv.Atoi(c.Line)
	}
	switch problems := slices.Concat(c.Failures, c.Errors); {
	case len(problems) > 0:
		test.Outcome = session.TestFailed
		test.Message = cmp.Or(strings.TrimSpace(problems[0].Text), strings.TrimSpace(c.Output))
		if headline, _, _ := strings.Cut(problems[0].Message, "\n"); !strings.Contains(test.Message, headline) {
			test.Message = problems[0].Message + "\n" + test.Message
		}
		if c.Name == "" || problems[0].Message == "collection failure" {
			test.Suite, test.Name = cmp.Or(c.Class, c.Name, c.suite), WholeSuite
		}
	case c.Skipped != nil || c.Status == "notrun" || c.Status == "disabled":
		test.Outcome = session.TestSkipped
	default:
		test.Flaky = len(c.FlakyFailures)+len(c.FlakyErrors) > 0
	}
	for _, text := range []*string{&test.Suite, &test.Name, &test.Message} {
		*text = files.relativeText(withEscapes(*text))
	}
	return test
}
