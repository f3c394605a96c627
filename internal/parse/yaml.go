package parse

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"gopkg.in/yaml.v3"
)

// YAML is yaml.Unmarshal.
func YAML(data []byte, into any) error {
	documents, err := YAMLDocuments(data)
	if err != nil || len(documents) == 0 {
		return err
	}
	if err := RepeatedKey(documents[0]); err != nil { // the library would list every pair of them
		return err
	}
	return decode(func(_ []byte, into any) error { return documents[0].Decode(into) }, data, into)
}

// YAMLDocuments returns the syntax tree of each document in a file.
func YAMLDocuments(data []byte) (documents []*yaml.Node, err error) {
	if len(data) > maxYAMLSize {
		return nil, errYAMLSize
	}
	room := maxGrowth + 4*len(data)
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if err := measureYAML(document, 0, &room); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// measureYAML takes from room what a node would hold with its aliases spelt out.
func measureYAML(node *yaml.Node, depth int, room *int) error {
	const valueSize = 4
	if node.Alias != nil {
		node = node.Alias
	}
	switch *room -= valueSize + len(node.Value); {
	case depth > maxDepth:
		return errDepth
	case *room < 0:
		return errGrowth
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		return errKeys
	}
	for _, child := range node.Content {
		if err := measureYAML(child, depth+1, room); err != nil {
			return err
		}
	}
	return nil
}

// RepeatedKey finds a key that one table of a document has twice.
func RepeatedKey(node *yaml.Node) error {
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if first, twice := lines[child.Value]; twice {
				return fmt.Errorf("line %d: the key %q is already at line %d", child.Line, child.Value, first)
			}
			lines[child.Value] = child.Line
		}
		if err := RepeatedKey(child); err != nil {
			return err
		}
	}
	return nil
}
