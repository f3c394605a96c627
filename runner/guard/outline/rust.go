package outline

import (
	"slices"
	"strings"
)

// attributes splits a Rust item into its attributes, each as text, and the rest.
func attributes(p phrase) (list []string, bare phrase) {
	for p.at(0) == "#" && p.at(1) == "[" && len(p) > 2 {
		list, p = append(list, strings.Trim(p[1:2].code(), "[]")), p[2:]
	}
	return list, p
}

func marksTest(attribute string) bool {
	name, _, _ := strings.Cut(attribute, "(")
	return strings.HasSuffix(name, "test") || in(name, "test_case bench quickcheck")
}

func onlyForTests(attribute string) bool {
	return marksTest(attribute) || hasPrefix(attribute, "cfg(test)", "cfg(all(test;") || strings.HasPrefix(attribute, "cfg(all(") && strings.HasSuffix(attribute, ";test))")
}

func defineRust(p phrase) []definition {
	list, bare := attributes(p)
	at := bare.index("use mod fn struct enum const static type trait macro_rules impl")
	if bare.at(at+1) == "fn" || bare.at(at+1) == "!" {
		at++
	}
	switch keyword, name := bare.at(at), bare.at(at+1); {
	case at < 0 || keyword == "impl" || name == "main" || keyword == "mod" && !p[len(p)-1].block:
		return one(Statement, "", p)
	case keyword == "use":
		return rustImports(nil, bare[at+1:])
	case keyword == "mod":
		return rust.group(name, p)
	case slices.ContainsFunc(list, marksTest):
		return one(Test, name, p)
	default:
		return one(Helper, name, p)
	}
}

func rustImports(prefix, tree phrase) (all []definition) {
	if tree.at(-1) != "{" {
		full := slices.Concat(prefix, tree)
		if tree.at(0) == "self" && len(tree) == 1 && len(prefix) > 1 {
			full = prefix[:len(prefix)-1]
		}
		return one(Import, full.at(-1), full)
	}
	for _, branch := range tree[len(tree)-1].items {
		all = append(all, rustImports(slices.Concat(prefix, tree[:len(tree)-1]), branch)...)
	}
	return all
}

// Inline outlines only the tests that a Rust source file holds, with the assertions of its doc tests.
func Inline(data []byte) File {
	src := strings.ReplaceAll(string(data), "\r\n", "\n")
	file := File{language: rust}
	if strings.Contains(src, "test") { // most generated files, which can be huge, end here
		file.definitions = inlineTests(rust.parse(src))
	}
	inExample := false
	for line := range strings.Lines(src) {
		if line = strings.TrimSpace(line); hasPrefix(line, "///", "//!") {
			line = strings.TrimSpace(line[3:])
			if inExample = inExample != strings.HasPrefix(line, "```"); inExample && strings.HasPrefix(line, "assert") {
				file.definitions = append(file.definitions, one(Statement, "", verbatim(line))...)
			}
		}
	}
	return file
}

func inlineTests(items []phrase) (all []definition) {
	for _, item := range items {
		list, bare := attributes(item)
		if at := bare.index("mod"); slices.ContainsFunc(list, onlyForTests) {
			all = append(all, defineRust(item)...)
		} else if members := inlineTests(item[len(item)-1].items); at >= 0 && len(members) > 0 {
			header := slices.Concat(item[:len(item)-len(bare)], bare[at:len(bare)-1]) // less its visibility
			all = append(all, definition{kind: Group, name: bare.at(at + 1), body: header, members: members})
		}
	}
	return all
}

// Graft returns a Rust source file with the top-level tests of another version in place of its own.
func Graft(code, tests []byte) []byte {
	rest, _ := partition(string(code))
	_, grafted := partition(string(tests))
	return []byte(rest + grafted)
}

func partition(src string) (code, tests string) {
	var codePart, testPart strings.Builder
	from := 0
	for _, item := range rust.parse(src) {
		if list, _ := attributes(item); slices.ContainsFunc(list, onlyForTests) {
			start, end := item[0].start, item[len(item)-1].end
			if strings.HasPrefix(src[end:], ";") {
				end++
			}
			// A doc comment above the item would be left with nothing to describe.
			codePart.WriteString(src[from:start] + "const _: () = ();")
			testPart.WriteString("\n" + src[start:end] + "\n")
			from = end
		}
	}
	return codePart.String() + src[from:], testPart.String()
}

// Modules maps each module that a Rust file declares, and another file holds, to the attributes that it has.
func Modules(data []byte) map[string]string {
	modules := map[string]string{}
	for _, item := range rust.parse(string(data)) {
		if list, bare := attributes(item); bare.at(-2) == "mod" {
			modules[bare.at(-1)] = strings.Join(list, " ")
		}
	}
	return modules
}
