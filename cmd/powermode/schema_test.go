package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"powermode/internal/config"
	"powermode/report"
)

var writeSchemas = flag.Bool("write-schemas", false, "write docs/schemas from the Go types")

const schemaDir = "../../docs/schemas"

// settingsSchema describes a file as package config reads it.
func settingsSchema(value any) *jsonschema.Schema {
	reflector := jsonschema.Reflector{FieldNameTag: "yaml", DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true}
	schema := reflector.Reflect(value)
	refine(schema, reflect.TypeOf(value), "")
	return schema
}

// refine adds what the decoder allows, and demands, beyond the types themselves.
func refine(schema *jsonschema.Schema, kind reflect.Type, tag reflect.StructTag) {
	switch {
	case kind == reflect.TypeFor[config.Duration]():
		*schema = jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+ ?(ms|s|m|h) ?)+$`}
	case kind == reflect.TypeFor[config.GlobsOrAll]():
		text := &jsonschema.Schema{Type: "string"}
		*schema = jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "boolean"}, text, {Type: "array", Items: text}}}
	case kind.Kind() == reflect.Pointer:
		refine(schema, kind.Elem(), tag)
	case kind.Kind() == reflect.Map:
		refine(schema.AdditionalProperties, kind.Elem(), tag)
	case kind.Kind() == reflect.Slice:
		*schema = jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema.Items, {Type: "array", Items: schema.Items}}}
	case kind.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(kind) {
			if property, ok := schema.Properties.Get(field.Tag.Get("yaml")); ok {
				refine(property, field.Type, field.Tag)
			} else {
				schema.Properties.Delete(field.Name)
			}
		}
	case (schema.Type == "integer" || schema.Type == "number") && tag.Get("zero") == "":
		schema.ExclusiveMinimum = "0"
	case schema.Type == "string":
		for value := range strings.FieldsSeq(tag.Get("oneOf")) {
			schema.Enum = append(schema.Enum, value)
		}
	}
}

func reportSchema() *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, ExpandedStruct: true, Mapper: func(kind reflect.Type) *jsonschema.Schema {
		if kind == reflect.TypeFor[float64]() { // the library cannot tell a price, which may be null
			return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "number"}, {Type: "null"}}}
		}
		return nil
	}}
	schema := reflector.Reflect(report.Report{})
	schema.Definitions["Part"].Required = []string{"type"} // only a tool part has the rest
	return schema
}

func TestSchemasAreCurrent(t *testing.T) {
	for name, schema := range map[string]*jsonschema.Schema{"task": settingsSchema(config.Task{}), "config": settingsSchema(config.File{}), "report": reportSchema()} {
		schema.Title = "powermode " + name
		want, err := json.MarshalIndent(schema, "", "  ")
		path := filepath.Join(schemaDir, name+".json")
		if want = append(want, '\n'); err == nil && *writeSchemas {
			err = os.WriteFile(path, want, 0o666)
		}
		if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what the Go types give (%v); run `make schemas`", path, err)
		}
	}
}

// validate checks YAML or JSON text against a committed schema.
func validate(t *testing.T, name string, text []byte) error {
	t.Helper()
	var value any
	schema, err := validator.NewCompiler().Compile(filepath.Join(schemaDir, name+".json"))
	if err == nil && json.Unmarshal(text, &value) != nil {
		err = yaml.Unmarshal(text, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestSchemasFitRealFiles(t *testing.T) {
	t.Parallel()
	const settings = `{"constraints": {"blockedCommands": "rm -rf"}, "permissions": {"*": "allow"}, "models": {"editor": ["a", "b"]}, "memory": {}}`
	const task = "verify: sh test.sh\ntimeout: 90s\nallowTestEdits: [a]\nscope: ['**']\nbudget: {tokens: 100000}\n"
	p := newProject(t, calcProject, files{config.FileName: settings})
	p.script(`editor: edit {"path": "calc.sh", "old": "$1 - $2", "new": "$1 + $2"}` + "\n and bash {}")
	r := p.powermode("run", p.task(task))
	r.want(t, 0, "passed/red_to_green")
	result, err := os.ReadFile(filepath.Join(r.out, report.JSONName))
	p.must(err)
	for name, text := range (files{"config": settings, "task": task, "report": string(result)}) {
		if err := validate(t, name, []byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, text := range (files{"config": `{"permissions": {"bash": "alow"}}`, "task": "verfy: x", "report": `{"schemaVersion": 1}`}) {
		if validate(t, name, []byte(text)) == nil {
			t.Errorf("the %s schema takes %s", name, text)
		}
	}
}
