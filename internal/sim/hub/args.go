package hub

import (
	"slices"
	"time"
)

// args holds a field's arguments, or an input object. A missing or null
// value reads as the zero value.
type args map[string]any

func (a args) has(name string) bool { return a[name] != nil }

func (a args) text(name string) string {
	s, _ := a[name].(string)
	return s
}

func (a args) textOr(name, fallback string) string {
	if a.has(name) {
		return a.text(name)
	}
	return fallback
}

// optionalText tells a missing value, which is nil, from an empty one.
func (a args) optionalText(name string) *string {
	if s, ok := a[name].(string); ok {
		return &s
	}
	return nil
}

func (a args) flag(name string) bool { return a[name] == true }

// number reads both a literal and a JSON variable.
func (a args) number(name string) int {
	if n, ok := a[name].(int64); ok {
		return int(n)
	}
	n, _ := a[name].(float64)
	return int(n)
}

func (a args) time(name string) time.Time {
	t, _ := time.Parse(time.RFC3339, a.text(name))
	return t
}

func (a args) object(name string) args {
	m, _ := a[name].(map[string]any)
	return m
}

func (a args) texts(name string) []string { return listOf[string](a[name]) }

func (a args) objects(name string) []map[string]any { return listOf[map[string]any](a[name]) }

// allows reports whether a list argument is absent or holds value.
func (a args) allows(name, value string) bool {
	return !a.has(name) || slices.Contains(a.texts(name), value)
}

// listOf takes a lone value as a list of one, as GraphQL does.
func listOf[T any](v any) []T {
	list, ok := v.([]any)
	if !ok {
		list = []any{v}
	}
	var out []T
	for _, element := range list {
		if t, ok := element.(T); ok {
			out = append(out, t)
		}
	}
	return out
}
