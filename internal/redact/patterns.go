package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	minSecret = 8
	maxKey    = 16 << 10
)

// secretPatterns match a secret as it is, and in its JSON, URL and base64 forms.
func secretPatterns(secret Secret) []pattern {
	value := strings.TrimSpace(secret.Value)
	if len(value) < minSecret || strings.Contains(mask, value) {
		return nil
	}
	plain := secret.Spellings()
	// In a diff or an indented file, a key's lines are no longer next to each other.
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= 32 && !strings.ContainsAny(line, ` "`) {
			plain = append(plain, line)
		}
	}
	var patterns []pattern
	for _, s := range slices.Compact(slices.Sorted(slices.Values(plain))) {
		match := func(text []byte) (hit, bool) { return fromStart(prefix(text, s)) }
		patterns = append(patterns, pattern{starts: []string{s[:2]}, match: match, secret: &secret})
	}
	for _, s := range slices.Compact(slices.Sorted(slices.Values(base64Forms(value)))) {
		starts := []string{s[:2], s[:1] + "\r", s[:1] + "\n", s[:1] + `\`} // base64 may wrap anywhere
		match := func(text []byte) (hit, bool) { return fromStart(wrapped(text, s)) }
		patterns = append(patterns, pattern{starts: starts, match: match, secret: &secret})
	}
	return patterns
}

// Spellings are the whole value as it is, and in its JSON and URL forms.
func (s Secret) Spellings() []string {
	value := strings.TrimSpace(s.Value)
	quoted := jsonEscape(value, false)
	query := url.QueryEscape(value)
	return []string{
		value, quoted, jsonEscape(value, true), jsonEscape(quoted, false), strings.ReplaceAll(quoted, "/", `\/`),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value),
	}
}

func jsonEscape(s string, html bool) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(html)
	_ = enc.Encode(s) // a string always encodes
	return b.String()[1 : b.Len()-len("\"\n")]
}

// base64Forms returns, for each of the three offsets that secret can have in
// longer data, the characters that depend on it alone.
func base64Forms(secret string) []string {
	var forms []string
	for offset := range 3 {
		data := append(make([]byte, offset), secret...)
		from, to := (offset*8+5)/6, len(data)*8/6
		forms = append(forms, base64.StdEncoding.EncodeToString(data)[from:to], base64.URLEncoding.EncodeToString(data)[from:to])
	}
	return forms
}

// wrapped matches s at the start of text, with a line break allowed between any two characters.
func wrapped(text []byte, s string) (n int, undecided bool) {
	for i := range len(s) {
		if n < len(text) && text[n] != s[i] {
			skip, more := lineBreak(text[n:])
			if more {
				return 0, true
			}
			n += skip
		}
		if n == len(text) {
			return 0, true
		}
		if text[n] != s[i] {
			return 0, false
		}
		n++
	}
	return n, false
}

// lineBreak matches a line break, as it is or as JSON writes it.
func lineBreak(text []byte) (n int, undecided bool) {
	for _, s := range [...]string{"\n", "\r\n", `\r\n`, `\n`, `\\n`} {
		n, undecided = prefix(text, s)
		if n > 0 || undecided {
			break
		}
	}
	return n, undecided
}

// privateKey matches a PEM private key up to its END line or, if it was cut
// short, as far as the text looks like one. It never takes a quote or half an
// escape, so JSON around the key stays valid.
func privateKey(text []byte) (int, bool) {
	start, undecided := prefix(text, "-----BEGIN ")
	if start == 0 {
		return 0, undecided
	}
	full := len(text) >= maxKey
	text = text[:min(len(text), maxKey)]
	n := len(text) - len(bytes.TrimLeft(text[start:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 "))
	label := text[start:n]
	dashes, undecided := prefix(text[n:], "-----")
	if dashes == 0 || !bytes.Contains(label, []byte("PRIVATE KEY")) {
		return 0, undecided && !full
	}
	n += dashes
	end, last := "-----END "+string(label)+"-----", 0 // last is the end of the last piece of key
	for run := 0; n < len(text); {
		if size, _ := prefix(text[n:], end); size > 0 {
			return n + size, false
		}
		size, undecided := lineBreak(text[n:])
		switch c := text[n]; {
		case size > 0:
			n, run = n+size, 0
		case base64Chars.has(c):
			n, run = n+1, run+1
			if run >= 16 {
				last = n
			}
		case strings.IndexByte(" \t:,->", c) >= 0:
			n, run = n+1, 0
		default:
			return last, undecided && !full
		}
	}
	return last, !full
}
