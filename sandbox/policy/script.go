package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxSize     = 128 << 10 // Linux passes no longer argument to a shell
	maxBrackets = 200
	maxWrappers = 16
)

// script is all that a shell text would do, whichever of its branches ran.
type script struct {
	text  string
	calls []call
	// opaque quotes the commands whose name or text is only made when they run.
	opaque []string
	// writes are the targets of output redirections, and of those that open a connection.
	writes []word
	// sets names the variables that are assigned.
	sets []string
	// prompts means that a shell reads commands from its input, and feeds that the script supplies some input.
	prompts, feeds bool
}

type call struct {
	command
	// transparent marks a wrapper that does nothing but run commands, which are listed too.
	transparent bool
}

func parse(text string) (*script, error) {
	s := &script{text: text}
	if err := s.read(text, 0); err != nil {
		return nil, err
	}
	if s.prompts && s.feeds {
		s.opaque = append(s.opaque, text)
	}
	return s, nil
}

// read adds a shell text that is depth wrappers deep.
func (s *script) read(text string, depth int) error {
	if err := checkSize(text); err != nil {
		return err
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return fmt.Errorf("shell syntax: %w", err)
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if err := s.statement(text, node, depth); err != nil {
				return err
			}
		case *syntax.Assign:
			s.assign(text, node)
		case *syntax.WordIter:
			s.sets = append(s.sets, node.Name.Value)
		case *syntax.BinaryCmd:
			s.feeds = s.feeds || node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		case *syntax.ProcSubst, *syntax.CoprocClause:
			s.feeds = true
		case *syntax.ParamExp:
			if node.Exp != nil && node.Exp.Op == syntax.OtherParamOps && strings.HasSuffix(sourceOf(text, node), "@P}") {
				s.opaque = append(s.opaque, sourceOf(text, node)) // expands a value as a prompt, substitutions and all
			}
		}
	}
	return nil
}

func checkSize(text string) error {
	if len(text) > maxSize {
		return errors.New("the command is longer than 128 KiB; put long text in a file")
	}
	if strings.ContainsAny(text, "\x00\r") { // the parser and the shell disagree on what these mean
		return errors.New("the command holds a NUL or a carriage return; write it as an escape, such as printf '\\r'")
	}
	open := 0
	for _, c := range text {
		switch c {
		case '(', '{':
			open++
		case ')', '}':
			open = max(0, open-1)
		}
		if open > maxBrackets {
			return fmt.Errorf("the command nests more than %d brackets", maxBrackets)
		}
	}
	return nil
}

func (s *script) statement(text string, stmt *syntax.Stmt, depth int) error {
	var input *word
	for _, redirect := range stmt.Redirs {
		if here := s.redirect(text, redirect); here != nil {
			input = here
		}
	}
	var words command
	switch node := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		for _, arg := range node.Args {
			words = append(words, readWord(text, arg))
		}
	case *syntax.DeclClause:
		// Exporting is assigning. With a flag or an expansion it can be more, such as making a reference.
		words = command{{text: node.Variant.Value}}
		for _, arg := range node.Args {
			words = append(words, word{text: sourceOf(text, arg)})
		}
		if len(node.Args) > 0 && !slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			s.calls = append(s.calls, call{words, true})
			return nil
		}
	}
	return s.add(words, input, depth)
}

// redirect notes a redirection, and returns the text that it supplies if it is a here-document or -string.
func (s *script) redirect(text string, redirect *syntax.Redirect) *word {
	target := readWord(text, redirect.Word)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		s.feeds = true
		return new(hereDocument(text, redirect))
	case syntax.WordHdoc:
		s.feeds = true
		return &target
	case syntax.RdrIn, syntax.DplIn:
		s.feeds = true
		if !strings.HasPrefix(target.text, "/dev/tcp/") && !strings.HasPrefix(target.text, "/dev/udp/") {
			return nil
		}
	case syntax.RdrInOut:
		s.feeds = true
	case syntax.DplOut:
		if strings.Trim(target.text, "0123456789-") == "" {
			return nil
		}
	}
	if _, toProcess := redirect.Word.Parts[0].(*syntax.ProcSubst); !toProcess {
		s.writes = append(s.writes, target)
	}
	return nil
}

func hereDocument(text string, redirect *syntax.Redirect) word {
	if redirect.Hdoc == nil {
		return word{}
	}
	body := redirect.Hdoc.Lit()
	if quoted := strings.ContainsAny(sourceOf(text, redirect.Word), `'"\`); body == "" || !quoted && strings.Contains(body, `\`) {
		return word{text: sourceOf(text, redirect), kind: anything}
	}
	return word{text: body}
}

func (s *script) assign(text string, node *syntax.Assign) {
	if node.Name == nil {
		return
	}
	s.sets = append(s.sets, node.Name.Value)
	if node.Value == nil {
		return
	}
	// Bash runs a substitution that it finds in a subscript, when the variable is used as a number.
	value := readWord(text, node.Value)
	if _, subscript, _ := strings.Cut(value.text, "["); value.kind == literal && (strings.Contains(subscript, "$(") || strings.Contains(subscript, "`")) {
		s.opaque = append(s.opaque, sourceOf(text, node))
	}
}
