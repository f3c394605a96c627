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
	c := comparison{language: after.language, after: usageOf(after.definitions)}
	c.scope("", before.definitions, after.definitions, nil)
	return c.differences
}

type comparison struct {
	*language
	after       usage
	differences []Difference
}

// scope compares the definitions of a file or group. outer holds the names bound around them.
func (c *comparison) scope(prefix string, before, after []definition, outer []definition) {
	s := scope{c, prefix, testsOf(prefix, before), map[string]bool{}, usageOf(before), len(before)+len(outer) > 0}
	for _, d := range slices.Concat(outer, before) {
		s.bound[c.binding(d)] = true
	}
	pairs, gone, added := c.pair(before, after)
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
		delete(s.bound, c.binding(d))
		s.remove(d)
	}
	for _, d := range added {
		s.note(s.effectOf(d), d)
	}
}

// identifier is a definition's name as code spells it, without a Java method's parameters.
func (d definition) identifier() string {
	name, _, _ := strings.Cut(d.name, "(")
	return name
}

// binding is the name that a definition takes in its scope. A title is no identifier, though it may read like one.
func (c *comparison) binding(d definition) string {
	if c.language == javascript && (d.kind == Test || d.kind == Group) {
		return "title " + d.name
	}
	return d.name
}

// pair matches definitions by their text, and then by their name. A statement's name is how it starts.
func (c *comparison) pair(before, after []definition) (pairs [][2]definition, gone, added []definition) {
	byText := func(d definition) string { return c.binding(d) + "\n" + d.body.String() }
	byName := func(d definition) string {
		if d.kind == Statement || d.name == wildcard || d.name == "_" {
			return d.body.at(0) + "\n" + d.body.at(1)
		}
		return c.binding(d)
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
	// tests, bound and before are what the scope held before.
	tests  []string
	bound  map[string]bool
	before usage
	// existed means that there is something in it, or around it, to disturb.
	existed bool
}

func (s scope) note(effect Effect, d definition) {
	difference := Difference{effect, d.kind, s.prefix + d.name, d.body.String(), s.tests}
	switch d.kind {
	case Statement:
		difference.Name = s.prefix + difference.Text
	case Test, Group:
		difference.Tests = testsOf(s.prefix, []definition{d})
	}
	s.differences = append(s.differences, difference)
}

func (s scope) remove(d definition) {
	used := s.after[d.identifier()] != 0
	if d.kind == Import && s.language == golang {
		used = s.after[d.name] == qualifying
	}
	switch {
	case d.kind == Group && len(testsOf("", d.members)) > 0:
		s.scope(s.prefix+d.name+"::", d.members, nil, nil)
	case d.kind == Test || d.kind == Statement || used:
		s.note(Removed, d)
	default:
		s.note(Tidied, d)
	}
}

func (s scope) effectOf(d definition) Effect {
	rebinds := s.bound[s.binding(d)] && !in(d.name, " _ "+wildcard)
	switch {
	case s.disables(d, s.existed):
		return Disabling
	case rebinds && (d.kind == Helper || d.kind != Import && s.language != javascript || d.kind == Import && s.language == python),
		d.kind == Statement && s.language == python && slices.ContainsFunc(s.tests, func(test string) bool { return strings.HasPrefix(test+"::", s.prefix+d.body.at(0)+"::") }):
		return Shadowed
	case d.kind == Helper && s.before.borrows(d.identifier()):
		return Shadowed
	case d.kind == Import && s.before[d.name] != 0 && !rebinds && !s.bound[wildcard] && !in(d.name, "expect test it describe assert"):
		return Tidied
	}
	return Added
}
