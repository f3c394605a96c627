// Package toolchain holds all that is known of each ecosystem: Go, Node, Python, Rust, Maven. The packages that
// run checks, guard tests and confine commands name none of them, and ask here.
//
// To add one, write a file that is named after it and that registers it. Nothing else needs an edit.
//
//	func init() {
//		Register(Toolchain{
//			Name: "zig", Extensions: []string{".zig"},
//			Detect: func(dir Folder) string { return dir.If("build.zig", "zig build test") },
//		})
//	}
//
// Every field is optional, so start there, and fill in one part of [Toolchain] at a time; rust.go is a short
// example of each. Further files share the prefix, as rust_results.go does, and scripts go in probes/NAME. Test it
// against the real runner, as rust_test.go does.
//
// Registering happens at every start, so it may compile no regular expression and read no file. A toolchain
// only describes commands, and its callers run them.
package toolchain

import (
	"cmp"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Toolchain describes an ecosystem.
type Toolchain struct {
	Name string
	// Order places it among the others, from 1. Those with none come last.
	Order int
	// Extensions are those of its source files, each with its dot.
	Extensions []string
	// Detect returns the usual test commands of a project, one a line, or "". Those of a Fallback count only if no
	// other has any.
	Detect   func(dir Folder) string
	Fallback bool
	// Lint returns a command for each linter that a project is set up for. Empty ones are dropped.
	Lint func(dir Folder) []string
	// Syntax maps an extension, or a file's name, to a quick check of an edited file.
	Syntax map[string]SyntaxCheck

	Packages Packages // fetching dependencies
	Results  Results  // observing and selecting tests
	Output   Output   // explaining a failure
	Tests    Tests    // guarding test code
	Commands Commands // guarding what defines the checks
	Sandbox  Sandbox  // working confined, and hiding credentials
	Caches   Caches   // what may outlast a run of the checks
}

// SyntaxCheck describes a text's first syntax error, as "line N: problem", or returns "".
type SyntaxCheck func(name string, text []byte, run Program) string

// Program runs a checker on its input, and returns what it printed as errors if it failed.
type Program func(args []string, input []byte) string

var all []*Toolchain

// Register adds a toolchain. Only an init function may call it.
func Register(t Toolchain) {
	const last = 1 << 30
	all = append(all, &t)
	slices.SortStableFunc(all, func(a, b *Toolchain) int { return cmp.Or(a.Order, last) - cmp.Or(b.Order, last) })
}

// All lists the toolchains in their order.
func All() []*Toolchain { return all }

var none Toolchain

// For returns the toolchain of a source file, or an empty one.
func For(file string) *Toolchain {
	extension := path.Ext(file)
	if at := slices.IndexFunc(all, func(t *Toolchain) bool { return slices.Contains(t.Extensions, extension) }); at >= 0 {
		return all[at]
	}
	return &none
}

// Known returns all the toolchains as one: each list and map has the entries of every toolchain, and the other
// fields are empty.
var Known = sync.OnceValue(func() *Toolchain {
	known := new(Toolchain)
	for _, t := range all {
		merge(reflect.ValueOf(known).Elem(), reflect.ValueOf(t).Elem())
	}
	return known
})

func merge(into, from reflect.Value) {
	switch into.Kind() {
	case reflect.Struct:
		for i := range into.NumField() {
			merge(into.Field(i), from.Field(i))
		}
	case reflect.Slice:
		joined := reflect.AppendSlice(into, from)
		into.Set(joined.Slice3(0, joined.Len(), joined.Len())) // so that no caller's append writes to it
	case reflect.Map:
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		for key, value := range from.Seq2() {
			into.SetMapIndex(key, value)
		}
	}
}

// Detect returns the checks of the project at the top of dir: the usual test command of each toolchain that it uses.
func Detect(dir fs.FS) []string {
	found := map[bool][]string{}
	for _, t := range all {
		if t.Detect == nil {
			continue
		}
		if command := t.Detect(Folder{dir}); command != "" {
			found[t.Fallback] = append(found[t.Fallback], strings.Split(command, "\n")...)
		}
	}
	if len(found[false]) > 0 {
		return found[false]
	}
	return found[true]
}

// Linters returns the commands of the linters that the project at the top of dir is set up for, and that are installed.
func Linters(dir fs.FS) (commands []string) {
	for _, t := range all {
		if t.Lint != nil {
			commands = append(commands, t.Lint(Folder{dir})...)
		}
	}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}
