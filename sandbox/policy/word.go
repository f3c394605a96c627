package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// word is one word of a command, as far as it is known before the command runs.
type word struct {
	// text has its quotes removed. An expansion stands in it as it was typed.
	text string
	kind wordKind
	// prefix is what a word that is not literal is sure to start with.
	prefix string
}

type wordKind int

const (
	literal wordKind = iota
	// operand is unknown, but no flag: a glob, or a quoted expansion after a start such as "./".
	operand
	// anything may become any words at all.
	anything
)

// wordReader builds a word from its parts.
type wordReader struct {
	source string
	text   strings.Builder
	kind   wordKind
	prefix string
}

func readWord(source string, node *syntax.Word) word {
	r := wordReader{source: source}
	r.parts(node.Parts, false)
	return word{r.text.String(), r.kind, r.prefix}
}

func (r *wordReader) parts(parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			r.lit(part.Value, quoted, i < len(parts)-1)
		case *syntax.DblQuoted:
			r.parts(part.Parts, true)
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				r.unknown(r.text.Len() == 0)
			}
			r.text.WriteString(part.Value)
		case *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			r.expansion(part, false)
		default:
			r.expansion(part, !quoted || r.text.Len() == 0)
		}
	}
}

func (r *wordReader) expansion(part syntax.WordPart, mayBeFlag bool) {
	r.unknown(mayBeFlag)
	const longest = 200 // keeps the cost of nested substitutions linear
	typed := sourceOf(r.source, part)
	r.text.WriteString(typed[:min(len(typed), longest)])
}

// lit adds bare text, or text between double quotes. If more parts follow, one may close a bracket or brace.
func (r *wordReader) lit(text string, quoted, more bool) {
	lastBracket, lastBrace := strings.LastIndexByte(text, ']'), strings.LastIndexByte(text, '}')
	alternatives := strings.Contains(text, ",") || strings.Contains(text, "..")
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
		case quoted:
		case c == '*' || c == '?' || c == '[' && (more || lastBracket > i):
			r.unknown(false)
		case c == '{' && (more || alternatives && lastBrace > i):
			r.unknown(r.text.Len() == 0)
		}
		r.text.WriteByte(text[i])
	}
}

func (r *wordReader) unknown(mayBeFlag bool) {
	if r.kind == literal {
		r.kind, r.prefix = operand, r.text.String()
	}
	if mayBeFlag || strings.HasPrefix(r.prefix, "-") {
		r.kind = anything
	}
}

func sourceOf(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

func (w word) isFlag() bool { return len(w.text) > 1 && w.text[0] == '-' }

// fits reports whether w is the word that a rule asks for. In a rule, * stands for any text.
func (w word) fits(rule word) bool {
	if w.text == rule.text {
		return true
	}
	if w.kind != literal || rule.kind == literal {
		return false
	}
	slashless := strings.NewReplacer("/", "\x00").Replace // so that * crosses folders
	matched, _ := path.Match(slashless(rule.text), slashless(w.text))
	return matched
}

// command is a program's name and its arguments.
type command []word

func (c command) String() string {
	texts := make([]string, len(c))
	for i, w := range c {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

// program is the name without its folder.
func (c command) program() string { return path.Base(c[0].text) }

// installed reports whether the name means the system's program, rather than a file that is called the same.
func (c command) installed() bool {
	dir, _ := path.Split(c[0].text)
	return slices.Contains([]string{"", "/bin/", "/usr/bin/", "/usr/local/bin/"}, dir)
}
