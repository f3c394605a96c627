package outline

import (
	"go/scanner"
	gotoken "go/token"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a literal or a mark. Comments and white space make none.
type token struct {
	text       string
	start, end int
	// indent is the width of what precedes the first token of a line, and -1 for any other.
	indent int
}

// lexGo keeps the comments that matter: build constraints, embeds and an example's output.
func lexGo(src string) []token {
	var s scanner.Scanner
	file := gotoken.NewFileSet().AddFile("", -1, len(src))
	s.Init(file, []byte(src), nil, scanner.ScanComments)
	var tokens []token
	inOutput, indent := false, 0
	for {
		pos, kind, text := s.Scan()
		switch {
		case kind == gotoken.EOF:
			return tokens
		case kind == gotoken.SEMICOLON && text == "\n":
			indent = 0
			continue
		case kind == gotoken.COMMENT:
			inOutput = inOutput || hasPrefix(strings.ToLower(strings.TrimLeft(text, "/* \t\n")), "output:", "unordered output:")
			if !inOutput && !hasPrefix(text, "//go:build", "// +build", "//go:embed") {
				continue
			}
		case text == "":
			text, inOutput = kind.String(), false
		}
		start := file.Offset(pos)
		tokens = append(tokens, token{text, start, start + len(text), indent})
		if indent = -1; kind == gotoken.COMMENT {
			indent = 0
		}
	}
}

// lexer serves the languages for which Go has no light one. It never fails: what it cannot place is a mark.
type lexer struct {
	*language
	src    string
	tokens []token
}

func (l *language) lex(src string) []token {
	x := lexer{language: l, src: src}
	lineStart := 0 // -1 once the line has a token
	for at := 0; at < len(src); {
		rest := src[at:]
		if blank := x.blank(rest); blank > 0 {
			if at += blank; rest[0] == '\n' || strings.HasPrefix(rest, "/*") && strings.Contains(rest[:blank], "\n") {
				lineStart = at
			}
			continue
		}
		end := at + max(x.literal(rest), wordOrMark(rest))
		next := token{plainQuotes(src[at:end]), at, end, -1}
		if lineStart >= 0 {
			next.indent = at - lineStart
		}
		x.tokens, at, lineStart = append(x.tokens, next), end, -1
	}
	return x.tokens
}

// blank is the length of the white space or comment at the start of s.
func (x *lexer) blank(s string) int {
	switch r, size := utf8.DecodeRuneInString(s); {
	case unicode.IsSpace(r) || r == '\uFEFF':
		return size
	case strings.HasPrefix(s, "\\\n"):
		return 2
	case strings.HasPrefix(s, x.comment):
		line, _, _ := strings.Cut(s, "\n")
		return len(line)
	case x.comment == "//" && strings.HasPrefix(s, "/*"):
		return x.blockComment(s)
	}
	return 0
}

func (x *lexer) blockComment(s string) int {
	for at, depth := 2, 1; at < len(s); at++ {
		if strings.HasPrefix(s[at:], "*/") {
			if at, depth = at+1, depth-1; depth == 0 {
				return at + 1
			}
		} else if x.language == rust && strings.HasPrefix(s[at:], "/*") {
			at, depth = at+1, depth+1
		}
	}
	return len(s)
}

// literal is the length of the string, character or regular expression at the start of s, if there is one.
func (x *lexer) literal(s string) int {
	switch {
	case s[0] == '\\': // so that no line is searched for a closing quote over and over
		return min(len(s), 2)
	case x.language == rust:
		return rustLiteral(s)
	case x.language != javascript && hasPrefix(s, `"""`, "'''"):
		return quoted(s, s[:3], true)
	case s[0] == '"' || s[0] == '\'' || s[0] == '`':
		return quoted(s, s[:1], s[0] == '`')
	case s[0] == '/' && x.language == javascript && len(x.tokens) > 0 && in(x.tokens[len(x.tokens)-1].text, "( , = : [ ! && || ? ; { => return"):
		return regularExpression(s)
	}
	return 0
}

func rustLiteral(s string) int {
	if raw, ok := strings.CutPrefix(strings.TrimPrefix(s, "b"), "r"); ok {
		body := strings.TrimLeft(raw, "#")
		if closer := `"` + raw[:len(raw)-len(body)]; strings.HasPrefix(body, `"`) {
			_, rest, _ := strings.Cut(body[1:], closer)
			return len(s) - len(rest)
		}
	}
	_, size := utf8.DecodeRuneInString(s[1:])
	if s[0] == '"' || strings.HasPrefix(s, `'\`) || s[0] == '\'' && strings.HasPrefix(s[1+size:], "'") { // else a lifetime
		return quoted(s, s[:1], true)
	}
	return 0
}

// quoted ends a literal that is left open with its line, since the quote may be an apostrophe in JSX.
func quoted(s, quote string, multiline bool) int {
	for at := len(quote); at < len(s); at++ {
		switch {
		case s[at] == '\\':
			at++
		case strings.HasPrefix(s[at:], quote):
			return at + len(quote)
		case s[at] == '\n' && !multiline:
			return 0
		}
	}
	return len(s)
}

func regularExpression(s string) int {
	inClass := false
	for at := 1; at < len(s); at++ {
		switch c := s[at]; {
		case c == '\\':
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return at + 1
		case c == '\n':
			return at
		}
	}
	return len(s)
}

func wordOrMark(s string) int {
	if hasPrefix(s, "=>", "==", "!=", "<=", ">=", "::", "&&", "||", "->") {
		return 2
	}
	if word := len(s) - len(strings.TrimLeftFunc(s, inWord)); word > 0 {
		return word
	}
	_, size := utf8.DecodeRuneInString(s)
	return size
}

func inWord(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// plainQuotes makes 'a' and "a" alike, as formatters swap them.
func plainQuotes(text string) string {
	if len(text) > 1 && text[0] == '\'' && !strings.Contains(text, `"`) {
		return strings.ReplaceAll(text, "'", `"`)
	}
	return text
}
