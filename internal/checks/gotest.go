package checks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"powermode/internal/session"
)

// goMark starts each line that the testing package writes under -v=test2json. A test that merely prints
// "--- PASS" therefore passes nothing.
const goMark = 0x16

var goOutcomes = map[string]session.TestOutcome{"pass": session.TestPassed, "fail": session.TestFailed, "skip": session.TestSkipped}

// goTest reads the output of go test, marked or as JSON, and writes it on as plain text.
type goTest struct {
	found *results
	log   io.Writer
	// packages holds those that have not ended. Marked text names its package last, and is kept under "".
	packages map[string]*goPackage
	// built is the compiler's output for each package.
	built    map[string]*ends
	building *ends
}

type goPackage struct {
	cases   []*goCase
	latest  map[string]*goCase
	current *goCase
	output  ends
	// ended means that the test binary gave its verdict.
	ended bool
}

type goCase struct {
	session.Test
	output ends
}

func newGoTest(found *results, log io.Writer) *goTest {
	return &goTest{found: found, log: log, packages: map[string]*goPackage{}, built: map[string]*ends{}}
}

func (g *goTest) pkg(name string) *goPackage {
	if g.packages[name] == nil {
		g.packages[name] = &goPackage{latest: map[string]*goCase{}}
	}
	return g.packages[name]
}

// line reports no error of the log's, which keeps its first for Close.
func (g *goTest) line(line []byte) {
	isJSON := bytes.HasPrefix(line, []byte(`{"Time":"`)) || bytes.HasPrefix(line, []byte(`{"ImportPath":"`))
	if isJSON && g.pkg("").current == nil && g.event(line) {
		return
	}
	text, frame, marked := bytes.Cut(line, []byte{goMark})
	if len(text) > 0 {
		_, _ = g.log.Write(text)
		if !g.verdict(text) {
			g.text(text)
		}
	}
	if marked && (g.verdict(frame) || g.frame(strings.TrimSpace(string(frame)))) {
		_, _ = g.log.Write(frame)
	}
}

func (g *goTest) text(line []byte) {
	p := g.pkg("")
	if name, ok := bytes.CutPrefix(line, []byte("# ")); ok && p.current == nil {
		name, _, _ = bytes.Cut(bytes.TrimSpace(name), []byte(" "))
		g.building = g.compiled(string(name))
	} else if g.building != nil {
		g.building.add(line)
	} else {
		p.print(p.current, line)
	}
}

func (g *goTest) compiled(pkg string) *ends {
	const mostPackages = 1000
	pkg = strings.TrimSuffix(strings.Trim(pkg, "[]"), "_test")
	if g.built[pkg] == nil && len(g.built) < mostPackages {
		g.built[pkg] = &ends{}
	}
	return cmp.Or(g.built[pkg], &ends{})
}

// frame follows a marked line, and reports whether a reader of the log needs it.
func (g *goTest) frame(line string) bool {
	p := g.pkg("")
	g.building = nil
	words := append(strings.Fields(line), "", "", "", "")
	switch words[0] {
	case "PASS", "FAIL":
		p.ended, p.current = true, nil
	case "===":
		if words[1] == "RUN" {
			p.start(words[2])
		}
		p.current = p.latest[words[2]]
		return words[1] == "RUN" || words[1] != "PAUSE" && words[2] != ""
	case "---":
		seconds, _ := strconv.ParseFloat(strings.Trim(words[3], "(s)"), 64)
		p.end(words[2], strings.ToLower(strings.TrimSuffix(words[1], ":")), seconds)
	}
	return true
}

// verdict follows the line with which the go command ends a package, and reports whether this is one.
func (g *goTest) verdict(line []byte) bool {
	rest, passed := bytes.CutPrefix(line, []byte("ok  \t"))
	rest, failed := bytes.CutPrefix(rest, []byte("FAIL\t"))
	if !passed && !failed {
		return false
	}
	name := append(strings.Fields(string(rest)), "")[0]
	p := g.pkg("")
	if _, ours := g.found.files.goDir(name); !ours && !p.ended {
		return false // a test printed it
	}
	delete(g.packages, "")
	g.building = nil
	g.close(name, p, failed)
	return true
}

func (g *goTest) event(line []byte) bool {
	var event struct {
		Action, Package, ImportPath, Test, Output string
		Elapsed                                   float64
	}
	if json.Unmarshal(line, &event) != nil || event.Action == "" {
		return false
	}
	_, _ = io.WriteString(g.log, event.Output)
	if event.Package == "" {
		name, _, _ := strings.Cut(event.ImportPath, " ")
		g.compiled(name).add([]byte(event.Output))
		return true
	}
	p := g.pkg(event.Package)
	switch output := strings.TrimSpace(event.Output); {
	case event.Action == "run":
		p.start(event.Test)
	case strings.HasPrefix(output, "=== ") || strings.HasPrefix(output, "--- "):
	case event.Action == "output":
		p.ended = p.ended || event.Test == "" && (output == "PASS" || output == "FAIL")
		p.print(p.latest[event.Test], []byte(event.Output))
	case event.Test != "":
		p.end(event.Test, event.Action, event.Elapsed)
	case goOutcomes[event.Action] != "":
		delete(g.packages, event.Package)
		g.close(event.Package, p, event.Action == "fail")
	}
	return true
}

func (p *goPackage) start(name string) {
	if len(p.cases) < mostTests {
		p.latest[name] = &goCase{Test: session.Test{Name: name}}
		p.cases = append(p.cases, p.latest[name])
	}
}

func (p *goPackage) print(test *goCase, text []byte) {
	if test == nil || test.Outcome == session.TestPassed || test.Outcome == session.TestSkipped {
		p.output.add(text)
	} else {
		test.output.add(text)
	}
}

func (p *goPackage) end(name, action string, seconds float64) {
	test := p.latest[name]
	if test == nil || test.Outcome == session.TestFailed || goOutcomes[action] == "" {
		return
	}
	// A panic is printed after the failure, so the test stays current.
	test.Outcome, test.Seconds, p.current = goOutcomes[action], seconds, test
	if test.Outcome != session.TestFailed {
		test.output = ends{}
	}
}

func (g *goTest) close(name string, p *goPackage, failed bool) {
	dir, _ := g.found.files.goDir(name)
	explained := false
	for _, test := range p.cases {
		// Benchmarks give no verdict unless they fail.
		if test.Outcome == "" && strings.HasPrefix(test.Name, "Benchmark") {
			continue
		}
		g.found.saw("go")
		test.Suite, test.Message = name, test.output.String()
		if test.Outcome == "" {
			test.Outcome, test.Message = session.TestFailed, neverFinished+"\n"+test.Message
		}
		if test.Outcome == session.TestFailed {
			explained, test.Message = true, inDir(dir, test.Message)
		}
		g.found.merge(test.Test)
	}
	suite := session.Test{Suite: name, Name: WholeSuite, Outcome: session.TestFailed}
	switch {
	case len(p.cases) > 0 && !p.ended:
		suite.Message = cutShort + "\n" + p.output.String()
		g.found.merge(suite)
	case failed && !explained:
		suite.Message = cmp.Or(g.compiled(name).String(), p.output.String(), "the package does not build")
		g.found.merge(suite)
	}
}

// inDir gives the bare file names that start a test's log lines their folder.
func inDir(dir, output string) string {
	var text strings.Builder
	for line := range strings.Lines(output) {
		line = strings.TrimPrefix(line, "    ")
		if file, _, ok := strings.Cut(line, ".go:"); ok && !strings.ContainsAny(file, " \t/") {
			line = path.Join(dir, file) + line[len(file):]
		}
		text.WriteString(line)
	}
	return text.String()
}

// finish ends the packages whose run was cut short.
func (g *goTest) finish() {
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		g.close(name, g.packages[name], false)
	}
}
