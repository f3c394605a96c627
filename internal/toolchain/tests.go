package toolchain

import "powermode/internal/toolchain/outline"

// Tests says where test code is and how to read it. The folders test and tests, and names such as a.test.x, are
// known already.
type Tests struct {
	// Files match the names of test code. With FilesOnly, a name that merely looks like a test's is source.
	Files     Patterns
	FilesOnly bool
	// Defined means that a file which defines no test is none, whatever it asserts.
	Defined bool
	// Language reads test code token by token. Without it, a test file may only gain lines.
	Language *outline.Language
	// Inline outlines the tests inside a source file, and Graft gives such a file those of another version.
	// Each needs the other.
	Inline func(source []byte) outline.File
	Graft  func(code, tests []byte) []byte
	// Shared are the files whose helpers other tests see without naming the file.
	Shared Globs
	// Ends reports whether source would skip or end the tests that load it.
	Ends func(source []byte) bool
	// Snapshots returns the entries of a snapshot file by their titles, and nothing for any other file.
	Snapshots func(text string) map[string]string
	// Dependencies are the files that a new test may need changed, even where the source is left as it was.
	Dependencies Globs

	// Prefix is what a runner prints before the names of a file's tests, if that is not the file's path and "::".
	Prefix func(base Tree, file string) string
	// PerFolder means that the Files of a folder are one suite, in which they share their names.
	PerFolder bool
	// Modules maps the modules that a file declares, and other files hold, to the conditions that they are built
	// under. The tests of such a module are reported under its name, the last part of the Prefix.
	Modules func(source []byte) map[string]string
	// Certain keeps those of a file's tests that every ordinary run reports. Without it, all are.
	Certain func(file string, source []byte, tests []string) []string
	// FixedNames means that no test's name is computed, but for the part that names its case.
	FixedNames bool
	// Unnumber returns a function that rids the names of a file's tests of what a new case would shift.
	Unnumber func(source []byte) func(name string) string
}

// IsCode reports whether a file is in a known language.
func IsCode(name string) bool { return For(name) != &none }

// Outline reads a file that is test code throughout.
func Outline(name string, data []byte) outline.File {
	return outline.Of(For(name).Tests.Language, name, data)
}
