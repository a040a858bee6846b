package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Setting is one key and the value in force.
type Setting struct {
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
	Text   string          `json:"text"`   // the value as Set takes it
	Origin string          `json:"origin"` // default, inherited, file, kept, or the $VARIABLE that overrides it
	Help   string          `json:"help"`
}

// Get returns the setting of a key, those below a group such as limits, or all for "".
func Get(src Source, key string) ([]Setting, error) {
	cfg, err := Load(src)
	if err != nil {
		return nil, err
	}
	steps, _, err := parseKey(key)
	if err != nil {
		return nil, err
	}
	text, err := src.Read(FileName)
	if err != nil {
		return nil, err
	}
	l := lister{Decoder: &Decoder{EnvPrefix: "HB", kept: src.kept}, top: defaults()}
	l.Decode(text, &l.top)
	l.top.Status.InReview = cfg.Status.InReview // its default depends on the other columns
	l.top.Notify = cfg.NotifyTo.String()        // a URL is a secret

	key = steps.String()
	found := slices.DeleteFunc(l.list(), func(s Setting) bool {
		return key != "" && s.Key != key && !strings.HasPrefix(s.Key, key+".") && !strings.HasPrefix(s.Key, key+"[")
	})
	if len(found) == 0 {
		return nil, &Error{Key: key, Problem: "there is no such entry", Remedy: "list them with `hb config get`"}
	}
	return found, nil
}

type lister struct {
	*Decoder
	top      Config
	settings []Setting
}

func (l *lister) list() []Setting {
	l.add("", "", reflect.ValueOf(l.top))
	return l.settings
}

func (l *lister) add(key, help string, v reflect.Value) {
	origin := "default"
	if name, ok := l.variables[key]; ok {
		origin = "$" + name
	} else if slices.ContainsFunc(l.kept, func(k keptLimit) bool { return k.Key == key }) {
		origin = "kept"
	} else if _, ok := l.lines[key]; ok {
		origin = "file"
	}
	if v.Kind() == reflect.Pointer && v.IsNil() {
		name := key[strings.LastIndex(key, ".")+1:]
		if field, ok := fieldNamed(reflect.TypeFor[Config](), name); ok && name != key && name != "copy" {
			v, origin = reflect.ValueOf(l.top).FieldByIndex(field.Index), "inherited"
		}
		if v.Kind() == reflect.Pointer && v.IsNil() {
			v = reflect.Zero(v.Type().Elem())
		}
	}
	v = reflect.Indirect(v)
	switch {
	case v.Kind() == reflect.Struct:
		for field, value := range valuesOf(v) {
			l.add(joinKey(key, field.Tag.Get("yaml")), field.Tag.Get("jsonschema"), value)
		}
	case v.Kind() == reflect.Slice && v.Len() > 0 && v.Index(0).Kind() == reflect.Struct:
		for i := range v.Len() {
			l.add(fmt.Sprintf("%s[%d]", key, i), help, v.Index(i))
		}
	case v.Kind() == reflect.Map && v.Len() > 0:
		names := v.MapKeys()
		slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, name := range names {
			l.add(joinKey(key, name.String()), help, v.MapIndex(name))
		}
	default:
		text, value := display(v)
		l.settings = append(l.settings, Setting{Key: key, Value: value, Text: text, Origin: origin, Help: help})
	}
}

func display(v reflect.Value) (string, json.RawMessage) {
	value := v.Interface()
	text := fmt.Sprint(value)
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		text = strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
		if _, err := time.ParseDuration(text); err != nil {
			text = fmt.Sprint(value)
		}
		value = text
	case v.Kind() == reflect.Float64:
		text = strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case v.Kind() == reflect.Map:
		return "{}", json.RawMessage("{}")
	case v.Kind() == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = v.Index(i).String()
		}
		text, value = QuoteList(items), items
	}
	data, _ := json.Marshal(value) // loading admits no value that JSON lacks
	return text, data
}

// keyPath is a key's steps: names, and positions such as [0].
type keyPath []string

func (p keyPath) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[", "[") }

// parseKey follows a key such as repos[0].verify through the file's type, and returns the type of its value.
func parseKey(key string) (keyPath, reflect.Type, error) {
	var path keyPath
	t := reflect.TypeFor[Config]()
	for _, step := range strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return strings.ContainsRune(".[] ", r) }) {
		fail := func(remedy string) (keyPath, reflect.Type, error) {
			return nil, nil, &Error{Key: key, Problem: "unknown key", Remedy: remedy}
		}
		switch {
		case t.Kind() == reflect.Struct:
			field, ok := fieldNamed(t, step)
			if !ok {
				var names []string
				for field := range keysOf(t) {
					names = append(names, field.Tag.Get("yaml"))
				}
				return fail(Suggest(step, names))
			}
			t = field.Type
		case t.Kind() == reflect.Map:
			t = t.Elem()
		case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
			n, err := strconv.ParseUint(step, 10, 16)
			if err != nil {
				return fail(fmt.Sprintf("name an entry by its position, such as %s[0].%s", path, step))
			}
			t, step = t.Elem(), fmt.Sprintf("[%d]", n)
		default:
			return fail(path.String() + " has no keys below it")
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		path = append(path, step)
	}
	return path, t, nil
}
