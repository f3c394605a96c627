package outline

// usage says how some code uses each name. It knows no scopes, so it errs towards "bound".
type usage map[string]use

type use uint8

const (
	// called is a call, or a macro's use.
	called use = 1 << iota
	// qualifying is a name before a dot.
	qualifying
	// otherwise is any other place, which may be where the name is bound.
	otherwise
)

func usageOf(definitions []definition) usage {
	u := usage{}
	u.addAll(definitions)
	return u
}

func (u usage) addAll(definitions []definition) {
	for _, d := range definitions {
		if d.kind != Import {
			u.add(d.body)
		}
		u.addAll(d.members)
	}
}

func (u usage) add(p phrase) {
	for i, n := range p {
		for _, item := range n.items {
			u.add(item)
		}
		before := p[:i]
		if !n.isWord() || in(before.at(-1), ". ::") && !in(before.at(-2), "self this .") {
			continue
		}
		declared := i > 0 && (p[i-1].isWord() && !in(p.at(i-1), "return await assert not in new and or if range") || in(p.at(i-1), "( >"))
		switch next := p.at(i + 1); {
		case in(next, "( !") && !declared:
			u[n.text] |= called
		case next == ".":
			u[n.text] |= qualifying
		default:
			u[n.text] |= otherwise
		}
	}
}

// borrows reports whether the code calls a name that it never binds.
func (u usage) borrows(name string) bool { return u[name]&called != 0 && u[name]&otherwise == 0 }
