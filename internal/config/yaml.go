package config

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"powermode/internal/lazy"

	"gopkg.in/yaml.v3"
)

// parseYAML returns the one document in text, or nil if there is none.
func parseYAML(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, refuseSwallowedText(root, splitRunes(text))
		case err != nil:
			return nil, syntaxError(err, "indent with spaces, and quote text that holds `: ` or starts with a symbol")
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(&document, "a second YAML document; put each task in a file of its own")
		default:
			root = document.Content[0]
		}
	}
}

func splitRunes(text []byte) (lines [][]rune) {
	for line := range strings.SplitSeq(string(text), "\n") {
		lines = append(lines, []rune(line))
	}
	return lines
}

var issueNumber = lazy.Regexp(`^#\d`)

// refuseSwallowedText finds plain text of which YAML silently drops a part: the negation in
// `! grep x`, or the end of `Fix #12`.
func refuseSwallowedText(node *yaml.Node, lines [][]rune) error {
	if node == nil {
		return nil
	}
	if node.Kind == yaml.ScalarNode && node.Line <= len(lines) {
		if line := lines[node.Line-1]; node.Column <= len(line) && line[node.Column-1] == '!' {
			return errorAt(node, "YAML drops a leading `!`; put the value in quotes")
		}
		if node.Style == 0 && node.Tag == "!!str" && issueNumber().MatchString(node.LineComment) {
			return errorAt(node, "YAML reads %q as a comment; put the value in quotes", node.LineComment)
		}
	}
	for _, child := range node.Content {
		if err := refuseSwallowedText(child, lines); err != nil {
			return err
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
