package config

import (
	"strconv"
	"strings"
	"unicode"

	"hb/internal/job"
)

// Quote spells s as a YAML value, in quotes only if it needs them. YAML's own
// encoder would write an emoji as an escape that nobody can read.
func Quote(s string) string {
	keywords := []string{"null", "true", "false", "yes", "no", "on", "off"}
	if IsName(s, " -_./") && unicode.IsLetter(rune(s[0])) && !strings.HasSuffix(s, " ") && !job.HasName(keywords, s) {
		return s
	}
	return strconv.Quote(s)
}

// QuoteList spells a YAML list on one line.
func QuoteList(list []string) string {
	quoted := make([]string, len(list))
	for i, s := range list {
		quoted[i] = Quote(s)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
