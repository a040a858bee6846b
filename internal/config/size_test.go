package config

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// oversized maps files past a limit to their refusals. Written out, the aliases would never end.
func oversized() map[string]string {
	const aliases = "larger than 1 MiB with its aliases written out; use fewer"
	return map[string]string{
		"a0: &a0 [x]\n" + numbered("a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n", 80):      aliases,
		"a0: &a0 {}\n" + numbered("a%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d]}\n", 80): aliases,
		"env: &a [*a]": aliases,
		"verify: &a " + strings.Repeat("x", 30_000) + "\nenv: [" + strings.Repeat("*a, ", 99) + "]": aliases,
		"repos:\n" + numbered("- repo: a/r%[2]d\n", maxEntries+1):                                   "line 4: has more than 500 entries; shorten",
		"env: " + numbered("V%[2]d,", maxEntries+1):                                                 "env: has more than 500 entries; shorten",
		numbered("key%[2]d: 1\n", maxEntries):                                                       "has more than 500 entries",
		numbered("key%[2]d: 1\n", 400):                                                              "has more mistakes; correct these first",
	}
}

func TestSizes(t *testing.T) {
	for text, want := range oversized() {
		_, loadErr := load(head + text)
		_, editErr := Edit(Source{}, head+text, "slots", "2")
		for _, err := range []error{loadErr, editErr} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "\n") > maxMistakes {
				t.Errorf("%.40q: got %.300v, want %q", text, err, want)
			}
		}
	}
	if c := mustLoad(t, head+"repos:\n"+numbered("- repo: a/r%[2]d\n", maxEntries)); len(c.Repos) != maxEntries+1 {
		t.Errorf("got %d repositories", len(c.Repos))
	}
}

func BenchmarkRefusals(b *testing.B) {
	files := oversized()
	for b.Loop() {
		for text := range files {
			if _, err := load(head + text); err == nil {
				b.Fatal("loaded")
			}
		}
	}
}
