// Package outline finds the tests, helpers and imports of a source file, and says how two versions differ
// in them. It works on tokens and brackets, so layout and comments do not count, and nothing has to compile.
package outline

import (
	"path"
	"slices"
	"strings"
)

// Kind says what part a definition plays.
type Kind int

// The kinds of definition.
const (
	// Statement is whatever acts without being named: a hook, a directive, a line of a script.
	Statement Kind = iota
	Test
	// Group is a class, module or describe block.
	Group
	Helper
	Import
)

// definition is a top-level part of a file, or a member of a group.
type definition struct {
	kind Kind
	// name is a test's or group's title, or the name that a helper or import binds.
	name string
	// body is all of it but a group's members. For an import, it is where the name comes from.
	body    phrase
	members []definition
}

// language holds what differs between languages, beyond the few cases in the lexer and parser.
type language struct {
	comment string
	// define says what a statement defines.
	define func(phrase) []definition
}

var (
	golang, shell          = &language{}, &language{} // each has a lexer of its own
	python                 = &language{comment: "#"}
	javascript, rust, java = &language{comment: "//"}, &language{comment: "//"}, &language{comment: "//"}
)

// The definers name their own languages, which Go allows no initialiser to do.
func init() {
	golang.define, python.define, javascript.define, rust.define, java.define = defineGo, definePython, defineJavaScript, defineRust, defineJava
}

func languageOf(name string) *language {
	switch extension := path.Ext(name); {
	case extension == ".go":
		return golang
	case extension == ".py":
		return python
	case in(extension, ".js .jsx .mjs .cjs .ts .tsx .mts .cts"):
		return javascript
	case extension == ".rs":
		return rust
	case extension == ".java":
		return java
	}
	return nil
}

// IsCode reports whether a file is in a language that tests are written in.
func IsCode(name string) bool {
	return languageOf(name) != nil || isShell(name) ||
		in(path.Ext(name), ".c .cc .cpp .cxx .h .hpp .cs .dart .ex .exs .groovy .kt .lua .php .pl .rb .scala .swift .t .zig")
}

func isShell(name string) bool { return in(path.Ext(name), ".sh .bash .bats") }

// File is the outline of one version of a file.
type File struct {
	language    *language
	definitions []definition
}

// maxSize bounds the files that are parsed, which takes some fifty times their size in memory.
const maxSize = 2 << 20

// Of outlines a file that is test code throughout. If it is too large, or its language is not understood, each
// line is a statement.
func Of(name string, data []byte) File {
	src := strings.ReplaceAll(string(data), "\r\n", "\n")
	l := languageOf(name)
	switch {
	case len(src) > maxSize:
	case l != nil:
		return File{l, l.defineAll(l.parse(src))}
	case isShell(name):
		return File{shell, defineShell(name, src)}
	}
	return File{definitions: defineLines(src)}
}

func (l *language) defineAll(statements []phrase) (all []definition) {
	for _, statement := range statements {
		all = append(all, l.define(statement)...)
	}
	return all
}

// group defines a statement that ends in a block of members.
func (l *language) group(name string, p phrase) []definition {
	return []definition{{kind: Group, name: name, body: p[:len(p)-1], members: l.defineAll(p[len(p)-1].items)}}
}

func one(kind Kind, name string, body phrase) []definition {
	return []definition{{kind: kind, name: name, body: body}}
}

// verbatim is a phrase of one token.
func verbatim(text string) phrase { return phrase{{token: token{text: text}}} }

func defineLines(src string) (all []definition) {
	for line := range strings.Lines(src) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, one(Statement, "", verbatim(line))...)
		}
	}
	return all
}

// Tests lists the file's tests, each by its groups' names and its own, joined with "::".
func (f File) Tests() []string { return testsOf("", f.definitions) }

func testsOf(prefix string, definitions []definition) (names []string) {
	for _, d := range definitions {
		if d.kind == Test {
			names = append(names, prefix+d.name)
		}
		names = append(names, testsOf(prefix+d.name+"::", d.members)...)
	}
	return names
}

// Same reports whether two versions differ at most in layout and comments.
func (f File) Same(other File) bool { return same(f.definitions, other.definitions) }

func same(a, b []definition) bool {
	return slices.EqualFunc(a, b, func(a, b definition) bool {
		return a.name == b.name && a.body.String() == b.body.String() && same(a.members, b.members)
	})
}
