package redact

import (
	"slices"
	"strings"
)

const (
	// maxWord is the length above which letters are more likely a passphrase than a word.
	maxWord = 15
	// maxWords bounds how much of a text is read to tell whether it is a name.
	maxWords = 96
)

// isWord reports whether s could be one ordinary word: it has letters only, in a
// usual case, and can be pronounced. hb has no dictionary.
func isWord(s string) bool {
	if s == "" || len(s) > maxWord || !letters.has(s[0]) || firstPiece(s) != s {
		return false
	}
	consonants := 0
	for _, c := range []byte(s) {
		consonants++
		if strings.IndexByte("aeiouyAEIOUY", c) >= 0 {
			consonants = 0
		}
		if consonants > 4 {
			return false
		}
	}
	return consonants < len(s)
}

// firstPiece returns the digits, or the letters up to a change of case, with which s starts.
func firstPiece(s string) string {
	if n := span(s, digits); n > 0 {
		return s[:n]
	}
	capitals := span(s, uppers)
	small := span(s[capitals:], lowers)
	if capitals > 1 && small > 0 {
		return s[:capitals-1] // the last capital of HTTPServer starts the next word
	}
	return s[:capitals+small]
}

// readsAsWords tells what a person wrote, such as "shop:v2:sessions" or
// "getAccessToken", from random text. Numbers and abbreviations may come
// between the words, but random text falls into many more such scraps.
func readsAsWords(s string) bool {
	const longestAbbreviation, longestNumber, scrapsInARow = 5, 8, 2
	words, scraps := 0, 0
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(" -_.:/,;=@", r) }) {
		before, hasLowers := scraps, part != strings.ToUpper(part)
		for part != "" {
			piece := firstPiece(part)
			isAcronym := hasLowers && span(piece, uppers) == len(piece)
			switch {
			case piece == "":
				return false
			case len(piece) > 2 && isWord(piece) && !isAcronym, isShortWord(piece):
				words++
			case len(piece) <= longestAbbreviation, digits.has(piece[0]) && len(piece) <= longestNumber:
				scraps++
			default:
				return false
			}
			part = part[len(piece):]
		}
		if scraps-before > scrapsInARow {
			return false
		}
	}
	return scraps <= words+scrapsInARow
}

func isShortWord(s string) bool {
	short := []string{"as", "at", "by", "db", "id", "if", "in", "is", "my", "no", "of", "on", "or", "to", "up"}
	return len(s) == 2 && slices.Contains(short, strings.ToLower(s))
}
