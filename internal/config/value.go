package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Argv is a program and its arguments. No shell reads it: written as one
// string, it is split at commas if one follows the program, and otherwise at spaces.
type Argv []string

// value converts a node to what a field of type t holds. It returns nil for
// an empty node, and for a wrong one, which it records.
func (d *Decoder) value(key string, n *yaml.Node, t reflect.Type) any {
	n = resolve(n)
	if d.misread(key, n) || isNull(n) {
		return nil
	}
	if t == reflect.TypeFor[Triage]() && n.Kind == yaml.ScalarNode {
		d.triageSwitch(key, n)
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.value(key, n, t.Elem())
	case reflect.Struct, reflect.Map:
		return d.mapping(key, n, t)
	case reflect.Slice:
		return d.list(key, n, t)
	}
	if n.Kind != yaml.ScalarNode {
		d.Fail(key, "takes a single value", "write one, in quotes if it holds brackets or a colon")
		return nil
	}
	value, remedy, err := scalar(strings.TrimSpace(n.Value), t)
	if err != nil {
		d.Fail(key, fmt.Sprintf("%q %v", n.Value, err), remedy)
		return nil
	}
	return value
}

func (d *Decoder) mapping(path string, n *yaml.Node, t reflect.Type) any {
	var names []string
	if t.Kind() == reflect.Struct {
		for field := range keysOf(t) {
			names = append(names, field.Tag.Get("yaml"))
		}
	}
	if n.Kind != yaml.MappingNode {
		example := "NAME"
		if slices.Contains(names, "usd") { // a lone number is most often meant as dollars
			example = "usd"
		} else if len(names) > 0 {
			example = names[0]
		}
		d.Fail(path, "must hold keys with values", fmt.Sprintf("write it like {%s: VALUE}", example))
		return nil
	}
	values, seen := map[string]any{}, map[string]int{}
	for _, pair := range Pairs(n) {
		name := strings.ToLower(strings.TrimSpace(pair[0].Value))
		key := joinKey(path, name)
		d.lines[key] = pair[0].Line
		if first, twice := seen[name]; twice {
			d.Fail(key, fmt.Sprintf("is already set on line %d", first), "keep one of the two")
			continue
		}
		seen[name] = pair[0].Line

		var value any
		switch {
		case slices.Contains(names, name):
			field, _ := fieldNamed(t, name)
			value = d.value(key, pair[1], field.Type)
		case t.Kind() == reflect.Map:
			value = d.value(key, pair[1], t.Elem())
		default:
			d.Fail(key, "unknown key", d.suggestKey(name, names))
		}
		if value != nil {
			values[name] = value
		}
	}
	return values
}

// suggestKey also knows a key that is spelled right and indented wrong.
func (d *Decoder) suggestKey(name string, siblings []string) string {
	var elsewhere []string
	for _, key := range slices.Sorted(maps.Keys(d.keys)) {
		if key == name || strings.HasSuffix(key, "."+name) {
			elsewhere = append(elsewhere, nested(key))
		}
	}
	if len(elsewhere) == 0 || Nearest(name, siblings) != "" {
		return Suggest(name, siblings)
	}
	return "it belongs elsewhere: at the top level, write " + strings.Join(elsewhere, " or ")
}

// nested spells a.b.c as `a: {b: {c: VALUE}}`.
func nested(key string) string {
	return "`" + strings.ReplaceAll(key, ".", ": {") + ": VALUE" + strings.Repeat("}", strings.Count(key, ".")) + "`"
}

func (d *Decoder) list(key string, n *yaml.Node, t reflect.Type) any {
	isArgv := t == reflect.TypeFor[Argv]()
	items := n.Content
	switch {
	case n.Kind == yaml.SequenceNode:
	case n.Kind == yaml.ScalarNode && isArgv && !commaFollowsProgram(n.Value):
		if strings.ContainsAny(n.Value, "\"'|&;<>$`\\") {
			d.Fail(key, "is not run by a shell", `write a list, such as [sh, -c, "agent | tee log"]`)
			return nil
		}
		return strings.Fields(n.Value)
	case n.Kind == yaml.ScalarNode && strings.IndexAny(n.Value, "-•–") == 0 && n.Style == 0:
		d.Fail(key, "is not a YAML list", "start each entry with a dash and a space, or write [a, b]")
		return nil
	case n.Kind == yaml.ScalarNode:
		// Read as one entry, `protected_paths: a, b` would protect neither.
		items = nil
		for item := range strings.FieldsFuncSeq(n.Value, func(r rune) bool { return r == ',' || r == '\n' }) {
			items = append(items, plainNode(strings.TrimSpace(item)))
		}
	default:
		items = []*yaml.Node{n}
	}

	if len(items) > maxEntries {
		d.Fail(key, fmt.Sprintf("has more than %d entries", maxEntries), "shorten the list")
		return nil
	}
	if t.Elem().Kind() == reflect.Struct {
		entries := make([]any, len(items))
		for i, item := range items {
			entry := fmt.Sprintf("%s[%d]", key, i)
			d.lines[entry] = item.Line
			entries[i] = d.value(entry, item, t.Elem())
		}
		return entries
	}
	texts := []string{}
	for _, item := range items {
		item = resolve(item)
		switch {
		case d.misread(key, item):
			return nil
		case item.Kind != yaml.ScalarNode:
			d.Fail(key, "takes a list of plain values", "write it like [a, b]")
			return nil
		case isArgv:
			texts = append(texts, item.Value)
		case strings.TrimSpace(item.Value) != "":
			texts = append(texts, strings.TrimSpace(item.Value))
		}
	}
	return texts
}

func commaFollowsProgram(command string) bool {
	program, _, found := strings.Cut(command, ",")
	return found && len(strings.Fields(program)) == 1
}

// scalar parses text as a t. Every number in hb's files but a price is a count or a
// limit, so it must be above zero: there is no value for "unlimited".
func scalar(text string, t reflect.Type) (value any, remedy string, err error) {
	var size float64
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case t.Kind() == reflect.String:
		return text, "", nil
	case t.Kind() == reflect.Bool:
		if truth, ok := ParseBool(text); ok {
			return truth, "", nil
		}
		return nil, "write true or false", errors.New("is neither true nor false")
	case t == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil {
			if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
				return nil, fmt.Sprintf("write %[1]ss, %[1]sm or %[1]sh", text), errors.New("has no unit")
			}
			return nil, "write it like 90s, 45m or 1h30m", errors.New("is not a duration")
		}
		value, size = duration, float64(duration)
	case t.Kind() == reflect.Float64:
		size, err = strconv.ParseFloat(digits, 64)
		if err != nil || math.IsNaN(size) || math.IsInf(size, 0) {
			return nil, "write it like 10 or 2.50, with no currency sign", errors.New("is not a number")
		}
		value = size
	default:
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return nil, "write it in digits alone", errors.New("is not a whole number")
		}
		value, size = n, float64(n)
	}
	switch isRate := t == reflect.TypeFor[rate](); {
	case isRate && size < 0:
		return nil, "write 0 for a model that is free", errors.New("is below zero")
	case !isRate && size <= 0:
		return nil, "raise it, or leave the key out for its default", errors.New("must be above zero")
	}
	return value, "", nil
}
