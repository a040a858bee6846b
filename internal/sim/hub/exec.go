package hub

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
)

// executor runs one checked operation and writes its data as JSON.
type executor struct {
	*call
	*operation
	out    bytes.Buffer
	path   []any
	errors []apiError
}

// selected is a field with the selections of all that share its alias.
type selected struct {
	*ast.Field
	below ast.SelectionSet
}

func (x *executor) collect(kind string, set ast.SelectionSet, into []selected) []selected {
	for _, selection := range set {
		f, condition, inner := x.unfold(selection)
		if f == nil {
			if x.schema.is(kind, condition) {
				into = x.collect(kind, inner, into)
			}
		} else if n := slices.IndexFunc(into, func(s selected) bool { return s.Alias == f.Alias }); n >= 0 {
			into[n].below = slices.Concat(into[n].below, f.SelectionSet)
		} else {
			into = append(into, selected{f, f.SelectionSet})
		}
	}
	return into
}

func (x *executor) object(o object, set ast.SelectionSet) {
	x.out.WriteByte('{')
	siblings := x.collect(o.typename(), set, nil)
	for n, f := range siblings {
		if n > 0 {
			x.out.WriteByte(',')
		}
		x.out.WriteString(`"` + f.Alias + `":`)
		x.siblings = siblings
		x.under(f.Alias, x.resolve(o, f.Field), f.below)
	}
	x.out.WriteByte('}')
}

func (x *executor) resolve(o object, f *ast.Field) any {
	if f.Name == "__typename" {
		return o.typename()
	}
	def := x.schema.types[o.typename()][f.Name]
	if def == nil {
		return undefinedField(o.typename(), f.Name)
	}
	a := x.arguments(f.Arguments)
	x.args = a
	v := def.resolve(o, x.call)
	if element, ok := def.connection(); ok && reflect.ValueOf(v).Kind() == reflect.Slice {
		return either(cutPage(element, v, a))
	}
	return v
}

func (c *call) alsoSelects(name string) bool {
	return slices.ContainsFunc(c.siblings, func(s selected) bool { return s.Name == name })
}

// either turns Go's two results into a resolver's one.
func either[T any](v T, err error) any {
	if err != nil {
		return err
	}
	return v
}

func orNull[T comparable](v T) any {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

func (x *executor) under(step, v any, set ast.SelectionSet) {
	x.path = append(x.path, step)
	x.value(v, set)
	x.path = x.path[:len(x.path)-1]
}

func (x *executor) value(v any, set ast.SelectionSet) {
	r := reflect.ValueOf(v)
	if v == nil || r.Kind() == reflect.Pointer && r.IsNil() || v == (time.Time{}) {
		x.out.WriteString("null")
		return
	}
	if r.Kind() == reflect.Slice {
		x.out.WriteByte('[')
		for n := range r.Len() {
			if n > 0 {
				x.out.WriteByte(',')
			}
			x.under(n, r.Index(n).Interface(), set)
		}
		x.out.WriteByte(']')
		return
	}
	switch v := v.(type) {
	case error:
		e := asAPIError(v)
		e.Path = slices.Clone(x.path)
		x.errors = append(x.errors, e)
		x.out.WriteString("null")
	case object:
		x.object(v, set)
	default:
		text, _ := json.Marshal(v) // strings, numbers, booleans and times cannot fail
		x.out.Write(text)
	}
}

// onlyRateLimit is the part of the operation that a dry run answers.
func (x *executor) onlyRateLimit() (set ast.SelectionSet) {
	for _, f := range x.collect(x.root, x.set, nil) {
		if f.Name == "rateLimit" {
			set = append(set, f.Field)
		}
	}
	return set
}
