package recipe

import (
	"strings"
	"testing"

	"powermode/internal/toolchain"
)

func FuzzTrace(f *testing.F) {
	f.Add("A = $(B)\nB = $(A)\ninclude Makefile\ntest: test\n\t$(MAKE) $(A) && sh test.sh\n")
	f.Add("cd a; . ../test.sh | (make test || true)")
	f.Fuzz(func(_ *testing.T, text string) {
		read := func(string) ([]byte, bool) { return []byte(text), true }
		Trace(toolchain.Tree{Read: read, Files: []string{"Makefile", "test.sh"}}, ".", "make test", "sh test.sh")
	})
}

func TestSettingsCannotHideInAFileThatIsNotRead(t *testing.T) {
	text := strings.Repeat("a.", 1000) + "a = 1\n[tool.pytest.ini_options]\naddopts = '-k none'\n"
	tree := toolchain.Tree{Read: func(string) ([]byte, bool) { return []byte(text), true }, Files: []string{"pyproject.toml"}}
	if parts := Trace(tree, ".", "pytest").Settings(tree, "pyproject.toml", func(string) bool { return true }); len(parts) == 0 {
		t.Error("the file has no settings")
	}
}
