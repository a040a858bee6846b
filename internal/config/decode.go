package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// Decoder reads one YAML file into a struct with yaml tags, and collects the
// mistakes in it, its own and those that its user finds afterwards.
//
// Viper layers the defaults, the file and the variables. The Decoder checks each
// value first, because viper overlooks unknown keys that are empty, reads the
// duration 30 as nanoseconds and the command `true` as "1".
type Decoder struct {
	File string // as messages name it
	// EnvPrefix, if set, lets PREFIX_A_B override the key a.b.
	EnvPrefix string

	text      []string                // the file, line by line
	keys      map[string]reflect.Type // every key outside a list, by its dotted path
	lines     map[string]int          // the keys that the file sets
	variables map[string]string       // the keys that a variable sets
	kept      []keptLimit             // they win over the file, and the variables over them
	mistakes  []*Error
}

// Decode sets the fields of *into that the text or a variable gives a valid
// value, and leaves the others alone. It reports whether the text was YAML.
func (d *Decoder) Decode(text string, into any) bool {
	t := reflect.TypeOf(into).Elem()
	d.keys, d.lines, d.variables = map[string]reflect.Type{}, map[string]int{}, map[string]string{}
	d.text = strings.Split(text, "\n")
	v := viper.New()
	d.declare(v, "", reflect.ValueOf(into).Elem())

	root, err := ParseYAML(text)
	if large, ok := errors.AsType[*Error](err); ok {
		d.Fail("", large.Problem, large.Remedy)
		return false
	} else if err != nil {
		d.Fail("", strings.TrimPrefix(err.Error(), "yaml: "),
			"correct the YAML: indent with spaces, remove any ``` lines, and put quotes around a value that starts with * or @ or holds \": \"")
		return false
	}
	values, _ := d.value("", root, t).(map[string]any)
	err = v.MergeConfigMap(values)
	variables := d.bindVariables(v)
	for _, k := range d.kept {
		if t, known := d.keys[k.Key]; known && d.variables[k.Key] == "" {
			v.Set(k.Key, d.value(k.Key, plainNode(k.Value), t))
		}
	}
	err = errors.Join(err, v.Unmarshal(into, viper.DecodeHook(variables.convert), func(c *mapstructure.DecoderConfig) { c.TagName = "yaml" }))
	if err != nil {
		d.Fail("", err.Error(), "")
	}
	return err == nil
}

// Fail records a mistake in a key. A key's first mistake hides its later ones,
// which follow from it.
func (d *Decoder) Fail(key, problem, remedy string) {
	e := &Error{File: d.File, Line: d.lines[key], Key: key, Problem: problem, Remedy: remedy}
	if name, ok := d.variables[key]; ok {
		e.File, e.Line = "$"+name, 0
	}
	if len(d.mistakes) == maxMistakes {
		e = &Error{File: d.File, Problem: "has more mistakes", Remedy: "correct these first"}
	}
	if len(d.mistakes) <= maxMistakes && !slices.ContainsFunc(d.mistakes, func(m *Error) bool { return m.Key == e.Key && m.File == e.File }) {
		d.mistakes = append(d.mistakes, e)
	}
}

// Err joins the mistakes recorded so far.
func (d *Decoder) Err() error {
	errs := make([]error, len(d.mistakes))
	for i, m := range d.mistakes {
		errs[i] = m
	}
	return errors.Join(errs...)
}

// Choose returns the option that value names, ignoring case. For any other
// value it records a mistake.
func (d *Decoder) Choose(key, value string, options []string) string {
	lower := strings.ToLower(value)
	if !slices.Contains(options, lower) {
		d.Fail(key, fmt.Sprintf("unknown value %q", value), Suggest(value, options))
	}
	return lower
}

// declare lists the keys of a struct, and moves the defaults that it holds into viper.
func (d *Decoder) declare(v *viper.Viper, path string, defaults reflect.Value) {
	for field, value := range valuesOf(defaults) {
		key := joinKey(path, field.Tag.Get("yaml"))
		d.keys[key] = field.Type
		if value.Kind() == reflect.Struct {
			d.declare(v, key, value)
		} else if !value.IsZero() {
			v.SetDefault(key, value.Interface())
			value.SetZero()
		}
	}
}

// readVariables maps the text of a variable, and the type of its key, to its checked value.
type readVariables map[variable]any

type variable struct {
	text string
	as   reflect.Type
}

// convert is viper's hook from a variable's text to its value.
func (read readVariables) convert(_, to reflect.Type, data any) (any, error) {
	if text, isText := data.(string); isText && read[variable{text, to}] != nil {
		return read[variable{text, to}], nil
	}
	return data, nil
}

// bindVariables lets the valid variables override their keys. An empty one counts
// as unset, because that is how CI systems pass a variable that nobody defined.
func (d *Decoder) bindVariables(v *viper.Viper) readVariables {
	if d.EnvPrefix == "" {
		return nil
	}
	read := readVariables{}
	for _, key := range slices.Sorted(maps.Keys(d.keys)) {
		t := d.keys[key]
		name := d.EnvPrefix + "_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		text := strings.TrimSpace(os.Getenv(name))
		// HB_VERSION is what an install script would call the version of hb.
		if text == "" || key == "version" || t.Kind() == reflect.Struct {
			continue
		}
		d.variables[key], d.text = name, strings.Split(text, "\n")
		node, err := variableNode(text, t)
		if err != nil {
			d.Fail(key, "is not a list", "write it like [a, b]")
		} else if value := d.value(key, node, t); value != nil {
			read[variable{os.Getenv(name), t}] = value
			v.MustBindEnv(key, name)
		}
	}
	return read
}

// variableNode reads a variable as plain text, so that a shell command needs
// no YAML quoting. A list is `a,b` or `[a, b]`.
func variableNode(text string, t reflect.Type) (*yaml.Node, error) {
	if t.Kind() == reflect.Slice && strings.HasPrefix(text, "[") {
		return ParseYAML(text)
	}
	return plainNode(text), nil
}
