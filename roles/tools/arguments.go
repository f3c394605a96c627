package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai/jsonschema"

	"powermode/internal/config"
	"powermode/internal/lazy"
)

// Arguments reads a call's input as its tool does. What is plainly meant is understood, since a refusal costs a step.
func Arguments[Args any](input string) (Args, error) {
	return parseArgs[Args](input, schemaOf[Args]())
}

func schemaOf[Args any]() *jsonschema.Definition {
	definition, err := jsonschema.GenerateSchemaForType(*new(Args))
	if err != nil {
		panic(err)
	}
	definition.AdditionalProperties = nil // costs tokens in every request, and is enforced here anyway
	return definition
}

// translator is arguments that other agents' tools take in another form.
type translator interface{ translate(given map[string]any) }

func parseArgs[Args any](input string, schema *jsonschema.Definition) (args Args, err error) {
	var value any
	err = json.Unmarshal([]byte(input), &value)
	given, isObject := asMeant(value, *schema).(map[string]any)
	if !isObject {
		text := "the arguments must be one JSON object with " + strings.Join(schema.Required, ", ")
		if err != nil {
			return args, fmt.Errorf("%s (%w)", text, err)
		}
		return args, errors.New(text)
	}
	if own, ok := any(args).(translator); ok {
		own.translate(given)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := schema.Properties[name]; !known && !slices.Contains(remarks, name) {
			names := slices.Sorted(maps.Keys(schema.Properties))
			return args, fmt.Errorf("unknown parameter %q; %s", name, config.Suggest(name, names))
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil && !isPointer[Args](name) {
			return args, fmt.Errorf("parameter %q is required", name)
		}
	}
	encoded, _ := json.Marshal(given) // it was decoded from JSON
	err = json.Unmarshal(encoded, &args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name, _, _ := strings.Cut(wrong.Field, ".")
		shape, _ := json.Marshal(schema.Properties[name])
		return args, fmt.Errorf("parameter %q cannot be a %s; its schema is %s", wrong.Field, wrong.Value, shape)
	}
	return args, err
}

// remarks are parameters that only tell a person what a call is for.
var remarks = []string{"description", "explanation"}

// asMeant gives a value the type that its schema asks for, where that can be done in only one way.
func asMeant(value any, schema jsonschema.Definition) any {
	if text, quoted := value.(string); quoted && schema.Type != jsonschema.String {
		if schema.Type == jsonschema.Boolean {
			text = strings.ToLower(text)
		}
		if text == "" {
			return nil
		}
		_ = json.Unmarshal([]byte(text), &value) // what is not JSON stays text
	}
	switch given := value.(type) {
	case nil:
	case []any:
		for i := 0; i < len(given) && schema.Items != nil; i++ {
			given[i] = asMeant(given[i], *schema.Items)
		}
	case map[string]any:
		if schema.Items != nil {
			return []any{asMeant(given, *schema.Items)}
		}
		return fieldsAsMeant(given, schema.Properties)
	case float64:
		// Only a small whole number is sure to be spelt as it was.
		if schema.Type == jsonschema.String && given == math.Trunc(given) && math.Abs(given) < 1e9 {
			return fmt.Sprint(int(given))
		}
	case string:
		if schema.Items != nil {
			return []any{given}
		}
	}
	return value
}

func fieldsAsMeant(given map[string]any, fields map[string]jsonschema.Definition) map[string]any {
	maps.DeleteFunc(given, func(_ string, value any) bool { return value == nil })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		meant := name
		if _, known := fields[name]; !known {
			for _, own := range meanings(name) {
				if _, known := fields[own]; known && given[own] == nil {
					meant = own
					break
				}
			}
		}
		if field, known := fields[meant]; known {
			value := given[name]
			delete(given, name)
			given[meant] = asMeant(value, field)
		}
	}
	return given
}

var nameFiller = lazy.Regexp(`^(file|replace|line)_?|_?(string|str|text|line)$`)

// otherNames gives, for the names of other agents' parameters, those that they may stand for here.
var otherNames = map[string][]string{
	"file": {"path"}, "filename": {"path"}, "cmd": {"command"},
	"contents": {"content"}, "text": {"content"}, "file_text": {"content"},
	"search": {"old", "pattern"}, "find": {"old"}, "replace": {"new"}, "replacement": {"new"}, "replace_text": {"new"},
	"query": {"pattern"}, "regex": {"pattern"},
}

// meanings lists what an unknown parameter may be. Some words say nothing, as in file_path, oldString and start_line.
func meanings(name string) []string {
	name = strings.ToLower(name)
	bare := nameFiller().ReplaceAllString(name, "")
	return slices.Concat(otherNames[name], []string{bare}, otherNames[bare])
}

func isPointer[Args any](name string) bool {
	for field := range reflect.TypeFor[Args]().Fields() {
		if field.Tag.Get("json") == name {
			return field.Type.Kind() == reflect.Pointer
		}
	}
	return false
}
