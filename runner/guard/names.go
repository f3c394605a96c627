package guard

import (
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/session"
)

// namesTest reports whether one of the patterns, in which * stands for anything, matches whole parts of a test's
// name: its file or package, a group, the test, a case, or several of them in a row.
func namesTest(patterns []string, name string) bool {
	const joint = "\x00"
	parts := strings.NewReplacer("::", joint, " > ", joint, " › ", joint, "/", joint, "[", joint, "]", "", "(", joint, ")", "")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		rest := joint + parts.Replace(name) + joint
		for piece := range strings.SplitSeq(joint+parts.Replace(strings.Trim(strings.TrimPrefix(pattern, "./"), "/"))+joint, "*") {
			var found bool
			if _, rest, found = strings.Cut(rest, piece); !found {
				return false
			}
		}
		return true
	})
}

// isNamed reports whether a pattern names a result, by its suite, its file or its Java class.
func isNamed(patterns []string, test session.Test) bool {
	if test.File != "" && namesTest(patterns, test.File+"::"+test.Name) {
		return true
	}
	class := test.Suite[strings.LastIndex(test.Suite, ".")+1:]
	isClass := class != strings.ToLower(class) && !strings.Contains(test.Suite, "/")
	return namesTest(patterns, test.ID()) || isClass && namesTest(patterns, strings.ReplaceAll(class, "$", "::")+"::"+test.Name)
}

// removable reports whether removeTests names a definition, by its file or as its runner would print it.
func (g *Guard) removable(file, test string) bool {
	printed := file + "::" + test
	switch path.Ext(file) {
	case ".go":
		printed = g.importPath(path.Dir(file)) + "::" + test
	case ".rs":
		printed = strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/mod") + "::" + test
	case ".java":
		_, folders, _ := strings.Cut(path.Dir(file), "/java/")
		printed = strings.ReplaceAll(folders, "/", ".") + "." + test
	}
	return namesTest(g.Task.RemoveTests, file+"::"+test) || namesTest(g.Task.RemoveTests, printed)
}

var moduleLine = lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`)

func (g *Guard) importPath(dir string) string {
	root := dir
	for root != "." && !g.tracked(path.Join(root, "go.mod")) {
		root = path.Dir(root)
	}
	data, _ := g.Source.Blob(g.Start.Tree, path.Join(root, "go.mod")) // without one there is no such path
	match := moduleLine().FindSubmatch(data)
	if match == nil {
		return ""
	}
	return path.Join(string(match[1]), strings.TrimPrefix(dir+"/", root+"/"))
}
