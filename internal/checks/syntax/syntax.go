// Package syntax finds a file's first syntax error, for the languages that have a fast checker.
package syntax

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"powermode/internal/config"
	"powermode/internal/parse"
	"powermode/internal/plain"
	"powermode/internal/toolchain"
)

// largest bounds a file of code or XML. Package parse has the limits for other data.
const largest = 1 << 20

// Introduced describes a syntax error in a file's new content, unless the old content had one too. That
// also keeps it quiet about dialects that a checker does not know. Before is nil for a new file.
func Introduced(name string, before, after []byte, run toolchain.Program) string {
	// Many readers of JSON take comments, but a file that had none may have a reader that does not.
	strict := json.Valid(withoutMark(before)) && path.Ext(name) == ".json"
	problem := check(name, after, strict, run)
	if problem == "" || len(before) > 0 && check(name, before, strict, run) != "" {
		return ""
	}
	return plain.Line(problem, 300)
}

func withoutMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

func check(name string, text []byte, strictJSON bool, run toolchain.Program) string {
	text = withoutMark(text)
	own := toolchain.Known().Syntax
	for _, key := range []string{path.Base(name), path.Ext(name)} {
		if own[key] != nil && len(text) <= largest {
			return own[key](name, text, run)
		}
	}
	var err error
	switch extension := path.Ext(name); {
	case slices.Contains([]string{".json", ".jsonc", ".ipynb", config.FileName}, extension):
		err = checkJSON(text, strictJSON || extension == ".ipynb" || toolchain.Known().Commands.StrictJSON.Match(name))
	case extension == ".yaml", extension == ".yml":
		err = checkYAML(text)
	case extension == ".toml":
		err = checkTOML(text)
	case extension == ".xml", extension == ".svg", strings.HasSuffix(extension, "proj"), bytes.HasPrefix(text, []byte("<?xml")):
		err = checkXML(text)
	}
	if err == nil || errors.Is(err, parse.ErrLimit) {
		return ""
	}
	return strings.TrimPrefix(err.Error(), "hujson: ")
}

func checkJSON(text []byte, strict bool) error {
	root, err := parse.JSONValue(text)
	if err != nil {
		return err
	}
	lineAt := func(offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if strict && !root.IsStandard() {
		at, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(any))) // it is not standard
		return fmt.Errorf("line %d: plain JSON can have no comment or trailing comma", lineAt(int(at.Offset)))
	}
	for value := range root.All() {
		object, _ := value.Value.(*hujson.Object)
		if object == nil {
			continue
		}
		seen := map[string]bool{}
		for _, member := range object.Members {
			key := member.Name.Value.(hujson.Literal).String()
			if seen[key] && key != "//" { // by convention, a comment
				return fmt.Errorf("line %d: the key %q is repeated", lineAt(member.Name.StartOffset), key)
			}
			seen[key] = true
		}
	}
	return nil
}

func checkYAML(text []byte) error {
	if bytes.Contains(bytes.ReplaceAll(text, []byte("${{"), nil), []byte("{{")) {
		return nil // a template
	}
	documents, err := parse.YAMLDocuments(text)
	for _, document := range documents {
		err = cmp.Or(err, parse.RepeatedKey(document))
	}
	return err
}

func checkTOML(text []byte) error {
	err := parse.TOML(text, new(map[string]any))
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

func checkXML(text []byte) error {
	if len(text) > largest || bytes.Contains(text, []byte("<!ENTITY")) || !utf8.Valid(text) {
		return nil // more than this parser can judge
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		if _, err := decoder.Token(); err != nil {
			if at, ok := errors.AsType[*xml.SyntaxError](err); ok {
				return fmt.Errorf("line %d: %s", at.Line, at.Msg)
			}
			return nil
		}
	}
}
