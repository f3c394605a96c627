package toolchain

import (
	"strings"
	"testing"
	"testing/fstest"
)

// readAsEveryFile gives the same bytes to each toolchain's readers of settings, manifests and tests.
func readAsEveryFile(data []byte) {
	files := fstest.MapFS{}
	for _, t := range All() {
		for _, read := range t.Commands.Readers {
			read(string(data))
		}
		for _, extension := range t.Extensions[:min(1, len(t.Extensions))] {
			Outline("a"+extension, data)
		}
		if t.Tests.Inline != nil {
			t.Tests.Inline(data)
		}
		if t.Tests.Snapshots != nil {
			t.Tests.Snapshots(string(data))
		}
		for _, name := range t.Packages.Manifests {
			files[strings.ReplaceAll(name, "*", "")] = &fstest.MapFile{Data: data}
		}
	}
	Detect(files)
	Linters(files)
}

func FuzzRepositoryFiles(f *testing.F) {
	for _, seed := range []string{
		`{"scripts": {"test": "jest"}}`, "[tool.pytest]\na = [1]\n", "<project><plugin/></project>",
		"def test_a():\n    assert (1)\n", "#[test]\nfn a() { b!(); }", "it('a', () => { `${b}` })",
		"@Test void a() {}", "()0",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(_ *testing.T, data []byte) { readAsEveryFile(data) })
}
