package toolchain

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"powermode/internal/toolchain/outline"
)

// Patterns are regular expressions, of which any may match. In them ^ and $ match at each line.
type Patterns []string

var compiled sync.Map

// Regexp compiles them as one, when they are first used. With none, it matches nothing.
func (p Patterns) Regexp() *regexp.Regexp {
	source := `(?m)[^\s\S]`
	if len(p) > 0 {
		source = "(?m)" + strings.Join(p, "|")
	}
	pattern, known := compiled.Load(source)
	if !known {
		pattern, _ = compiled.LoadOrStore(source, regexp.MustCompile(source))
	}
	return pattern.(*regexp.Regexp)
}

// Match reports whether text holds a match.
func (p Patterns) Match(text string) bool { return p.Regexp().MatchString(text) }

// Globs are patterns for the names of files, in any folder.
type Globs []string

// Match reports whether the last part of a path fits one.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(name)) // the patterns are well-formed
		return ok
	})
}

// Invocations are ways to start a program. Each is its name and then, if it does other things too, the words of
// which its arguments must hold one: "pytest", "cargo test nextest".
type Invocations []string

// Match reports whether a command is one of them.
func (v Invocations) Match(program string, args []string) bool {
	return slices.ContainsFunc(v, func(invocation string) bool {
		name, words, _ := strings.Cut(invocation, " ")
		return name == program && (words == "" || slices.ContainsFunc(args, func(arg string) bool { return in(arg, words) }))
	})
}

// Marks recognise folders by their Name, by a path that they hold, or by both.
type Marks []struct{ Name, Holds string }

// Match reports whether a folder of this machine is one of them.
func (m Marks) Match(dir string) bool {
	return m.match(dir, os.Lstat)
}

// MatchIn is Match for a folder among files.
func (m Marks) MatchIn(files fs.FS, dir string) bool {
	return m.match(dir, func(name string) (fs.FileInfo, error) { return fs.Lstat(files, name) })
}

func (m Marks) match(dir string, lstat func(name string) (fs.FileInfo, error)) bool {
	for _, mark := range m {
		if mark.Name != "" && mark.Name != path.Base(dir) {
			continue
		}
		if _, err := lstat(path.Join(dir, mark.Holds)); err == nil || mark.Holds == "" {
			return true
		}
	}
	return false
}

// Short names for what every language's outline uses.
type (
	phrase     = outline.Phrase
	definition = outline.Definition
)

var in, hasPrefix = outline.In, outline.HasPrefix

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func splitAt(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
