package search

import (
	"regexp"
	"regexp/syntax"
)

// Pattern is a regular expression for one line.
type Pattern struct {
	// Binary searches files that hold NUL bytes too.
	Binary bool

	regexp  *regexp.Regexp
	program *syntax.Prog
	// needles, if any, are texts of which every match holds one. Scanning for them is fastest.
	needles []needle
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
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	return &Pattern{regexp: compiled, program: program, needles: needlesOf(tree)}, err
}
