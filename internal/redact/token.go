package redact

import (
	"bytes"
	"strings"
)

// maxToken bounds what a Writer holds back for one token.
const maxToken = 8 << 10

func formatPatterns() []pattern {
	patterns := []pattern{
		{starts: []string{"--"}, match: func(text []byte) (hit, bool) { return fromStart(privateKey(text)) }},
		{starts: []string{"ey"}, match: func(text []byte) (hit, bool) { return fromStart(webToken(text)) }},
		{starts: []string{":/"}, match: urlPassword},
	}
	add := func(f format, lead run, keepMark bool) {
		for mark := range strings.FieldsSeq(f.marks) {
			patterns = append(patterns, pattern{starts: []string{mark[:2]}, lead: lead, match: tokenMatch(mark, f.body, keepMark)})
		}
	}
	for _, f := range prefixedFormats() {
		add(f, run{}, false)
	}
	for _, f := range markedFormats() {
		add(f.format, f.lead, false)
	}
	for _, f := range webhookFormats() {
		add(f, run{}, true)
	}
	return append(patterns, labelPatterns()...)
}

func tokenMatch(mark string, body run, keepMark bool) func([]byte) (hit, bool) {
	return func(text []byte) (hit, bool) {
		start, undecided := prefix(text, mark)
		if start == 0 {
			return hit{}, undecided
		}
		token, undecided := tokenAt(text, start, body.chars)
		if len(token) < body.count || isIdentifier(token) {
			return hit{}, undecided
		}
		if keepMark {
			return hit{start, start + len(token)}, undecided
		}
		return hit{0, start + len(token)}, undecided
	}
}

// tokenAt returns the bytes of set from start on, without a full stop that ends the sentence.
func tokenAt(text []byte, start int, set chars) (token []byte, undecided bool) {
	end := start + span(text[start:min(len(text), start+maxToken)], set)
	return bytes.TrimRight(text[start:end], "."), end == len(text)
}

// isIdentifier reports whether what follows a mark is a name, as in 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.
func isIdentifier(token []byte) bool {
	return len(token) <= maxWords && !bytes.ContainsAny(token, "0123456789") && readsAsWords(string(token))
}

// webToken matches a JWT. One piece of base64 JSON is no secret, so it needs a second after a dot.
func webToken(text []byte) (n int, undecided bool) {
	const object = "eyJ" // {" in base64
	const shortestHeader, shortestRest = 12, 20
	n, undecided = prefix(text, object)
	if n == 0 {
		return 0, undecided
	}
	// Where another object starts, the search from there takes over.
	for n < min(len(text), maxToken) && urlSafe.has(text[n]) && !bytes.HasPrefix(text[n:], []byte(object)) {
		n++
	}
	if n == len(text) || text[n] != '.' || n < shortestHeader {
		return 0, n == len(text)
	}
	rest, undecided := tokenAt(text, n, dotted)
	if len(rest) < shortestRest {
		return 0, undecided
	}
	return n + len(rest), undecided
}
