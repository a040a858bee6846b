package main

import (
	"io"
	"os"
	"sync"
)

func underActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// inert keeps what hb prints from being read as a workflow command. An Actions
// runner obeys "::" at the start of a line, and "##[" anywhere.
func inert(w io.Writer) io.Writer {
	if !underActions() {
		return w
	}
	return &inertWriter{w: w}
}

// inertWriter spells the last character of each as a JSON escape, so that JSON
// keeps its meaning. It looks past characters that the runner may not count.
type inertWriter struct {
	w io.Writer

	mu     sync.Mutex
	recent [2]byte // the line's last printable ASCII
	worded bool    // the line has had a letter
}

func (i *inertWriter) Write(p []byte) (int, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	out := make([]byte, 0, len(p))
	for _, c := range p {
		switch {
		case c == ':' && i.recent[1] == ':' && !i.worded:
			out = append(out, `\u003a`...)
		case c == '[' && i.recent == [2]byte{'#', '#'}:
			out = append(out, `\u005b`...)
		default:
			out = append(out, c)
		}
		switch {
		case c == '\n' || c == '\r':
			i.recent, i.worded = [2]byte{}, false
		case ' ' <= c && c <= '~':
			i.recent = [2]byte{i.recent[1], c}
			i.worded = i.worded || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		}
	}
	if _, err := i.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}
