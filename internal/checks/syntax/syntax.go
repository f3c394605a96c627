// Package syntax finds a file's first syntax error, for the languages that have a fast checker.
package syntax

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"
	shell "mvdan.cc/sh/v3/syntax"

	"powermode/internal/plain"
)

const largest = 1 << 20

// Program runs a checker on its input, and returns what it printed as errors if it failed.
type Program func(args []string, input []byte) string

// Introduced describes a syntax error in a file's new content, unless the old content had one too. That
// also keeps it quiet about dialects that a checker does not know. Before is nil for a new file.
func Introduced(name string, before, after []byte, run Program) string {
	if len(after) > largest {
		return ""
	}
	problem := check(name, after, run)
	if problem == "" || len(before) > 0 && check(name, before, run) != "" {
		return ""
	}
	return plain.Line(problem, 300)
}

func check(name string, text []byte, run Program) string {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var err error
	switch path.Ext(name) {
	case ".go":
		_, err = parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			return fmt.Sprintf("line %d: %s", list[0].Pos.Line, list[0].Msg)
		}
	case ".json":
		return checkJSON(name, text)
	case ".yaml", ".yml":
		err = checkYAML(text)
	case ".toml":
		err = toml.Unmarshal(text, new(map[string]any))
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return fmt.Sprintf("line %d: %v", line, err)
		}
	case ".sh", ".bash":
		_, err = shell.NewParser().Parse(bytes.NewReader(text), "")
		if at, ok := errors.AsType[shell.ParseError](err); ok {
			return fmt.Sprintf("line %d: %s", at.Pos.Line(), at.Text)
		}
		return "" // another shell's dialect
	case ".py":
		return checkPython(text, run)
	case ".js", ".mjs", ".cjs":
		return checkJavaScript(name, text, run)
	case ".rs":
		return checkRust(text, run)
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// checkJSON allows comments and trailing commas, as many tools do, except where npm reads the file.
func checkJSON(name string, text []byte) string {
	value, err := hujson.Parse(text)
	switch {
	case err != nil:
		return strings.TrimPrefix(err.Error(), "hujson: ")
	case path.Base(name) == "package.json" && !value.IsStandard():
		return "package.json can have no comment or trailing comma"
	}
	return ""
}

func checkYAML(text []byte) error {
	if bytes.Contains(bytes.ReplaceAll(text, []byte("${{"), nil), []byte("{{")) {
		return nil // a template
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func checkPython(text []byte, run Program) string {
	const script = `import sys
try: compile(sys.stdin.buffer.read(), "<file>", "exec")
except SyntaxError as e: sys.exit("syntax: line %s: %s" % (e.lineno, e.msg))`
	_, problem, _ := strings.Cut(run([]string{"python3", "-ISW", "ignore", "-c", script}, text), "syntax: ")
	return problem
}

func checkJavaScript(name string, text []byte, run Program) string {
	kind := "commonjs"
	if path.Ext(name) == ".mjs" || path.Ext(name) == ".js" && slices.ContainsFunc(strings.Split(string(text), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "export ")
	}) {
		kind = "module"
	}
	output := run([]string{"node", "--input-type=" + kind, "--check"}, text)
	_, problem, found := strings.Cut(output, "\nSyntaxError: ")
	if problem = firstLine(problem); !found || problem == "Unexpected token '<'" { // JSX
		return ""
	}
	_, line, _ := strings.Cut(output, "[stdin]:")
	return fmt.Sprintf("line %s: %s", firstLine(line), problem)
}

func checkRust(text []byte, run Program) string {
	heading, place, found := strings.Cut(run([]string{"rustfmt", "--edition=2021", "--color=never"}, text), "--> <stdin>:")
	if !found {
		return ""
	}
	line, _, _ := strings.Cut(place, ":")
	return fmt.Sprintf("line %s: %s", line, strings.TrimPrefix(firstLine(heading), "error: "))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
