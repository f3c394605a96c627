package outline

import (
	"slices"
	"strings"
)

func defineJavaScript(p phrase) []definition {
	bare := p
	for len(bare) > 1 && in(bare.at(0), "export default async await") {
		bare = bare[1:]
	}
	switch first := bare.at(0); {
	case first == "import" && bare.at(-2) == "from":
		return javaScriptImports(bare[1:len(bare)-2], bare[len(bare)-1:])
	case in(first, "const let var") && bare.at(2) == "=" && (bare.at(3) == "require" || bare.at(4) == "import"):
		return javaScriptImports(bare[1:2], bare[3:])
	case in(first, "const let var function class type interface enum") && len(bare) > 1 && bare[1].isWord():
		return one(Helper, bare.at(1), p)
	case in(first, "describe suite context it test specify xdescribe xit xtest fdescribe fit") && bare.at(-1) == "(" && !hasPrefix(bare.at(2), "before", "after"):
		return javaScriptTest(p, first)
	}
	return one(Statement, "", p)
}

// javaScriptTest defines a call such as it("title", …) or describe.each(rows)("title", …).
func javaScriptTest(p phrase, callee string) []definition {
	call := p[len(p)-1]
	if len(call.items) == 0 {
		return one(Statement, "", p)
	}
	title, callback := strings.Trim(call.items[0].String(), "\"'`"), call.items[len(call.items)-1]
	body := callback[len(callback)-1]
	if !body.block || !in(callee, "describe suite context xdescribe fdescribe") && p.at(2) != "describe" {
		return one(Test, title, p)
	}
	call.items = append(slices.Clone(call.items[:len(call.items)-1]), callback[:len(callback)-1])
	return javascript.group(title, append(slices.Clone(p[:len(p)-1]), call, body))
}

func javaScriptImports(clause, module phrase) (all []definition) {
	for _, n := range clause {
		if n.isWord() && !in(n.text, "as type") {
			all = append(all, one(Import, n.text, module)...)
		}
		for _, name := range n.items {
			all = append(all, one(Import, name.at(-1), slices.Concat(module, name))...)
		}
	}
	return all
}
