package adapter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"hb/internal/job"
)

const (
	MaxLine   = 1 << 20
	MaxEvent  = 64 << 10
	maxDetail = 2 << 10
)

// clip shortens text to at most limit bytes. It cuts only at white space,
// because half a secret would get past redaction.
func clip(text string, limit int) string {
	const mark = " […]"
	if len(text) <= limit {
		return text
	}
	end := strings.LastIndexFunc(text[:limit-len(mark)+1], unicode.IsSpace)
	return text[:max(end, 0)] + mark
}

// A Tail keeps the last max bytes written to it.
type Tail struct {
	Max     int
	Written int64
	buf     []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.Written += int64(len(p))
	keep := p[max(len(p)-t.Max, 0):]
	if len(t.buf)+len(keep) > 2*t.Max {
		t.buf = append(t.buf[:0], t.Bytes()...)
	}
	t.buf = append(t.buf, keep...)
	return len(p), nil
}

func (t *Tail) Bytes() []byte { return t.buf[max(len(t.buf)-t.Max, 0):] }

// Words is the text without a first word that may have been cut.
func (t *Tail) Words() string {
	text := string(t.Bytes())
	if t.Written > int64(t.Max) {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return strings.TrimSpace(text)
}

// Lines hands on each line written to it, and skips those longer than maxLine.
type Lines struct {
	Stream *Stream // is told of skipped lines, unless nil
	Each   func(line []byte)
	buf    []byte
	size   int64
}

func (l *Lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		l.size += int64(len(part))
		if l.size <= MaxLine {
			l.buf = append(l.buf, part...)
		}
		if part[len(part)-1] == '\n' {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush ends the current line.
func (l *Lines) Flush() {
	switch {
	case l.size == 0:
	case l.size <= MaxLine:
		l.Each(bytes.TrimRight(l.buf, "\r\n"))
	case l.Stream != nil:
		l.Stream.Emit(job.Info, fmt.Sprintf("A line of %d bytes is left out.", l.size))
	}
	l.buf, l.size = l.buf[:0], 0
}

// ToJSON encodes a value of hb's own making, which cannot fail.
func ToJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Paragraphs joins the texts that are not empty.
func Paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		text = strings.TrimRight(text, "\n")
		if text != "" {
			kept = append(kept, text+"\n")
		}
	}
	return strings.Join(kept, "\n")
}

// Overlay merges two JSON objects, at every depth. Of any other values, top wins.
func Overlay(base, top []byte) []byte {
	var merged, over map[string]json.RawMessage
	if json.Unmarshal(base, &merged) != nil || json.Unmarshal(top, &over) != nil || merged == nil || over == nil {
		return top
	}
	for key, value := range over {
		merged[key] = Overlay(merged[key], value)
	}
	return []byte(ToJSON(merged))
}
