package config

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"
)

// maxValues bounds what YAML aliases can expand to.
const maxValues = 200_000

// setting is a type with a syntax of its own. Its error completes the sentence "<key> …".
type setting interface {
	parse(node *yaml.Node) error
}

// decoder fills structs from nodes by their yaml tags. yaml.v3's own cannot suggest a key, takes 1.5 for
// the integer 1, and refuses one string where a list is expected.
//
// A number must be positive unless its field has the tag zero:"ok". A string field may list its only
// values in the tag oneOf.
type decoder struct{ values int }

func decode(node *yaml.Node, into any) error {
	if node == nil {
		return nil
	}
	return new(decoder).value(node, reflect.ValueOf(into).Elem(), "", "")
}

func (d *decoder) value(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if d.values++; d.values > maxValues {
		return errorAt(node, "more than 200,000 values, the limit for one file")
	}
	if isNull(node) {
		return nil
	}
	if custom, ok := reflect.TypeAssert[setting](into.Addr()); ok {
		if err := custom.parse(node); err != nil {
			return errorAt(node, "%s %v", key, err)
		}
		return nil
	}
	switch into.Kind() {
	case reflect.Interface:
		return nil // accepted and unused
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(node, into.Elem(), key, tag)
	case reflect.Struct, reflect.Map:
		return d.mapping(node, into, key, tag)
	case reflect.Slice:
		return d.list(node, into, key, tag)
	default:
		if err := scalar(node, into, tag); err != nil {
			return errorAt(node, "%s %v", key, err)
		}
		return nil
	}
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	items = slices.DeleteFunc(slices.Clone(items), isNull)
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.value(item, into.Index(i), key, tag); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) mapping(node *yaml.Node, into reflect.Value, parent string, tag reflect.StructTag) error {
	if node.Kind != yaml.MappingNode {
		if parent == "" {
			return errorAt(node, "expected keys and values, such as `verify: make test`")
		}
		return errorAt(node, "%s must hold keys and values", parent)
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0], pair[1]
		key := strings.TrimPrefix(parent+"."+name.Value, ".")
		if first, twice := seen[name.Value]; twice {
			return errorAt(name, "%s is already set at line %d; keep one", key, first)
		}
		seen[name.Value] = name.Line
		var err error
		if into.Kind() == reflect.Map {
			err = d.entry(name, value, into, key, tag)
		} else {
			err = d.field(name, value, into, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entry(name, value *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) error {
	k, v := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	if err := d.value(name, k, key, ""); err != nil {
		return err
	}
	if err := d.value(value, v, key, tag); err != nil || isNull(value) {
		return err
	}
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	into.SetMapIndex(k, v)
	return nil
}

func (d *decoder) field(name, value *yaml.Node, into reflect.Value, key string) error {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if tag := field.Tag.Get("yaml"); tag != "" {
			fields[tag] = field
		}
	}
	field, known := fields[name.Value]
	if !known {
		return errorAt(name, "unknown key %q; %s", key, Suggest(name.Value, slices.Sorted(maps.Keys(fields))))
	}
	return d.value(value, into.FieldByIndex(field.Index), key, field.Tag)
}

func scalar(node *yaml.Node, into reflect.Value, tag reflect.StructTag) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("must be a single value; quote text that holds `: ` or starts with a bracket")
	}
	text := strings.TrimSpace(node.Value)
	switch into.Kind() {
	case reflect.Bool:
		truth, ok := parseBool(text)
		if !ok {
			return fmt.Errorf("must be true or false, not %q", text)
		}
		into.SetBool(truth)
	case reflect.Int, reflect.Float64:
		return number(text, into, tag.Get("zero") == "ok")
	default:
		if allowed := strings.Fields(tag.Get("oneOf")); len(allowed) > 0 && !slices.Contains(allowed, text) {
			return fmt.Errorf("cannot be %q; %s", text, Suggest(text, allowed))
		}
		into.SetString(text)
	}
	return nil
}

func number(text string, into reflect.Value, zeroOK bool) error {
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(n) || n > 1e12:
		return fmt.Errorf("must be a plain number, not %q", text)
	case n < 0 || n == 0 && !zeroOK:
		return fmt.Errorf("must be above zero, not %s", text)
	case into.Kind() == reflect.Float64:
		into.SetFloat(n)
	case n != math.Trunc(n):
		return fmt.Errorf("must be a whole number, not %s", text)
	default:
		into.SetInt(int64(n))
	}
	return nil
}

func parseBool(text string) (truth, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Suggest names the candidate that a misspelt word is closest to or, if none is close, all of them.
func Suggest(word string, candidates []string) string {
	const longestWord = 100
	best, least := "", len(word)/3+2
	for _, candidate := range candidates {
		if len(word) > longestWord {
			break
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return "use one of: " + strings.Join(candidates, ", ")
	}
	return fmt.Sprintf("did you mean %q?", best)
}
