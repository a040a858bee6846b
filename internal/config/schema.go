package config

import (
	"encoding/json"
	"hb/internal/harness"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes config.yaml to editors.
func Schema() *jsonschema.Schema {
	f := defaults()
	f.Status.InReview = DefaultStatus().InReview
	s := SchemaOf("hb's config.yaml", f)
	s.Required, s.Type, s.Types = []string{"version", "repo"}, "object", nil
	keys := s.Properties
	keys["version"] = &jsonschema.Schema{Description: keys["version"].Description, Enum: []any{Version}}
	keys["repos"].Items.Required = []string{"repo"}
	keys["prices"].Items.Required = []string{"model", "input", "cached", "output"}
	keys["apps"].Items.Required = []string{"id"}
	keys["triage"].Types = append(keys["triage"].Types, "boolean")
	keys["triage"].Not = &jsonschema.Schema{Enum: []any{true}}
	keys["notify"].Examples = []any{"desktop", "off"}
	OneOf(keys["harness"], harness.Names())
	OneOf(keys["repos"].Items.Properties["harness"], harness.Names())
	OneOf(keys["quiet"].Properties["allow"], quietAllows())
	return s
}

// SchemaOf describes what a Decoder reads into a struct that holds these defaults.
// It is draft 7, which editors know best.
func SchemaOf[T any](title string, defaults T) *jsonschema.Schema {
	s := describe(reflect.ValueOf(defaults))
	s.Schema, s.Title = "http://json-schema.org/draft-07/schema#", title
	return s
}

// OneOf narrows the schema of a string to these options.
func OneOf(s *jsonschema.Schema, options []string) {
	s.Types = nil
	for _, option := range options {
		s.Enum = append(s.Enum, option)
	}
}

// describe follows Decoder.value. The patterns are for what an editor's YAML takes as text: 20_000, yes.
func describe(v reflect.Value) *jsonschema.Schema {
	t := v.Type()
	s := &jsonschema.Schema{}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return describe(reflect.Zero(t.Elem()))
	case kind == reflect.Struct:
		s.Types, s.Properties = []string{"object"}, map[string]*jsonschema.Schema{}
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		s.PatternProperties = map[string]*jsonschema.Schema{"^<<$": {}}
		for field, value := range valuesOf(v) {
			name, key := field.Tag.Get("yaml"), describe(value)
			key.Description, key.Default = field.Tag.Get("jsonschema"), defaultOf(value)
			s.Properties[name], s.PropertyOrder = key, append(s.PropertyOrder, name)
		}
	case kind == reflect.Map:
		s.Types, s.AdditionalProperties = []string{"object"}, describe(reflect.Zero(t.Elem()))
	case kind == reflect.Slice:
		s.Types, s.Items, s.MaxItems = []string{"array", "string"}, describe(reflect.Zero(t.Elem())), new(maxEntries)
		if t.Elem().Kind() == reflect.Struct {
			s.Types = []string{"array"}
		}
	case kind == reflect.String:
		s.Types = []string{"string", "number", "boolean"}
	case kind == reflect.Bool:
		s.Types, s.Pattern = []string{"boolean", "string"}, `^(true|false|yes|no|on|off)$`
	case t == reflect.TypeFor[time.Duration]():
		s.Types, s.Pattern = []string{"string"}, `^([0-9]*\.?[0-9]+ *(ms|[hmsHMS]) *)+$`
	case kind == reflect.Float64:
		s.Types, s.Pattern, s.ExclusiveMinimum = []string{"number", "string"}, `^[0-9][0-9_]*(\.[0-9]+)?$`, new(0.0)
		if t == reflect.TypeFor[rate]() {
			s.Minimum, s.ExclusiveMinimum = new(0.0), nil
		}
	default:
		s.Types, s.Pattern, s.Minimum = []string{"integer", "string"}, `^[1-9][0-9_]*$`, new(1.0)
	}
	s.Types = append(s.Types, "null") // a key with no value has its default
	return s
}

func defaultOf(v reflect.Value) json.RawMessage {
	if v.Kind() == reflect.Struct || v.IsZero() && v.Kind() != reflect.Bool {
		return nil
	}
	_, value := display(v)
	return value
}
