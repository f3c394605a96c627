package config

import (
	"bytes"
	"strings"

	"gopkg.in/yaml.v3"

	"powermode/internal/lazy"
	"powermode/internal/parse"
)

// noBreakSpace matches one where YAML needs a space, as text pasted from a web page has them.
var noBreakSpace = lazy.Regexp(`(?m)^ *(-|\w+:)?\x{A0}`)

// parseYAML returns the one document in text, or nil if there is none.
func parseYAML(text []byte) (root *yaml.Node, err error) {
	documents, err := parse.YAMLDocuments(text)
	if at := noBreakSpace().FindIndex(text); err != nil && at != nil {
		return nil, &lineError{1 + bytes.Count(text[:at[0]], []byte("\n")), "a no-break space (U+00A0); type a plain one"}
	}
	if err != nil {
		return nil, syntaxError(err, "indent with spaces, and quote text that holds `: ` or starts with a symbol")
	}
	for _, document := range documents {
		switch {
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document, "a second YAML document; put each task in a file of its own")
		default:
			root = document.Content[0]
		}
	}
	if root == nil || root.Kind != yaml.MappingNode { // which the decoder explains
		return root, nil
	}
	s := source{text: string(text)}
	for line := range strings.SplitSeq(s.text, "\n") {
		s.lines = append(s.lines, []rune(line))
	}
	return root, s.refuseMisreadings(root, "")
}

// source is a file of YAML as its author sees it.
type source struct {
	text  string
	lines [][]rune
}

// refuseMisreadings finds unquoted text, under a key, that YAML reads otherwise than it looks.
func (s source) refuseMisreadings(node *yaml.Node, key string) error {
	if node.Kind == yaml.ScalarNode && node.Line <= len(s.lines) && node.Column <= len(s.lines[node.Line-1]) {
		return s.refuseMisreading(node, key, s.lines[node.Line-1][node.Column-1:])
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key = node.Content[i-1].Value
		}
		if err := s.refuseMisreadings(child, key); err != nil {
			return err
		}
	}
	return nil
}

var issueNumber, hashWord = lazy.Regexp(`^#\d`), lazy.Regexp(`^#[^\s#]`)

// refuseMisreading judges one value, which is written from the start of rest.
func (s source) refuseMisreading(node *yaml.Node, key string, rest []rune) error {
	prose, comment := key == "goal" || key == "title", node.LineComment
	// The line holds all of a value that is on one line, after any anchor.
	written := string(rest[:min(len(rest), len(node.Anchor)+len(node.Value)+100)])
	switch {
	case rest[0] == '!':
		return errorAt(node, "YAML drops a leading `!`; put the value in quotes")
	case node.Style != 0 || node.Tag != "!!str":
	case issueNumber().MatchString(comment), prose && hashWord().MatchString(comment):
		return errorAt(node, "YAML reads %q as a comment; put the value in quotes", comment)
	case prose && node.Anchor != "" && !strings.Contains(s.text, "*"+node.Anchor):
		return errorAt(node, "YAML drops a leading `&%s`; put the value in quotes", node.Anchor)
	case !prose && !strings.Contains(written, node.Value):
		return errorAt(node, "YAML joins these lines of %s into one, %.80q; "+
			"start each with `- `, or write `>` before one that is wrapped", key, node.Value)
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
