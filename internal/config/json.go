package config

import (
	"bytes"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"powermode/internal/parse"
)

// parseJSON reads JSON, with comments and trailing commas, into YAML's nodes, so that one decoder
// serves both. It returns nil for a blank file.
func parseJSON(text []byte) (*yaml.Node, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	value, err := parse.JSONValue(text)
	if err != nil {
		return nil, syntaxError(err, "the file must be JSON; comments and trailing commas are fine")
	}
	converter := jsonConverter{text: text, line: 1}
	return converter.node(value), nil
}

// jsonConverter visits values in source order, counting lines as it goes.
type jsonConverter struct {
	text         []byte
	offset, line int
}

func (c *jsonConverter) node(value hujson.Value) *yaml.Node {
	c.line += bytes.Count(c.text[c.offset:value.StartOffset], []byte("\n"))
	c.offset = value.StartOffset
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: c.line}
	switch value := value.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range value.Members {
			node.Content = append(node.Content, c.node(member.Name), c.node(member.Value))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range value.Elements {
			node.Content = append(node.Content, c.node(element))
		}
	case hujson.Literal:
		node.Value = value.String()
		if value.Kind() == '"' {
			node.Tag = "!!str"
		} else if value.Kind() == 'n' {
			node.Tag = "!!null"
		}
	}
	return node
}
