package checks

import (
	"fmt"
	"path"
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
	if path := closed.find(check.Excerpt, foldersIn(check.Excerpt), func(sought) bool { return true }); path != "" {
		return "a command " + needsPath(path)
	}
	return ""
}

// closedFile is sure of a path that the command names, or if every failure is for want of one. A bare word may not be
// meant as a path, and litter such as a log may be what the code fails to write.
func closedFile(check session.Check, around Surroundings) string {
	if around.Closed == nil {
		return ""
	}
	known, folders := toolchain.Known(), foldersIn(check.Excerpt)
	needed := func(s sought) bool {
		isPath := strings.ContainsAny(s.name, "/.") || strings.Contains(strings.ToLower(s.line), s.name+": no ")
		return s.outside || toolchain.IsSecretFile(s.name) || known.Output.Needed.Match(s.name) ||
			isPath && !known.Caches.Litter.Match(s.name)
	}
	path := around.Closed.find(check.Excerpt, folders, func(s sought) bool {
		return slices.Contains(wordsOf(check.Command), s.name) || needed(s) && everyFailure(check, func(text string) bool {
			return strings.Contains(text, s.name) || around.Closed.find(text, folders, needed) != ""
		})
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

// sought is a name in a line of output that stands for a closed path.
type sought struct {
	name, line string
	outside    bool
}

// find returns the first closed path that output says could not be read, of those that count. In the checkout, a name
// may also be relative to one of the folders.
func (closed Closed) find(output string, folders []string, counts func(sought) bool) string {
	for line := range strings.Lines(output) {
		names := soughtIn(line)
		if containsAny(strings.ToLower(line), unreadWords...) {
			names = wordsOf(line)
		}
		for _, name := range names {
			if found, outside := closed(name); found != "" && counts(sought{name, line, outside}) {
				return found
			}
			for _, meant := range meanings(name, folders) {
				if found, outside := closed(meant); found != "" && !outside && counts(sought{name, line, false}) {
					return found
				}
			}
		}
	}
	return ""
}

// meanings lists the paths that a name may stand for, as a pattern or an import in one of the folders.
func meanings(name string, folders []string) (paths []string) {
	if before, _, isPattern := strings.Cut(name, "*"); isPattern {
		name = path.Dir(before)
	}
	if path.IsAbs(name) || strings.Trim(name, "./") == "" {
		return nil
	}
	endings := []string{""}
	if strings.HasPrefix(name, ".") && strings.Contains(name, "/") && path.Ext(name) == "" {
		endings = slices.Concat(endings, toolchain.Known().Extensions, []string{".json"})
	}
	for _, folder := range folders {
		for _, ending := range endings {
			paths = append(paths, path.Join(folder, name)+ending)
		}
	}
	return paths
}

// foldersIn lists where source usually starts, and the folders around the source files that an output names.
func foldersIn(output string) []string {
	const most = 30
	folders := []string{".", "src"}
	for _, word := range wordsOf(output) {
		if !toolchain.IsCode(word) || toolchain.IsDependency(word) {
			continue
		}
		for dir := path.Dir(word); len(folders) < most && !slices.Contains(folders, dir); dir = path.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}
