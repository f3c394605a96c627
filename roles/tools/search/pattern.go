package search

import (
	"bytes"
	"regexp"
	"regexp/syntax"
)

// Pattern is a regular expression for one line.
type Pattern struct {
	// Binary searches files that hold NUL bytes too.
	Binary bool

	regexp *regexp.Regexp
	// needle is text that every match holds. Scanning for it is far faster than the regexp.
	needle []byte
}

// Compile parses an expression in Go's syntax.
func Compile(expression string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Pattern{regexp: compiled, needle: required(tree.Simplify())}, nil
}

// required returns the longest literal that a match must hold.
func required(node *syntax.Regexp) (longest []byte) {
	switch node.Op {
	case syntax.OpLiteral:
		if node.Flags&syntax.FoldCase == 0 {
			return []byte(string(node.Rune))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range node.Sub {
			if literal := required(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// candidate returns an offset in the first line of text that might match, or -1.
func (p *Pattern) candidate(text []byte) int { return bytes.Index(text, p.needle) }

// find returns where in the line the pattern matches, or -1.
func (p *Pattern) find(line []byte) int {
	if at := p.regexp.FindIndex(line); at != nil {
		return at[0]
	}
	return -1
}
