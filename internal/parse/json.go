package parse

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// JSON is json.Unmarshal, but takes comments and trailing commas.
func JSON(data []byte, into any) error {
	value, err := JSONValue(data)
	if err != nil {
		return err
	}
	value.Standardize()
	return decode(json.Unmarshal, value.Pack(), into)
}

// JSONValue returns the syntax tree of such JSON.
func JSONValue(data []byte) (hujson.Value, error) {
	if len(data) > MaxSize {
		return hujson.Value{}, errSize
	}
	if err := measureJSON(data); err != nil {
		return hujson.Value{}, err
	}
	// A last // comment needs its line end, and the tree may be changed in place.
	return hujson.Parse(slices.Concat(data, []byte{'\n'}))
}

// measureJSON counts the punctuation outside strings and comments.
func measureJSON(data []byte) error {
	for depth, marks := 0, 0; len(data) > 0; {
		first, rest := data[0], data[1:]
		switch {
		case depth > maxDepth:
			return errDepth
		case marks > maxJSONMarks:
			return errValues
		case first == ',' || first == ':':
			marks++
		case first == '[' || first == '{':
			depth, marks = depth+1, marks+1
		case first == ']' || first == '}':
			depth--
		case first == '"':
			rest = afterString(rest)
		case bytes.HasPrefix(data, []byte("//")):
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		case bytes.HasPrefix(data, []byte("/*")):
			_, rest, _ = bytes.Cut(rest[1:], []byte("*/"))
		}
		data = rest
	}
	return nil
}

func afterString(data []byte) []byte {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return data[i+1:]
		}
	}
	return nil
}
