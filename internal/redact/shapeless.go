package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = "\u200c"
	joiner     = "\u200d"
	textStyle  = "\ufe0e"
	emojiStyle = "\ufe0f"
	blackFlag  = '\U0001f3f4'

	// layoutHints only say where a line may break or which way it runs. One alone hides nothing.
	layoutHints = "\u00ad\u061c\u200b\u200e\u200f\u2060\ufeff"
)

// replaceShapeless puts mark in the place of each run of characters that have
// no shape, unless the run changes the shape of the character before it.
func replaceShapeless(text, mark string) string {
	var out strings.Builder
	for {
		start := strings.IndexFunc(text, isShapeless)
		if start < 0 {
			out.WriteString(text)
			return out.String()
		}
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		rest := strings.TrimLeftFunc(text[start:], isShapeless)
		run := text[start : len(text)-len(rest)]
		out.WriteString(text[:start])
		switch {
		case start > 0 && shapes(before, run):
			out.WriteString(run)
		case utf8.RuneCountInString(run) > 1 || !strings.Contains(layoutHints, run):
			out.WriteString(mark)
		}
		text = rest
	}
}

// isShapeless covers control, zero-width, bidi and tag characters, fillers and variation selectors.
func isShapeless(r rune) bool {
	if r <= unicode.MaxASCII {
		return isControl(r)
	}
	if unicode.Is(unicode.Prepended_Concatenation_Mark, r) { // Arabic's signs around a number
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// shapes reports whether a reader sees the effect of a run on the character before it.
// Each run that passes is too short, or too fixed, to spell anything.
func shapes(before rune, run string) bool {
	isSymbol := before > unicode.MaxASCII && !unicode.IsLetter(before)
	switch run {
	case emojiStyle, textStyle:
		return before > unicode.MaxASCII || strings.ContainsRune("0123456789#*", before)
	case emojiStyle + joiner:
		return isSymbol
	case joiner, nonJoiner:
		return before > unicode.MaxASCII && !unicode.In(before, unicode.Latin, unicode.Greek, unicode.Cyrillic)
	}
	if before == blackFlag {
		return run == flagTags("gbeng") || run == flagTags("gbsct") || run == flagTags("gbwls")
	}
	first, size := utf8.DecodeRuneInString(run)
	isSelector := size == len(run) && unicode.Is(unicode.Variation_Selector, first)
	return isSelector && unicode.In(before, unicode.Han, unicode.Mongolian)
}

// flagTags are the characters that turn a black flag into that of a region.
func flagTags(region string) string {
	const firstTag, endTag = 0xe0000, "\U000e007f"
	return strings.Map(func(r rune) rune { return firstTag + r }, region) + endTag
}
