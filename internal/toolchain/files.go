package toolchain

import (
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"

	"powermode/internal/parse"
)

const byteOrderMark = "\uFEFF"

// Folder is the top of a project, ignored files and all.
type Folder struct{ fs.FS }

// Has reports whether a path fits one of the space-separated patterns.
func (f Folder) Has(patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := fs.Glob(f.FS, pattern) // the patterns are well-formed
		return len(matches) > 0
	})
}

// If returns a command if the folder Has one of the patterns, and else "".
func (f Folder) If(patterns, command string) string {
	if f.Has(patterns) {
		return command
	}
	return ""
}

// Text is empty for a file that cannot be read.
func (f Folder) Text(name string) string {
	data, _ := parse.File(f.FS, name)
	return strings.TrimPrefix(string(data), byteOrderMark)
}

// Linter returns a command for the first of the programs that is in the folder or, given by name alone, on PATH.
// It is "" if there is none, or unless the folder Has one of the patterns.
func (f Folder) Linter(patterns, programs, arguments string) string {
	if !f.Has(patterns) {
		return ""
	}
	for program := range strings.FieldsSeq(programs) {
		found := f.Has(program)
		if !strings.Contains(program, "/") {
			_, err := exec.LookPath(program)
			found = err == nil
		}
		if found {
			return program + " " + arguments
		}
	}
	return ""
}

// Tree is one state of a repository.
type Tree struct {
	// Read reports false for a file that is not there.
	Read func(name string) ([]byte, bool)
	// Files is sorted.
	Files []string
}

// Has reports whether it holds a file.
func (t Tree) Has(name string) bool {
	_, found := slices.BinarySearch(t.Files, name)
	return found
}

// Text is a file with plain line ends, or "".
func (t Tree) Text(name string) string {
	data, _ := t.Read(name)
	return strings.TrimPrefix(strings.ReplaceAll(string(data), "\r\n", "\n"), byteOrderMark)
}

// Nearest returns the nearest folder, from dir upwards, that holds a file of this name, or "".
func (t Tree) Nearest(dir, name string) string {
	return above(dir, func(dir string) bool { return t.Has(path.Join(dir, name)) })
}

// above returns the nearest folder, from dir upwards, for which holds is true, or "".
func above(dir string, holds func(dir string) bool) string {
	for ; !holds(dir); dir = path.Dir(dir) {
		if dir == "." || dir == "/" || strings.HasPrefix(dir, "..") {
			return ""
		}
	}
	return dir
}
