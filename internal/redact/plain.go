package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// escapes matches control sequences, control strings such as window titles, and short escapes.
var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\a\x1b\n]*(\a|\x1b\\)|\x1b[ -/]*[0-~]`)
})

// Plain makes text safe for a terminal. It drops invalid UTF-8, escape
// sequences, the characters that reorder a line, and all control characters
// but newline and tab.
func Plain(text string) string {
	text = strings.ToValidUTF8(text, "")
	if strings.ContainsAny(text, "\x1b\u009b") {
		text = escapes().ReplaceAllString(text, "")
	}
	return drop(text, func(r rune) bool { return isControl(r) || unicode.Is(unicode.Bidi_Control, r) })
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func drop(text string, unwanted func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unwanted(r) {
			return -1
		}
		return r
	}, text)
}
