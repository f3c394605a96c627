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
	switch {
	case len(data) > MaxSize:
		return hujson.Value{}, errSize
	case nestsTooDeep(data):
		return hujson.Value{}, errDepth
	}
	// A last // comment needs its line end, and the tree may be changed in place.
	return hujson.Parse(slices.Concat(data, []byte{'\n'}))
}

// nestsTooDeep counts the brackets outside strings and comments.
func nestsTooDeep(data []byte) bool {
	for depth := 0; len(data) > 0; {
		first, rest := data[0], data[1:]
		switch {
		case first == '[' || first == '{':
			if depth++; depth > maxDepth {
				return true
			}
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
	return false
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
