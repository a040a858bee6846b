package redact

import (
	"strings"
	"testing"
)

func TestSpoken(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n  b *c*\r\n\r\nd": "a|b *c*|d",
		"```\nx\n```\na":        "a",
		"~~~\nx":                "",
		"> x\nlazy\n\na":        "a",
		"- x\n\n  y":            "",
		"a `b\nx` c\nd":         "a `b|d",
		"<!--\n\nx\n\n-->\na":   "a",
		"<blockquote>\n\nx\n\n</blockquote>\n\na":        "a",
		"<details>\n\nx\n\n</details>\n\n<pre>\nx</pre>": "",
	} {
		if got := strings.Join(Spoken(text), "|"); strings.ReplaceAll(got, "\r", "") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
