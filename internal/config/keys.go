package config

import (
	"iter"
	"reflect"
)

// keysOf yields the fields of a struct that have a key in the file.
func keysOf(t reflect.Type) iter.Seq[reflect.StructField] {
	return func(yield func(reflect.StructField) bool) {
		for field := range t.Fields() {
			if field.Tag.Get("yaml") != "-" && !yield(field) {
				return
			}
		}
	}
}

// valuesOf yields those fields with their values.
func valuesOf(v reflect.Value) iter.Seq2[reflect.StructField, reflect.Value] {
	return func(yield func(reflect.StructField, reflect.Value) bool) {
		for field := range keysOf(v.Type()) {
			if !yield(field, v.FieldByIndex(field.Index)) {
				return
			}
		}
	}
}

func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	for field := range keysOf(t) {
		if field.Tag.Get("yaml") == name {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func joinKey(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
