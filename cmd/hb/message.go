package main

import (
	"io"
	"os"
	"strings"

	"hb/internal/textfile"
)

// readMessage reads the value of a --message flag: TEXT, @FILE, or - for standard input.
func (a *app) readMessage(flag string) (string, error) {
	const most = 1 << 20 // far past what GitHub takes, which the caller checks
	var from io.Reader = strings.NewReader(flag)
	if name, isFile := strings.CutPrefix(flag, "@"); isFile {
		file, err := os.Open(name)
		if err != nil {
			return "", usagef("a message that starts with @ names a file, but %w; to start with @, use --message - and standard input", err)
		}
		defer file.Close() //nolint:errcheck // only read
		from = file
	} else if flag == "-" {
		from = a.stdin
	}
	text, err := io.ReadAll(io.LimitReader(from, most))
	return strings.ToValidUTF8(textfile.Decode(text), "\uFFFD"), err
}
