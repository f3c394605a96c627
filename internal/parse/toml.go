package parse

import (
	"bytes"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML is toml.Unmarshal.
func TOML(data []byte, into any) error {
	if len(data) > MaxSize {
		return errSize
	}
	if err := measureTOML(data); err != nil {
		return err
	}
	return decode(toml.Unmarshal, data, into)
}

// measureTOML counts the keys that the library holds at once. It drops those of a [[table]] at the next of that name.
func measureTOML(data []byte) error {
	marks := 0 // those in strings too, since the parser holds a whole array before it can be asked
	for _, mark := range []byte(",.=[{") {
		marks += bytes.Count(data, []byte{mark})
	}
	if marks > maxTOMLMarks {
		return errValues
	}
	var parser unstable.Parser
	held, under, top := 0, map[string]int{}, ""
	for parser.Reset(data); parser.NextExpression(); {
		node := parser.Expression()
		keys, err := keysOf(node, 0)
		if heading := node.Child(); node.Kind == unstable.Table || node.Kind == unstable.ArrayTable {
			if top = string(heading.Data); node.Kind == unstable.ArrayTable && keys == 1 {
				held, under[top] = held-under[top], 0
			}
		}
		held, under[top] = held+keys, under[top]+keys
		switch {
		case err != nil:
			return err
		case held > maxKeys:
			return errKeys
		}
	}
	return nil // decoding explains any error of the parser's
}

// keysOf counts the keys in a node, less those in arrays. Each part of a dotted key is a level of its own.
func keysOf(node *unstable.Node, depth int) (keys int, err error) {
	for children := node.Children(); children.Next(); {
		if children.Node().Kind == unstable.Key {
			keys++
		}
	}
	if depth += keys + 1; depth > maxDepth {
		return 0, errDepth
	}
	for children := node.Children(); children.Next(); {
		inner, err := keysOf(children.Node(), depth)
		if err != nil {
			return 0, err
		}
		if node.Kind != unstable.Array {
			keys += inner
		}
	}
	if keys > maxKeys {
		return 0, errKeys
	}
	return keys, nil
}
