package harness

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

// A reader parses the standard output of one process.
type reader interface {
	io.Writer
	// poll is called often while the process runs, with the time since its last output.
	poll(quiet time.Duration)
	// end is called once, after the last output.
	end(exit int)
}

// A lineReader is the base of the readers whose harness prints one event a line.
type lineReader struct {
	lines
	s *stream
}

func readLines(s *stream, each func(line []byte)) lineReader {
	return lineReader{lines{stream: s, each: each}, s}
}

func (*lineReader) poll(time.Duration) {}

func (r *lineReader) end(int) { r.flush() }

// decodeEvent reports whether line is JSON. Events of different types give one
// name to values of different shapes, so a field that does not fit stays zero.
func decodeEvent[E any](line []byte, event *E) bool {
	err := json.Unmarshal(line, event)
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || misfit
}
