// Package textfile turns the bytes that people save into text.
package textfile

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, or the UTF-16 that a byte-order mark announces, and ends
// every line with \n. Bytes that are not UTF-8 stay, for the caller to judge.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}
