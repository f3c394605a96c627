package toolchain

import (
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strings"
)

func init() {
	const unreachable = `Could not transfer (artifact|metadata)`
	Register(Toolchain{
		Name: "maven", Order: 50,
		Detect: func(dir Folder) string { return dir.If("pom.xml", cmp.Or(dir.If("mvnw", "./mvnw"), "mvn")+" -B test") },
		Packages: Packages{
			Manifests: Globs{"pom.xml"}, Install: installMaven, Update: updateMaven,
			Symptoms: Patterns{unreachable, `in offline mode|No plugin found for prefix`}, Unreachable: Patterns{unreachable},
			Uncached: Patterns{unreachable},
		},
		Results: Results{
			Reader:  func(found Found, _ Tree, _ string) Reader { return surefire{found} },
			Runners: map[string]Runner{"maven": {Reports: []string{"surefire-reports", "failsafe-reports"}}},
		},
		Output: Output{
			Frames:      Patterns{`^[ \t]*at org\.apache\.maven.*\n?`},
			Diagnostics: Patterns{`^\[(?:ERROR|WARNING|WARN)\] ` + FileName + `:\[?(\d+)(?:[,:](\d+))?\]?:? (.+)`},
			Compilers: []Compiler{{
				Failed: ": Compilation failure",
				Starts: func(line string) bool {
					return strings.HasPrefix(line, "[ERROR] ") && strings.Contains(line, ".java:[")
				},
				// Maven lists each error twice, the second time with a mark on every line.
				Continues: func(line string) (string, bool) {
					line = strings.TrimPrefix(line, "[ERROR] ")
					return line, strings.HasPrefix(line, " ")
				},
			}},
			Programs: []string{"mvn"},
		},
		Tests: Tests{Dependencies: Globs{"pom.xml"}},
		Commands: Commands{
			Testers: Invocations{"mvn", "mvnw"}, Launchers: []string{"mvnw"}, Variables: []string{"MAVEN_"},
			FilterFlags: Patterns{`^-Dtest=`}, StopsEarly: mavenStopsEarly,
			Tools: []Tool{
				{Commands: jvmTools, Tested: jvmTests, Files: ".mvn/{maven.config,jvm.config,extensions.xml}", Keys: "surefire"},
			},
			Readers: map[string]func(string) Settings{"pom.xml": readPOM},
		},
		Sandbox: Sandbox{
			Secrets:    []string{".m2/settings*.xml?*", ".m2/*.bak"},
			Registries: []string{".m2/settings.xml", ".m2/settings?*.xml"},
			Downloads:  map[string][]string{".m2/wrapper": {"mvnw"}},
		},
	})
}

// surefire notices the plugin, which writes no report when it runs no test.
type surefire struct{ found Found }

func (s surefire) Finish() {}

func (s surefire) Line(line []byte) []byte {
	if line[0] == '[' && containsAny(string(line), "--- maven-surefire-plugin:", "--- surefire:") {
		s.found.Saw("maven")
	}
	return line
}

func mavenStopsEarly(command []string, base Tree, dir string) (where, remedy string) {
	isModule := func(name string) bool {
		return strings.HasSuffix(strings.TrimPrefix(name, path.Clean(dir)+"/"), "/pom.xml") && path.Dir(name) != dir
	}
	if !strings.HasPrefix(command[0], "mvn") || slices.Contains(command, "test") && !slices.ContainsFunc(base.Files, isModule) {
		return "", ""
	}
	return "where a test fails", "add -Dmaven.test.failure.ignore"
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

var testProperties = Patterns{
	`^(skip(Tests|ITs)|test|testFailureIgnore|groups|excludedGroups|argLine)$`,
	`^maven\.test\.|^(surefire|failsafe|jacoco)\.(skip|excl|incl|rerun)`,
}

// readPOM gives, under surefire, the configuration of Maven's test plugins and the properties that they read.
func readPOM(text string) Settings {
	var root element
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // the settings are ASCII
	decoder.Strict = false
	_ = decoder.Decode(&root)
	all := Settings{}
	var visit func(e element, parent string, inPlugin, setting bool)
	visit = func(e element, parent string, inPlugin, setting bool) {
		name := e.XMLName.Local
		inPlugin = inPlugin || name == "plugin" && slices.ContainsFunc(e.Children, func(child element) bool {
			return in(strings.TrimSpace(child.Text), "maven-surefire-plugin maven-failsafe-plugin jacoco-maven-plugin")
		})
		setting = setting || inPlugin && in(name, "configuration executions") || name == "testSourceDirectory" ||
			parent == "properties" && testProperties.Match(name)
		if setting && len(e.Children) == 0 {
			all["surefire/"+name] += strings.TrimSpace(e.Text) + " "
		}
		for _, child := range e.Children {
			visit(child, name, inPlugin, setting)
		}
	}
	visit(root, "", false, false)
	return all
}
