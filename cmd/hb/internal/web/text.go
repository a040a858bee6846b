package web

import (
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hb/internal/job"
)

// commonFuncs are known to every template.
func commonFuncs() template.FuncMap {
	return template.FuncMap{"markdown": markdown, "tone": tone, "ago": ago, "plural": job.Plural, "sentence": sentence, "add": func(a, b int) int { return a + b }}
}

// sentence starts text with a capital.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 || strings.HasPrefix(text, "hb ") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return job.Plural(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return job.Plural(int(d.Hours()), "hour") + " ago"
	default:
		return job.Plural(int(d.Hours()/24), "day") + " ago"
	}
}
