package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	quantity = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-?[\d._,]{1,15}(?i:ms|s|m|h|d|[kmg]i?b| ?(second|minute|hour|day|week)s?)?|\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?)$`)
	})
	// A base64 secret may start with a slash too, so a path must start with a lower-case name or Users.
	absolutePath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((~|\.\.?|/[a-z.]{3,}|/Users|/Library|/Volumes)/[^\n+=]*|/[a-z_-]+(\.\w+)?|[A-Z]:\\.*)$`)
	})
	// These count only in a value that reads as words.
	place = sync.OnceValue(func() *regexp.Regexp {
		const host = `([\w.-]+@)?(localhost|[\d.]{7,15}|[a-z\d.-]+\.([a-z]{2}|com|net|org|dev|app|cloud|local|localhost|internal|test|example|svc))(:\d+)?`
		const file = `[\w./-]+\.(pem|key|crt|pub|p8|p12|pfx|jks|json|ya?ml|toml|txt|env)`
		return regexp.MustCompile(`^(` + host + `|[a-z][\w-]*:\d{2,5}|[a-z][a-z\d+]*://[^@]*|` + file + `|[a-z._-]+(/[a-z._-]*)+)$`)
	})
	variableReference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\$?\{.*\}|\$\(.*\)|<.*>|%[sv]|%\w+%|%\(\w+\)s|[*xX.]+)$`)
	})
	fillMeIn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(change|replace)[ _-]?(me|this|it)|^your[ _-]|[ _-]here$|placeholder|^not[ _-]?(set|used|needed)$`)
	})
)

// isOrdinary reports whether a value is no secret under any name, because
// ordinary text holds it too: a word, a number, a path, an address or a stand-in.
func isOrdinary(value string) bool {
	return isWord(value) || quantity().MatchString(value) || isPath(value) || isStandIn(value) || isStockPhrase(value) ||
		place().MatchString(value) && readsAsWords(withoutNumbers(value))
}

// withoutNumbers drops the parts of an address that are short numbers, such as its port.
func withoutNumbers(address string) string {
	var kept []string
	for part := range strings.FieldsFuncSeq(address, func(r rune) bool { return r == '.' || r == ':' }) {
		if len(part) > 5 || span(part, digits) < len(part) {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ".")
}

func isPath(value string) bool { return absolutePath().MatchString(value) }

// isStandIn recognises what takes a secret's place in a template, such as ${TOKEN} or change-me.
func isStandIn(value string) bool {
	isJSON := strings.HasPrefix(value, "{") && strings.Contains(value, `"`)
	return !isJSON && variableReference().MatchString(value) || fillMeIn().MatchString(value) && readsAsWords(value)
}

// stockWords are those of which people make up a value for development. docs/security.md lists them.
const stockWords = `admin api app database db default demo dev development dummy example fake for insecure jwt key
	local mongo mysql not only pass password postgres prod production redis root sample secret super test testing token user`

// isStockPhrase recognises a value such as postgres_password. The words come from a
// short list because, by its shape alone, it cannot be told from a passphrase.
func isStockPhrase(value string) bool {
	stock := strings.Fields(stockWords)
	words := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune("-_. ", r) })
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(stock, word) })
}
