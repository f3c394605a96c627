package outline

import (
	"slices"
	"strings"
)

func definePython(p phrase) []definition {
	at := p.index("def class")
	name := p.at(at + 1)
	switch {
	case in(p.at(0), "import from"):
		return pythonImports(p)
	case len(p) == 1 && (p[0].isString() || p.at(0) == "pass"):
		return nil
	case at < 0 && in(p.at(1), "= :") && !in(p.at(0), "try else") && !actsUnnamed(p.at(0)):
		return one(Helper, p.at(0), p)
	case at < 0:
		return one(Statement, "", p)
	case p.at(at) == "class" && p[len(p)-1].block:
		return python.group(name, p)
	case strings.HasPrefix(name, "test") && !strings.Contains(p[:at].code(), "fixture"):
		return one(Test, name, withoutDocstring(p))
	case actsUnnamed(name) || strings.Contains(p[:at].code(), "autouse"):
		return one(Statement, "", p)
	}
	return one(Helper, name, withoutDocstring(p))
}

// actsUnnamed reports whether a runner looks a name up by itself.
func actsUnnamed(name string) bool {
	return hasPrefix(strings.ToLower(name), "pytest", "setup", "teardown", "collect_ignore", "load_tests", "__")
}

func withoutDocstring(function phrase) phrase {
	body := function[len(function)-1]
	if !body.block || len(body.items) == 0 || len(body.items[0]) != 1 || !body.items[0][0].isString() {
		return function
	}
	body.items = body.items[1:]
	return append(slices.Clone(function[:len(function)-1]), body)
}

func pythonImports(p phrase) (all []definition) {
	at := p.index("import")
	names := split(p[at+1:], ",", func(phrase, node) bool { return false })
	if p.at(at+1) == "(" {
		names = p[at+1].items
	}
	for _, name := range names {
		bound, origin := name.String(), name
		if name.at(-2) == "as" {
			bound, origin = name.at(-1), name[:len(name)-2]
		}
		all = append(all, one(Import, bound, slices.Concat(p[:at+1], origin))...)
	}
	return all
}
