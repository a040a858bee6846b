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
	maxToken  = 2 << 10
	maxKey    = 16 << 10
)

func secretPatterns(secrets []string) []pattern {
	var plain, encoded []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) < minSecret || strings.Contains(mask, secret) {
			continue
		}
		quoted := jsonEscape(secret, false)
		query := url.QueryEscape(secret)
		plain = append(plain, secret, quoted, jsonEscape(secret, true), jsonEscape(quoted, false), strings.ReplaceAll(quoted, "/", `\/`),
			query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret))
		encoded = append(encoded, base64Forms(secret)...)
		// In a diff or an indented file, a key's lines are no longer next to each other.
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= 32 && !strings.ContainsAny(line, ` "`) {
				plain = append(plain, line)
			}
		}
	}
	var patterns []pattern
	for _, s := range slices.Compact(slices.Sorted(slices.Values(plain))) {
		patterns = append(patterns, pattern{s[:2], func(text []byte) (int, bool) { return prefix(text, s) }})
	}
	for _, s := range slices.Compact(slices.Sorted(slices.Values(encoded))) {
		patterns = append(patterns, pattern{s[:2], func(text []byte) (int, bool) { return wrapped(text, s) }})
	}
	return patterns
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
		if n, undecided = prefix(text, s); n > 0 || undecided {
			break
		}
	}
	return n, undecided
}

func isUpperOrDigit(c byte) bool { return 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' }
func isAlnum(c byte) bool        { return isUpperOrDigit(c) || 'a' <= c && c <= 'z' }
func isWord(c byte) bool         { return isAlnum(c) || c == '_' }
func isURLSafe(c byte) bool      { return isWord(c) || c == '-' }

func shapePatterns() []pattern {
	patterns := []pattern{{"--", privateKey}}
	for _, shape := range []struct {
		prefixes string
		allowed  func(byte) bool
		atLeast  int
	}{
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", isWord, 30},
		{"sk-ant-", isURLSafe, 20},
		{"sk-proj- sk-svcacct- sk-admin-", isURLSafe, 40},
		{"sk-", isAlnum, 48},
		{"AIza", isURLSafe, 35},
		{"ya29. GOCSPX-", isURLSafe, 24},
		{"AKIA ASIA", isUpperOrDigit, 16},
	} {
		for start := range strings.FieldsSeq(shape.prefixes) {
			patterns = append(patterns, pattern{start[:2], func(text []byte) (int, bool) {
				n, undecided := prefix(text, start)
				if n == 0 {
					return 0, undecided
				}
				n += span(text[n:min(len(text), maxToken)], shape.allowed)
				if n < len(start)+shape.atLeast {
					return 0, n == len(text)
				}
				return n, n == len(text)
			}})
		}
	}
	return patterns
}

// span counts the allowed bytes at the start of text.
func span(text []byte, allowed func(byte) bool) int {
	for i, c := range text {
		if !allowed(c) {
			return i
		}
	}
	return len(text)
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
	label := text[start : start+span(text[start:], func(c byte) bool { return isUpperOrDigit(c) || c == ' ' })]
	n := start + len(label)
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
		case isAlnum(c) || c == '+' || c == '/' || c == '=':
			if n, run = n+1, run+1; run >= 16 {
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
