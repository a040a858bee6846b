package redact

import (
	"bytes"
	"strings"
)

// A secret with no format of its own is known by what stands before it.

const (
	// labels end the name of a secret. A bare "key" is left out, as caches and maps have keys too.
	labels = `token secret password passwd passphrase apikey api_key api-key accesskey access_key access-key
		secretkey secret_key secret-key secret_key_base privatekey private_key accountkey _auth sig= authorization`

	minLabelled  = 16
	maxSeparator = 8
	maxLogin     = 512
)

func labelPatterns() []pattern {
	var patterns []pattern
	for label := range strings.FieldsSeq(labels) {
		upper := strings.ToUpper(label)
		starts := []string{label[:2], upper[:2], upper[:1] + label[1:2]}
		patterns = append(patterns, pattern{starts: starts, match: func(text []byte) (hit, bool) { return labelled(text, label) }})
	}
	return patterns
}

// labelled matches the value in text such as `API_KEY=value` or `"token": "value"`, if it looks random.
func labelled(text []byte, label string) (h hit, undecided bool) {
	start, undecided := prefixFold(text, label)
	if start == 0 {
		return hit{}, undecided
	}
	for start < min(len(text), len(label)+maxSeparator) && strings.IndexByte(" \t\"'\\:=>", text[start]) >= 0 {
		start++
	}
	if !bytes.ContainsAny(text[:start], ":=") {
		return hit{}, start == len(text)
	}
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		n, undecided := prefixFold(text[start:], scheme)
		if undecided {
			return hit{}, true
		}
		start += n
	}
	// The start of a value decides, so that a long line of settings is not read to its end for each of them.
	head := start + span(text[start:min(len(text), start+maxWords)], tokenChars|percent)
	value := string(bytes.TrimRight(text[start:head], "."))
	// A backslash before the value makes its first letter part of an escape.
	if len(value) < minLabelled || text[start-1] == '\\' || readsAsWords(value) || isPath(value) {
		return hit{}, head == len(text)
	}
	token, undecided := tokenAt(text, start, tokenChars|percent)
	return hit{start, start + len(token)}, undecided
}

// prefixFold is prefix for a lower-case s, in any case.
func prefixFold(text []byte, s string) (n int, undecided bool) {
	for i := range len(s) {
		if i == len(text) {
			return 0, true
		}
		if c := text[i]; c != s[i] && (!uppers.has(c) || c+'a'-'A' != s[i]) {
			return 0, false
		}
	}
	return len(s), false
}

// urlPassword matches the password in ://user:password@host, unless it is a word or a stand-in.
func urlPassword(text []byte) (h hit, undecided bool) {
	start, undecided := prefix(text, "://")
	if start == 0 {
		return hit{}, undecided
	}
	end := start
	for end < min(len(text), maxLogin) && text[end] > ' ' && strings.IndexByte("/\"'`\\<>[],?", text[end]) < 0 {
		end++
	}
	undecided = end == len(text)
	login := text[:max(0, bytes.LastIndexByte(text[:end], '@'))]
	colon := bytes.IndexByte(text[start:end], ':') + start
	if colon < start || colon+1 >= len(login) {
		return hit{}, undecided
	}
	if password := string(login[colon+1:]); isWord(password) || isStandIn(password) {
		return hit{}, undecided
	}
	return hit{colon + 1, len(login)}, undecided
}
