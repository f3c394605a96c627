package outline

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// node is a token, or a pair of brackets with what they hold. Python's indented blocks count as braces.
type node struct {
	token
	// items are a block's statements, or else what commas separate. They are nil for a plain token.
	items []phrase
	block bool
}

// phrase is a statement, or an element of a list.
type phrase []node

func (n node) isWord() bool {
	r, _ := utf8.DecodeRuneInString(n.text)
	return inWord(r)
}

func (n node) isString() bool { return len(n.text) > 1 && hasPrefix(n.text, `"`, "'", "`") }

// at is the text of the i-th node, counting from the end if i is negative, or "" if there is none.
func (p phrase) at(i int) string {
	if i < 0 {
		i += len(p)
	}
	if i < 0 || i >= len(p) {
		return ""
	}
	return p[i].text
}

// index finds the first node whose text is one of the words.
func (p phrase) index(words string) int {
	return slices.IndexFunc(p, func(n node) bool { return in(n.text, words) })
}

// String is the same for phrases that differ only in layout and comments.
func (p phrase) String() string { return p.text(true) }

// code is String with the strings emptied, so that a search finds only code.
func (p phrase) code() string { return p.text(false) }

func (p phrase) text(withStrings bool) string {
	var b strings.Builder
	p.write(&b, withStrings)
	return b.String()
}

func (p phrase) write(b *strings.Builder, withStrings bool) {
	for i, n := range p {
		if i > 0 && n.isWord() && p[i-1].isWord() {
			b.WriteByte(' ')
		}
		if n.isString() && !withStrings {
			n.text = `""`
		}
		b.WriteString(n.text)
		for j, item := range n.items {
			if j > 0 {
				b.WriteByte(';')
			}
			item.write(b, withStrings)
		}
		b.WriteString(closerOf(n.text))
	}
}

func closerOf(opener string) string {
	switch opener {
	case "(":
		return ")"
	case "[":
		return "]"
	case "{":
		return "}"
	}
	return ""
}

// maxDepth bounds the nesting that is understood. Deeper brackets are plain tokens.
const maxDepth = 100

type parser struct {
	*language
	tokens []token
	// end is where the last token taken ends.
	end int
}

func (l *language) parse(src string) []phrase {
	p := parser{language: l}
	if l == golang {
		p.tokens = lexGo(src)
	} else {
		p.tokens = l.lex(src)
	}
	if l == python {
		return p.statements(p.suite(0, 0))
	}
	return p.statements(p.until("", 0))
}

func (p *parser) take() token {
	next := p.tokens[0]
	p.tokens, p.end = p.tokens[1:], next.end
	return next
}

// until takes nodes up to a closing bracket, and that too.
func (p *parser) until(closer string, depth int) (nodes phrase) {
	for len(p.tokens) > 0 {
		if p.tokens[0].text == closer {
			p.take()
			break
		}
		nodes = append(nodes, p.node(nodes, depth))
	}
	return nodes
}

func (p *parser) node(before phrase, depth int) node {
	n := node{token: p.take()}
	closer := closerOf(n.text)
	if closer == "" || depth > maxDepth {
		return n
	}
	n.block = n.text == "{" && p.opensBlock(before, n)
	if inside := p.until(closer, depth+1); n.block {
		n.items = p.statements(inside)
	} else {
		n.items = split(inside, ",", func(phrase, node) bool { return false })
	}
	n.end = p.end
	return n
}

// suite takes the Python lines that are indented by at least indent.
func (p *parser) suite(indent, depth int) (nodes phrase) {
	for len(p.tokens) > 0 {
		next := p.tokens[0]
		switch {
		case next.indent >= 0 && next.indent < indent:
			return nodes
		case next.indent > indent && nodes.at(-1) == ":" && depth <= maxDepth:
			items := p.statements(p.suite(next.indent, depth+1))
			nodes = append(nodes, node{token{"{", next.start, p.end, -1}, items, true})
		default:
			nodes = append(nodes, p.node(nodes, depth))
		}
	}
	return nodes
}

// opensBlock tells a block's brace from a literal's.
func (p *parser) opensBlock(before phrase, brace node) bool {
	if len(before) == 0 || p.language == python {
		return false
	}
	last := before[len(before)-1]
	switch p.language {
	case golang:
		return last.end < brace.start && !in(last.text, ", :")
	case rust:
		return last.text != "::"
	}
	return in(last.text, "( => -> >") || last.isWord() && !in(last.text, "return import export const let var type default")
}

func (p *parser) statements(nodes phrase) []phrase {
	if p.language == golang { // a semicolon that is written out belongs to an if or a for
		return split(nodes, "", func(_ phrase, next node) bool { return next.indent >= 0 })
	}
	return split(nodes, ";", p.ends)
}

// ends reports whether a statement with no semicolon is over before next.
func (p *parser) ends(statement phrase, next node) bool {
	last := statement[len(statement)-1]
	switch p.language {
	case python:
		decorating := statement.at(0) == "@" && statement.index("def class") < 0
		return next.indent >= 0 && !decorating && !in(next.text, "else elif except finally")
	case javascript:
		awaitsBody := last.text == "(" && in(statement.at(-2), "if for while") || in(last.text, "else do await new void")
		complete := last.isWord() || len(last.text) > 2 || last.isString() || closerOf(last.text) != ""
		return next.indent >= 0 && next.isWord() && complete && !awaitsBody && !in(next.text, "else catch finally from")
	}
	innerAttribute := len(statement) == 3 && statement.at(0) == "#" && statement.at(1) == "!"
	return innerAttribute || last.block && (next.isWord() || in(next.text, "# @")) && !in(next.text, "else catch finally as")
}

func split(nodes phrase, separator string, ends func(phrase, node) bool) []phrase {
	items, start := []phrase{}, 0
	cut := func(end, next int) {
		if end > start {
			items = append(items, nodes[start:end])
		}
		start = next
	}
	for i, n := range nodes {
		if n.text == separator {
			cut(i, i+1)
		} else if i > start && ends(nodes[start:i], n) {
			cut(i, i)
		}
	}
	cut(len(nodes), 0)
	return items
}

// in reports whether word is one of the space-separated words.
func in(word, words string) bool {
	for other := range strings.SplitSeq(words, " ") {
		if word == other {
			return true
		}
	}
	return false
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// Blocks returns, without their layout, the blocks and objects that follow a key in a JavaScript or Gradle file.
func Blocks(src, key string) string {
	var found strings.Builder
	var visit func([]phrase)
	visit = func(items []phrase) {
		for _, item := range items {
			for i, n := range item {
				if n.text == "{" && i > 0 && (strings.Trim(item.at(0), `"`) == key || item.at(i-1) == key) {
					found.WriteString(item[i : i+1].String())
				}
				visit(n.items)
			}
		}
	}
	visit(javascript.parse(src))
	return found.String()
}
