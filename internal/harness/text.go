package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"hb/internal/job"
)

const (
	maxLine   = 1 << 20
	maxEvent  = 64 << 10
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

// A tail keeps the last max bytes written to it.
type tail struct {
	max     int
	written int64
	buf     []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	keep := p[max(len(p)-t.max, 0):]
	if len(t.buf)+len(keep) > 2*t.max {
		t.buf = append(t.buf[:0], t.bytes()...)
	}
	t.buf = append(t.buf, keep...)
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.buf[max(len(t.buf)-t.max, 0):] }

// words is the text without a first word that may have been cut.
func (t *tail) words() string {
	text := string(t.bytes())
	if t.written > int64(t.max) {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return strings.TrimSpace(text)
}

// lines hands on each line written to it, and skips those longer than maxLine.
type lines struct {
	stream *stream // is told of skipped lines, unless nil
	each   func(line []byte)
	buf    []byte
	size   int64
}

func (l *lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if l.size += int64(len(part)); l.size <= maxLine {
			l.buf = append(l.buf, part...)
		}
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

// flush ends the current line.
func (l *lines) flush() {
	switch {
	case l.size == 0:
	case l.size <= maxLine:
		l.each(bytes.TrimRight(l.buf, "\r\n"))
	case l.stream != nil:
		l.stream.emit(job.Info, fmt.Sprintf("A line of %d bytes is left out.", l.size))
	}
	l.buf, l.size = l.buf[:0], 0
}

// toJSON encodes a value of hb's own making, which cannot fail.
func toJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimRight(text, "\n"); text != "" {
			kept = append(kept, text+"\n")
		}
	}
	return strings.Join(kept, "\n")
}
