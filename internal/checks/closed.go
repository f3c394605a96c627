package checks

import (
	"fmt"
	"slices"
	"strings"

	"powermode/internal/session"
	"powermode/internal/toolchain"
)

// Closed returns the host's path that a name in a command's output stands for, if the sandbox kept the command from
// reading it, and whether that lies outside the checkout.
type Closed func(name string) (path string, outside bool)

// Hint names a path that a failing check could not read, and the flag that opens it.
func (closed Closed) Hint(check session.Check) string {
	if check.Green() {
		return ""
	}
	if path := closed.find(check.Excerpt, func(string, bool) bool { return true }); path != "" {
		return "a command " + needsPath(path)
	}
	return ""
}

// closedFile is sure only of a path that no earlier run of the checks can have left in the checkout.
func closedFile(check session.Check, around Surroundings) string {
	if around.Closed == nil {
		return ""
	}
	path := around.Closed.find(check.Excerpt, func(name string, outside bool) bool {
		needed := outside || toolchain.IsSecretFile(name) || toolchain.Known().Output.Needed.Match(name)
		return slices.Contains(wordsOf(check.Command), name) ||
			needed && everyFailure(check, func(text string) bool { return strings.Contains(text, name) })
	})
	if path == "" {
		return ""
	}
	return needsPath(path)
}

func needsPath(path string) string {
	return fmt.Sprintf("needs %s, which is hidden from commands; `--allow-read %[1]s` opens it", path)
}

var unreadWords = []string{"permission denied", "does not exist", "failed to read", "could not open", "unable to"}

// find returns the first closed path that output says could not be read, of those that count.
func (closed Closed) find(output string, counts func(name string, outside bool) bool) string {
	for line := range strings.Lines(output) {
		names := soughtIn(line)
		if containsAny(strings.ToLower(line), unreadWords...) {
			names = wordsOf(line)
		}
		for _, name := range names {
			if path, outside := closed(name); path != "" && counts(name, outside) {
				return path
			}
		}
	}
	return ""
}
