package adapter

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

// A Reader parses the standard output of one process.
type Reader interface {
	io.Writer
	// Poll is called often while the process runs, with the time since its last output.
	Poll(quiet time.Duration)
	// End is called once, after the last output.
	End(exit int)
}

// A LineReader is the base of the readers whose harness prints one event a line.
type LineReader struct {
	Lines
	S *Stream
}

func ReadLines(s *Stream, each func(line []byte)) LineReader {
	return LineReader{Lines{Stream: s, Each: each}, s}
}

func (*LineReader) Poll(time.Duration) {}

func (r *LineReader) End(int) { r.Flush() }

// DecodeEvent reports whether line is JSON. Events of different types give one
// name to values of different shapes, so a field that does not fit stays zero.
func DecodeEvent[E any](line []byte, event *E) bool {
	err := json.Unmarshal(line, event)
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || misfit
}
