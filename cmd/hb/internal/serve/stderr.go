package serve

import (
	"bytes"
	"io"

	"hb/internal/diagnostic"
)

// beatStderr sorts a beat's standard error. The lines of its diagnostic log
// pass on as they come. The rest says what went wrong, and is kept for an event.
type beatStderr struct {
	diagnostics io.Writer
	said        []byte
	unended     []byte // the start of a line
}

func (w *beatStderr) Write(p []byte) (int, error) {
	w.unended = append(w.unended, p...)
	end := bytes.LastIndexByte(w.unended, '\n') + 1
	for line := range bytes.Lines(w.unended[:end]) {
		if diagnostic.IsLine(line) {
			_, _ = w.diagnostics.Write(line) // the beat goes on, whoever still listens
		} else {
			w.said = append(w.said, line...)
		}
	}
	w.unended = w.unended[end:]
	return len(p), nil
}

// String is all that was not the diagnostic log.
func (w *beatStderr) String() string { return string(w.said) + string(w.unended) }
