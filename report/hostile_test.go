package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"powermode/internal/session"
)

func TestHostileTextStaysText(t *testing.T) {
	statuses := []session.Status{session.Passed, session.Answered, session.Failed, session.Errored, session.Skipped, session.Cancelled}
	for seed := range uint64(100) {
		r, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
		var log, events bytes.Buffer
		progress, lines := Progress(&log), JSONLines(&events)
		tasks := r.IntN(4)
		for i := range tasks {
			id := fmt.Sprint("task-", i)
			record(t, dir, id, statuses[r.IntN(len(statuses))], hostileText(r), func(event session.Event) { progress(event); lines(event) })
			task, err := LoadTask(filepath.Join(dir, id))
			must(t, err)
			log.WriteString(LogLines("", task.Result()))
			must(t, errors.Join(task.WriteListing(&log), task.WriteTranscript(&log, task.Sessions[0])))
		}
		write(t, dir)
		for name, err := range map[string]error{
			JSONName: checkJSON(content(t, dir, JSONName), tasks), JUnitName: checkJUnit(content(t, dir, JUnitName)),
			SummaryName: checkMarkdown(content(t, dir, SummaryName), tasks), HTMLName: checkPage(content(t, dir, HTMLName), tasks),
			"progress": checkLog(log.String()), "events": checkLog(events.String()),
		} {
			if err != nil {
				t.Fatalf("seed %d: %s: %v", seed, name, err)
			}
		}
	}
}

func checkJSON(data []byte, tasks int) error {
	var report Report
	if err := json.Unmarshal(data, &report); err != nil {
		return err
	}
	if !utf8.Valid(data) || bytes.Contains(data, []byte(`\ud800`)) || report.SchemaVersion != SchemaVersion || len(report.Tasks) != tasks {
		return fmt.Errorf("not Unicode, or not %d tasks:\n%s", tasks, data)
	}
	return nil
}

// junitRules is the part of Jenkins's junit-10.xsd that junit.xml uses. An attribute with a ! is required.
var junitRules = map[string]struct{ parent, attributes string }{
	"testsuites": {"", "name tests failures errors time"},
	"testsuite":  {"testsuites", "name! tests! failures! errors! skipped time"},
	"testcase":   {"testsuite", "name! classname time"},
	"failure":    {"testcase", "type message"},
	"error":      {"testcase", "type message"},
	"skipped":    {"testcase", "type message"},
	"system-out": {"testcase", ""},
}

var junitTime = regexp.MustCompile(`^[0-9]+\.[0-9]{3}$`)

func checkJUnit(data []byte) error {
	open, counts, totals := []string{""}, map[string]int{}, ""
	for decoder := xml.NewDecoder(bytes.NewReader(data)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.StartElement:
			values, err := checkElement(token, open[len(open)-1])
			if err != nil {
				return err
			}
			if len(open) == 1 {
				totals = values["tests"] + " " + values["failures"] + " " + values["errors"]
			}
			open = append(open, token.Name.Local)
			counts[token.Name.Local]++
		}
	}
	if found := fmt.Sprint(counts["testcase"], counts["failure"], counts["error"]); found != totals {
		return fmt.Errorf("the totals are %s, and the cases %s", totals, found)
	}
	return nil
}

func checkElement(element xml.StartElement, parent string) (map[string]string, error) {
	rule, known := junitRules[element.Name.Local]
	if !known || rule.parent != parent {
		return nil, fmt.Errorf("<%s> in <%s>", element.Name.Local, parent)
	}
	allowed, values := strings.Fields(rule.attributes), map[string]string{}
	for _, attr := range element.Attr {
		name := attr.Name.Local
		at := slices.IndexFunc(allowed, func(a string) bool { return strings.TrimSuffix(a, "!") == name })
		if at < 0 || name == "time" && !junitTime.MatchString(attr.Value) {
			return nil, fmt.Errorf("<%s %s=%q>", element.Name.Local, name, attr.Value)
		}
		allowed, values[name] = slices.Delete(allowed, at, at+1), attr.Value
	}
	if strings.Contains(fmt.Sprint(allowed), "!") {
		return nil, fmt.Errorf("<%s> lacks one of %s", element.Name.Local, allowed)
	}
	return values, nil
}

// checkMarkdown parses a summary as GitHub does. It wants no link or HTML, and hostile text only in code.
func checkMarkdown(data []byte, tasks int) error {
	sections := 0
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(data))
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Heading:
			if entering && node.Level == 2 {
				sections++
			}
		case *ast.RawHTML, *ast.HTMLBlock, *ast.Link, *ast.AutoLink, *ast.Image:
			return ast.WalkStop, fmt.Errorf("%s in\n%s", node.Kind(), data)
		case *ast.Text:
			if words := node.Value(data); bytes.Contains(words, []byte("evil")) || bytes.Contains(words, []byte("`")) {
				return ast.WalkStop, fmt.Errorf("%q is outside code in\n%s", words, data)
			}
		}
		return ast.WalkContinue, nil
	})
	if err == nil && sections != tasks {
		err = fmt.Errorf("%d sections, want %d", sections, tasks)
	}
	return err
}

func checkPage(data []byte, tasks int) error {
	root, err := html.Parse(bytes.NewReader(data))
	if err != nil || !utf8.Valid(data) {
		return errors.Join(err, errors.New("not HTML in UTF-8"))
	}
	for node := range root.Descendants() {
		if node.Type == html.CommentNode || node.Type == html.ElementNode && slices.Contains([]string{"script", "img", "evil", "a"}, node.Data) {
			return fmt.Errorf("text became <%s>", node.Data)
		}
		for _, attr := range node.Attr {
			if strings.HasPrefix(attr.Key, "on") || attr.Key != "title" && strings.Contains(attr.Val, "evil") {
				return fmt.Errorf("text became %s=%q", attr.Key, attr.Val)
			}
			if attr.Val == "task" && node.Parent.Data == "main" {
				tasks--
			}
		}
	}
	if tasks != 0 {
		return fmt.Errorf("%d tasks are out of place", tasks)
	}
	return nil
}

// acting matches what a terminal or GitHub Actions would obey.
var acting = regexp.MustCompile(`(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f]`)

func checkLog(log string) error {
	if found := acting.FindString(log); found != "" {
		return fmt.Errorf("%q in\n%s", found, log)
	}
	return nil
}
