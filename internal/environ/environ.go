// Package environ reads and filters lists of environment variables.
package environ

import (
	"os"
	"slices"
	"strings"
)

// List holds entries of the form NAME=value. Of two with one name, the later counts.
type List []string

// Own takes the named variables from hb's own environment.
func Own(names ...string) List {
	var l List
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			l = append(l, name+"="+value)
		}
	}
	return l
}

// Get returns a variable's value, or "" if it is not set.
func (l List) Get(name string) string {
	for _, entry := range slices.Backward(l) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks the named variables.
func (l List) Without(names ...string) List {
	return slices.DeleteFunc(slices.Clone(l), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Compact drops the entries that a later one overrides. Programs disagree on which of two would count.
func (l List) Compact() List {
	var kept List
	seen := map[string]bool{}
	for _, entry := range slices.Backward(l) {
		name, _, _ := strings.Cut(entry, "=")
		if !seen[name] {
			kept = append(kept, entry)
		}
		seen[name] = true
	}
	slices.Reverse(kept)
	return kept
}
