package toolchain

import (
	"errors"
	"fmt"
	"strings"

	"powermode/internal/parse"
)

// Commands says how to trace a check to the scripts and settings that define it. Shell and make, which start
// the programs of every ecosystem, are the tracer's own business.
type Commands struct {
	// Testers run tests. Interpreters, whose names may end in a version, run a file that they are given.
	Testers, Interpreters Invocations
	// Linters read source, and run none of it.
	Linters []string
	// Wrappers only start the command that follows their flags. Each is one word or two.
	Wrappers []string
	// Launchers are scripts in the repository that stand for a program, and are not to be followed.
	Launchers []string
	// Follow traces a command that runs others in a way of its own, and reports whether it was one.
	Follow func(t Tracer, program string, args []string) bool
	// OneDash lists the programs whose flags are whole words after one dash.
	OneDash []string
	// FilterFlags match the flags that pick tests, and StopFlags those with which one failure can hide another.
	FilterFlags, StopFlags Patterns
	// StopsEarly says how a command that runs in dir stops at a failure even without such a flag, or is "".
	StopsEarly func(command []string, base Tree, dir string) (where, remedy string)
	// Variables are the starts of the names of those by which a runner takes flags.
	Variables []string

	Tools []Tool
	// Readers read the files that hold a tool's settings among other things, by space-separated patterns.
	Readers map[string]func(text string) Settings
	// StrictJSON are the files in which a comment or a trailing comma is an error.
	StrictJSON Globs
	// ConfigScripts are the code that -c may name as a tool's settings.
	ConfigScripts Globs
	// FreeKeys are the last parts of the keys that change no result.
	FreeKeys []string
	// Libraries are the test libraries, which no change may take from elsewhere than their registry. Sources are
	// the prefixes of a version that does so, beside paths, URLs and git.
	Libraries, Sources []string
}

// Tool says where a test runner or a linter keeps its settings. Each field is a space-separated list.
type Tool struct {
	// Commands start it. A linter's settings count only if the checks name one of them.
	Commands string
	// Tested lists the extensions of a runner's tests. Its settings count wherever there are such tests, since a
	// script can start it in ways that cannot be traced.
	Tested string
	// Files hold nothing but its settings. Keys are its own in what the Readers read, with dots between levels.
	Files, Keys string
}

// Tracer is the tracing of a check, at one of its commands.
type Tracer struct {
	Tree
	// Dir is where the command runs, and Resolve returns the path that a word names from a folder.
	Dir     string
	Resolve func(dir, word string) string
	// Note records a named part of a file as defining the checks, and reports whether it is new.
	Note func(file, name, text string) bool
	// Tangle records that commands repeat, overlap or go on after a failure.
	Tangle func()
	// Each of these goes on with what the command runs: some words, a file, text for a shell in some folder,
	// and such text that a file of the repository holds.
	Command func(words ...string)
	Script  func(name string)
	Shell   func(dir, text string)
	Defined func(file, text string)
}

// Settings holds a file's by their keys, with a slash between levels. A file that cannot be read has none, and
// its tool will say so.
type Settings map[string]string

// Unread is the one key of a file that is too large or deep to read. Its tool may read it, so all of it counts.
const Unread = "(all)"

// tables reads a document of tables. The prefix sets apart keys that other files have too.
func tables(unmarshal func([]byte, any) error, prefix string) func(string) Settings {
	return func(text string) Settings {
		var document map[string]any
		if errors.Is(unmarshal([]byte(text), &document), parse.ErrLimit) {
			return Settings{Unread: text}
		}
		all := Settings{}
		all.flatten(prefix, document)
		return all
	}
}

func (s Settings) flatten(prefix string, table map[string]any) {
	for key, value := range table {
		if inner, ok := value.(map[string]any); ok {
			s.flatten(prefix+key+"/", inner)
		} else {
			s[prefix+key] = fmt.Sprint(value)
		}
	}
}

func readINI(text string) Settings {
	all, section, key := Settings{}, "", ""
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] != line[0] && key != "":
			all[key] += " " + trimmed
		case trimmed[0] == '[':
			section, key = strings.Trim(trimmed, "[]")+"/", ""
		default:
			end := strings.IndexAny(trimmed+"=", "=:")
			key = section + strings.TrimSpace(trimmed[:end])
			all[key] = strings.TrimLeft(trimmed[end:], "=: ")
		}
	}
	return all
}
