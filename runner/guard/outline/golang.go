package outline

import (
	"path"
	"slices"
	"strings"
)

func defineGo(p phrase) (all []definition) {
	switch keyword := p.at(0); {
	case in(keyword, "import var const type") && p.at(1) == "(":
		for _, spec := range goSpecs(p[1]) {
			all = append(all, defineGo(append(phrase{p[0]}, spec...))...)
		}
		return all
	case keyword == "import":
		return one(Import, goImportName(p), p[len(p)-1:])
	case keyword == "func" && p.at(1) == "(", in(p.at(1), "init main TestMain _"):
		return one(Statement, "", p)
	case keyword == "func" && hasPrefix(p.at(1), "Test", "Benchmark", "Fuzz", "Example"):
		return one(Test, p.at(1), p)
	case in(keyword, "func var const type"):
		return one(Helper, p.at(1), p)
	}
	return one(Statement, "", p)
}

// goSpecs splits a declaration's parentheses by lines, where the parser split them by commas.
func goSpecs(parentheses node) []phrase {
	return split(slices.Concat(parentheses.items...), ";", func(_ phrase, next node) bool { return next.indent >= 0 })
}

func goImportName(p phrase) string {
	if len(p) > 2 {
		return strings.Replace(p.at(1), ".", wildcard, 1)
	}
	dir, name := path.Split(strings.Trim(p.at(-1), "\"`"))
	if dir != "" && strings.TrimRight(name, "0123456789") == "v" {
		name = path.Base(dir)
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return name
}
