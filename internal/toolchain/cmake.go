package toolchain

import (
	"strings"

	"powermode/internal/lazy"
)

func init() {
	Register(Toolchain{
		Name: "cmake", Order: 60, Extensions: strings.Fields(".c .cc .cpp .cxx .h .hpp"), Detect: detectCMake,
		Results:  Results{Probes: probes("cmake"), Runners: map[string]Runner{"ctest": {FailureCode: 8}}},
		Output:   Output{Programs: []string{"cmake", "ctest"}, Needed: Globs{"CMakeLists.txt"}},
		Commands: Commands{Testers: Invocations{"ctest"}, StopFlags: Patterns{`^--stop-on-failure$`}},
	})
}

var (
	// ctest finds tests only if the top folder turns them on.
	cmakeTesting = lazy.Regexp(`(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)
	// cmakeTestOption captures the name of the switch for a project's tests, and its default.
	cmakeTestOption = lazy.Regexp(
		`(?im)^\s*option\s*\(\s*(\w*(?:BUILD|ENABLE)_(?:UNIT_?)?TEST(?:S|ING)?)\s+"[^"]*"\s*([^\s)]*)`)
)

func detectCMake(dir Folder) string {
	lists, options := dir.Text("CMakeLists.txt"), ""
	if !cmakeTesting().MatchString(lists) {
		return ""
	}
	for _, option := range cmakeTestOption().FindAllStringSubmatch(lists, -1) {
		if !strings.EqualFold(option[2], "ON") {
			options += " -D" + option[1] + "=ON"
		}
	}
	// Outside the repository, where an old build cannot be taken up, and a new one cannot join the change.
	return `out=$(mktemp -d) && cmake -B "$out"` + options + ` && cmake --build "$out" -j 4 && ` +
		`ctest --test-dir "$out" --output-on-failure --no-tests=error`
}
