package outline

import (
	"slices"
	"strings"
)

// Effect is what a change did to a definition.
type Effect int

// The effects.
const (
	Added Effect = iota
	// Extended is a definition that only gained statements or rows.
	Extended
	// Tidied is an import or helper that went once nothing used it, or a missing import that came.
	Tidied
	Changed
	Removed
	// Shadowed is an addition that takes the name of an existing definition.
	Shadowed
	// Disabling is an addition that keeps other tests from running or failing.
	Disabling
)

// Difference is one definition that differs between two versions of a file.
type Difference struct {
	Effect Effect
	Kind   Kind
	// Name is as in File.Tests. A statement's is its text.
	Name string
	// Text is the definition without its layout: the old one if it is gone, else the new.
	Text string
	// Tests lists those that it concerns: itself, or those of its group or file.
	Tests []string
}

// wildcard is the name of an import that binds all of a module's.
const wildcard = "*"

// Compare lists how after differs from before.
func Compare(before, after File) []Difference {
	c := comparison{language: after.language, before: mentions(before.definitions), after: mentions(after.definitions)}
	c.scope("", before.definitions, after.definitions, nil)
	return c.differences
}

type comparison struct {
	*language
	// before and after hold the words that each version uses outside its imports.
	before, after map[string]bool
	differences   []Difference
}

func mentions(definitions []definition) map[string]bool {
	words := map[string]bool{}
	var visit func([]definition)
	visit = func(definitions []definition) {
		for _, d := range definitions {
			if d.kind != Import {
				for word := range strings.FieldsFuncSeq(d.body.String(), func(r rune) bool { return !inWord(r) }) {
					words[word] = true
				}
			}
			visit(d.members)
		}
	}
	visit(definitions)
	return words
}

// scope compares the definitions of a file or group. outer holds the names bound around them.
func (c *comparison) scope(prefix string, before, after []definition, outer []definition) {
	s := scope{c, prefix, testsOf(prefix, before), map[string]bool{}}
	for _, d := range slices.Concat(outer, before) {
		s.bound[d.binding()] = true
	}
	pairs, gone, added := pair(before, after)
	for _, p := range pairs {
		old, now := p[0], p[1]
		switch {
		case old.body.String() == now.body.String():
		case old.kind != Import && grows(old.body, now.body):
			s.note(Extended, now)
		default:
			s.note(Changed, old)
		}
		if old.kind == Group {
			c.scope(prefix+old.name+"::", old.members, now.members, slices.Concat(outer, before))
		}
	}
	for _, d := range gone {
		s.bound[d.binding()] = false
		s.remove(d)
	}
	for _, d := range added {
		s.note(s.effectOf(d), d)
	}
}

// binding is the name that a definition takes in its scope. Tests have their own, as titles are no identifiers.
func (d definition) binding() string {
	if d.kind == Test || d.kind == Group {
		return "test " + d.name
	}
	return d.name
}

// pair matches definitions by their text, and then by their name. A statement's name is how it starts.
func pair(before, after []definition) (pairs [][2]definition, gone, added []definition) {
	byText := func(d definition) string { return d.binding() + "\n" + d.body.String() }
	byName := func(d definition) string {
		if d.kind == Statement || d.name == wildcard || d.name == "_" {
			return d.body.at(0) + "\n" + d.body.at(1)
		}
		return d.binding()
	}
	gone, added = before, after
	for _, key := range []func(definition) string{byText, byName} {
		waiting, taken := map[string][]int{}, map[int]bool{}
		for i, d := range added {
			waiting[key(d)] = append(waiting[key(d)], i)
		}
		var unmatched, left []definition
		for _, d := range gone {
			if queue := waiting[key(d)]; len(queue) > 0 {
				pairs, taken[queue[0]], waiting[key(d)] = append(pairs, [2]definition{d, added[queue[0]]}), true, queue[1:]
			} else {
				unmatched = append(unmatched, d)
			}
		}
		for i, d := range added {
			if !taken[i] {
				left = append(left, d)
			}
		}
		gone, added = unmatched, left
	}
	return pairs, gone, added
}

type scope struct {
	*comparison
	prefix string
	// tests and bound are what the scope held before.
	tests []string
	bound map[string]bool
}

func (s scope) note(effect Effect, d definition) {
	difference := Difference{effect, d.kind, s.prefix + d.name, d.body.String(), s.tests}
	switch d.kind {
	case Statement:
		difference.Name = difference.Text
	case Test, Group:
		difference.Tests = testsOf(s.prefix, []definition{d})
	}
	s.differences = append(s.differences, difference)
}

func (s scope) remove(d definition) {
	identifier := d.name[:len(d.name)-len(strings.TrimLeftFunc(d.name, inWord))]
	switch {
	case d.kind == Group && len(testsOf("", d.members)) > 0:
		s.comparison.scope(s.prefix+d.name+"::", d.members, nil, nil)
	case d.kind == Test || d.kind == Statement || s.after[identifier] && d.kind != Import:
		s.note(Removed, d)
	case d.kind == Import && s.after[identifier] && s.language != golang && s.language != rust && s.language != java:
		s.note(Removed, d) // a compiler would object by itself
	default:
		s.note(Tidied, d)
	}
}

func (s scope) effectOf(d definition) Effect {
	rebinds := s.bound[d.binding()] && !in(d.name, " _ "+wildcard)
	switch {
	case disables(d, len(s.bound) > 0):
		return Disabling
	case rebinds && (d.kind == Helper || d.kind != Import && s.language != javascript || d.kind == Import && s.language == python):
		return Shadowed
	case d.kind == Import && s.before[d.name] && !rebinds && !s.bound[wildcard] && !in(d.name, "expect test it describe assert"):
		return Tidied
	}
	return Added
}

// grows reports whether after is before plus whole statements or table rows, none of which is an escape.
func grows(before, after phrase) bool {
	if len(before) != len(after) {
		return false
	}
	for i, old := range before {
		now := after[i]
		if old.text != now.text {
			return false
		}
		rest := old.items
		for _, item := range now.items {
			if len(rest) > 0 && grows(rest[0], item) {
				rest = rest[1:]
			} else if !now.block && !isRow(now, item) || escapes(item) {
				return false
			}
		}
		if len(rest) > 0 {
			return false
		}
	}
	return true
}

// isRow reports whether an item of a list could be a table's row, and is no argument or field.
func isRow(list node, item phrase) bool {
	return list.text == "[" || list.text == "{" && (item.at(-1) == "{" && (len(item) == 1 || item[0].isString()) || len(item) == 1 && !item[0].isWord())
}
