package toolchain

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/toolchain/outline"
)

// Java is apart from its build tools, which share it.
func init() {
	Register(Toolchain{
		Name: "java", Extensions: []string{".java"},
		Output: Output{
			Frames: Patterns{`^[ \t]*at (org\.junit|java\.base/|junit\.).*\n?`}, Locate: locateJVMFrames,
			Headings: Patterns{`^(public|protected|private|static|void) [^=;]*\(`}, Programs: []string{"java", "javac"},
		},
		Tests: Tests{Defined: true, Language: &outline.Language{Comment: "//", Define: defineJava}, Prefix: javaPrefix},
		Commands: Commands{
			OneDash: []string{"java"},
			Tools:   []Tool{{Commands: jvmTools, Tested: jvmTests, Files: "junit-platform.properties testng.xml"}},
		},
		Sandbox: Sandbox{
			Home:         strings.Fields(".m2 .sdkman .jenv .jabba .jdks .ivy2/cache .ivy2/local .sbt/boot .cache/coursier"),
			BuiltFolders: Marks{{Name: "repository", Holds: "../../.m2"}},
			BuiltFiles:   strings.Fields("*.class *.jar *.war"),

			ReadVariables: strings.Fields("JAVA_HOME CLASSPATH MAVEN_HOME M2_HOME SDKMAN_DIR ANDROID_HOME ANDROID_SDK_ROOT"),
			AccountHome:   jvmBuilds, Adapt: adaptJVM,
			Own: []string{".m2"}, Downloads: map[string][]string{".m2/repository": jvmBuilds}, Archives: Globs{"*.jar"},
		},
	})
}

const jvmTools, jvmTests = "mvn mvnw gradle gradlew", ".java .kt"

var (
	jvmBuilds = []string{"pom.xml", "build.gradle", "build.gradle.kts"}
	jvmFrame  = lazy.Regexp(`\bat (?:\S*/)?([\w.]+)\S*\.[^.(\n]+\((\w+\.\w+):\d+\)`)
)

// locateJVMFrames is for a stack trace that has only the names of files.
func locateJVMFrames(trace, class string, find func(string) string) (_, classFile string) {
	const mostFrames = 40
	class, _, _ = strings.Cut(class, "$")
	frames := 0
	trace = jvmFrame().ReplaceAllStringFunc(trace, func(frame string) string {
		frames++
		if frames > mostFrames {
			return frame
		}
		match := jvmFrame().FindStringSubmatch(frame)
		file := find(path.Join(path.Dir(strings.ReplaceAll(match[1], ".", "/")), match[2]))
		if match[1] == class {
			classFile = file
		}
		return strings.Replace(frame, "("+match[2], "("+cmp.Or(file, match[2]), 1)
	})
	return trace, classFile
}

func javaPrefix(_ Tree, file string) string {
	_, folders, _ := strings.Cut(path.Dir(file), "/java/")
	return strings.ReplaceAll(folders, "/", ".") + "."
}

// adaptJVM tells it of the private folders, since it heeds neither HOME nor TMPDIR.
func adaptJVM(c Copy) ([]string, map[string]string) {
	if c.Home == "" || !c.Tracks(jvmBuilds...) {
		return nil, nil
	}
	options := fmt.Sprintf("%s -Duser.home=%q -Djava.io.tmpdir=%q", c.Getenv("JAVA_TOOL_OPTIONS"), c.Home, c.Temp)
	return []string{"JAVA_TOOL_OPTIONS=" + strings.TrimSpace(options)}, nil
}
