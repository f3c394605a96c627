package recipe

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"powermode/internal/lazy"
	"powermode/runner/guard/outline"
)

// values holds a manifest's settings by key. One that cannot be read has none, and its tool will say so.
type values map[string]string

// separator stands between the levels of a key, so that keys can be matched as paths are.
const separator = "/"

func isManifest(name string) bool { return readerOf(name) != nil }

// Unreadable returns the text of a manifest that is too broken to have any settings.
func (t Tree) Unreadable(name string) string {
	unmarshal := map[string]func([]byte, any) error{".json": json.Unmarshal, ".toml": toml.Unmarshal}[path.Ext(name)]
	if unmarshal == nil || strings.HasPrefix(path.Base(name), "tsconfig") || unmarshal([]byte(t.text(name)), new(map[string]any)) == nil {
		return ""
	}
	return t.text(name)
}

// readerOf knows the files that hold a tool's settings among other things.
func readerOf(name string) func(text string) values {
	switch base := path.Base(name); {
	case base == "package.json":
		return structured(unmarshalJSON, "")
	case matchesAny("tsconfig*.json", base):
		return structured(unmarshalJSON, "tsconfig"+separator)
	case in(base, "pyproject.toml Cargo.toml"):
		return structured(toml.Unmarshal, "")
	case matchesAny(".cargo/config{,.toml}", name):
		return structured(toml.Unmarshal, "config"+separator)
	case base == "pnpm-workspace.yaml":
		return structured(yaml.Unmarshal, "")
	case in(base, "setup.cfg tox.ini pytest.ini .pytest.ini mypy.ini .mypy.ini .npmrc"):
		return readINI
	case in(base, "go.mod go.work"):
		return readReplacements
	case base == "pom.xml":
		return readPOM
	case matchesAny("vite.config.* build.gradle*", base):
		return func(text string) values { return values{"test": outline.Blocks(text, "test")} }
	}
	return nil
}

func unmarshalJSON(data []byte, into any) error {
	data, err := hujson.Standardize(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// structured reads a document of tables. The prefix sets apart keys that other files have too.
func structured(unmarshal func([]byte, any) error, prefix string) func(string) values {
	return func(text string) values {
		var document map[string]any
		_ = unmarshal([]byte(text), &document)
		all := values{}
		all.flatten(prefix, document)
		return all
	}
}

func (v values) flatten(prefix string, table map[string]any) {
	for key, value := range table {
		if inner, ok := value.(map[string]any); ok {
			v.flatten(prefix+key+separator, inner)
		} else {
			v[prefix+key] = fmt.Sprint(value)
		}
	}
}

func readINI(text string) values {
	all, section, key := values{}, "", ""
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] != line[0] && key != "":
			all[key] += " " + trimmed
		case trimmed[0] == '[':
			section, key = strings.Trim(trimmed, "[]")+separator, ""
		default:
			end := strings.IndexAny(trimmed+"=", "=:")
			key = section + strings.TrimSpace(trimmed[:end])
			all[key] = strings.TrimLeft(trimmed[end:], "=: ")
		}
	}
	return all
}

func readReplacements(text string) values {
	all := values{}
	for line := range strings.Lines(text) {
		if from, to, ok := strings.Cut(line, "=>"); ok {
			module, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(from), "replace")), " ")
			all["replace"+separator+strings.Trim(module, `"`)] = strings.TrimSpace(to)
		}
	}
	return all
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// readPOM gives, under surefire, the configuration of Maven's test plugins and the properties that they read.
func readPOM(text string) values {
	var root element
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // the settings are ASCII
	decoder.Strict = false
	_ = decoder.Decode(&root)
	all := values{}
	var visit func(e element, parent string, inPlugin, setting bool)
	visit = func(e element, parent string, inPlugin, setting bool) {
		name := e.XMLName.Local
		inPlugin = inPlugin || name == "plugin" && slices.ContainsFunc(e.Children, func(child element) bool {
			return in(strings.TrimSpace(child.Text), "maven-surefire-plugin maven-failsafe-plugin jacoco-maven-plugin")
		})
		setting = setting || inPlugin && in(name, "configuration executions") || name == "testSourceDirectory" || parent == "properties" && testProperty().MatchString(name)
		if setting && len(e.Children) == 0 {
			all["surefire"+separator+name] += strings.TrimSpace(e.Text) + " "
		}
		for _, child := range e.Children {
			visit(child, name, inPlugin, setting)
		}
	}
	visit(root, "", false, false)
	return all
}

var testProperty = lazy.Regexp(`^(skip(Tests|ITs)|maven\.test\..*|(surefire|failsafe|jacoco)\.(skip|excl|incl|rerun).*|test|testFailureIgnore|groups|excludedGroups|argLine)$`)
