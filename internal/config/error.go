package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error is one mistake in the configuration or in a persona. Loading reports
// all that it finds, joined; errors.As with a *Error finds the first.
type Error struct {
	File    string // or the variable that overrides the key
	Key     string
	Problem string
	Remedy  string
	Line    int // 0 when unknown
}

func (e *Error) Error() string {
	var b strings.Builder
	if e.File != "" {
		b.WriteString(e.File)
		if e.Line > 0 {
			fmt.Fprintf(&b, ":%d", e.Line)
		}
		b.WriteString(": ")
	}
	if e.Key != "" {
		b.WriteString(e.Key + ": ")
	}
	b.WriteString(e.Problem)
	if e.Remedy != "" {
		b.WriteString("; " + e.Remedy)
	}
	return b.String()
}

// Nearest returns the option that name is likely a misspelling of, or "".
func Nearest(name string, options []string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	nearest, least := "", 3
	for _, option := range options {
		lower := strings.ToLower(option)
		distance := levenshtein.ComputeDistance(name, lower)
		// Any two short words are two edits apart: "cto" is near "ceo", "cfa" is not.
		if distance == 2 && len(name) < 5 && !swapped(name, lower) {
			continue
		}
		if distance < least {
			nearest, least = option, distance
		}
	}
	return nearest
}

// swapped reports whether exchanging two neighbouring letters of a gives b.
func swapped(a, b string) bool {
	for i := 1; i < len(a); i++ {
		if a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b {
			return true
		}
	}
	return false
}

// Suggest words the remedy for a name that is not among the options.
func Suggest(name string, options []string) string {
	if near := Nearest(name, options); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "use one of " + strings.Join(options, ", ")
}
