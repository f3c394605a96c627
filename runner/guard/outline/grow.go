package outline

import "slices"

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
			} else if !now.block && !isRow(now, item) || escapes(item) || now.block && overwrites(item, rest) {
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
	return list.text == "[" || list.text == "{" && (len(item) == 1 || item.at(-1) == "{" && item[0].isString())
}

// escapes reports whether something put into an existing test could keep the rest of it from failing.
func escapes(inserted phrase) bool {
	if inserted.at(1) == "." && in(inserted.at(2), "Run test") || in(inserted.at(0), "it test") {
		return focuses().MatchString(inserted.code()) // a subtest can only leave itself
	}
	return leaves().MatchString(inserted.code()) || jumps(inserted, "return goto break continue")
}

// jumps reports whether one of the keywords would lead out of p.
func jumps(p phrase, keywords string) bool {
	for _, n := range p {
		switch {
		case in(n.text, keywords):
			return true
		case in(n.text, "func function def fn => -> |"):
			return false
		case in(n.text, "for while switch"):
			keywords = "return goto"
		case slices.ContainsFunc(n.items, func(item phrase) bool { return jumps(item, keywords) }):
			return true
		}
	}
	return false
}

// overwrites reports whether a statement assigns to a name whose value the later ones read.
func overwrites(statement phrase, later []phrase) bool {
	names, _ := assignment(statement)
	for _, next := range later {
		if len(names) == 0 {
			break
		}
		set, value := assignment(next)
		read := usage{}
		read.add(value)
		for name := range names {
			if read[name] != 0 {
				return true
			} else if set[name] != 0 {
				delete(names, name)
			}
		}
	}
	return false
}

// assignment splits a statement into the names that it assigns, if any, and the rest.
func assignment(statement phrase) (usage, phrase) {
	names, at := usage{}, statement.index("= :=")
	if in(statement.at(0), "if for while with assert") {
		return names, statement
	}
	targets := statement[:max(at, 0)]
	if annotation := targets.index(":"); annotation >= 0 {
		targets = targets[:annotation]
	}
	names.add(targets)
	for _, word := range []string{"_", "let", "mut", "const", "var", "self", "this"} {
		delete(names, word)
	}
	return names, statement[at+1:]
}
