// Package redact keeps secrets out of what hb writes, and keeps other people's
// text from acting as anything but text.
package redact

import (
	"errors"
	"io"
	"strings"
	"sync"
)

const mask = "[redacted]"

// Redactor masks known secrets and well-known token shapes. It is safe for
// concurrent use. A nil Redactor masks the shapes only.
type Redactor struct {
	known, all *matcher
	current    func() *Redactor // if set, it stands in for this one
}

// New returns a Redactor for secrets, as they are and in their JSON, URL and
// base64 forms. Values shorter than eight bytes are ignored: they would match
// ordinary text.
func New(secrets ...string) *Redactor {
	known := secretPatterns(secrets)
	return &Redactor{known: newMatcher(known), all: newMatcher(append(shapePatterns(), known...))}
}

var shapesOnly = sync.OnceValue(func() *Redactor { return New() })

func (r *Redactor) orShapes() *Redactor {
	if r != nil && r.current != nil {
		return r.current()
	}
	if r == nil || r.all == nil {
		return shapesOnly()
	}
	return r
}

// String returns s with every secret masked.
func (r *Redactor) String(s string) string {
	sc := scanner{matcher: r.orShapes().all}
	return string(sc.feed([]byte(s), true))
}

// Writer returns a writer that passes to w what String would return for all that
// is written. It holds back only what may be the start of a secret. Close
// flushes that, and does not close w.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	return &writer{to: w, scanner: scanner{matcher: r.orShapes().all}}
}

// Finds reports whether src holds one of the known secrets. Shapes do not
// count, since test fixtures are full of them.
func (r *Redactor) Finds(src io.Reader) (bool, error) {
	sc := scanner{matcher: r.orShapes().known}
	buf := make([]byte, chunk)
	for {
		n, err := src.Read(buf)
		sc.feed(buf[:n], err != nil)
		switch {
		case sc.found:
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
	}
}

const chunk = 32 << 10

type writer struct {
	mu sync.Mutex // a program's stdout and stderr may share one writer
	to io.Writer
	scanner
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for done := 0; done < len(p); done += chunk {
		if err := w.pass(p[done:min(done+chunk, len(p))], false); err != nil {
			return done, err
		}
	}
	return len(p), nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pass(nil, true)
}

func (w *writer) pass(p []byte, final bool) (err error) {
	if out := w.feed(p, final); len(out) > 0 {
		_, err = w.to.Write(out)
	}
	return err
}

// scanner masks a stream. It tries every position, also inside a match, so
// secrets that overlap are masked whole, and how the stream is cut into writes
// cannot change the result.
type scanner struct {
	*matcher
	held    []byte // input whose first byte is still undecided
	covered int    // how much of held lies within a match already masked
	found   bool
	out     []byte
}

// feed returns the output that p settles. It is valid until the next call.
func (s *scanner) feed(p []byte, final bool) []byte {
	s.held = append(s.held, p...)
	in, out := s.held, s.out[:0]
	i, done := 0, s.covered // in[:done] is copied or masked
	for ; i < len(in); i++ {
		if i+1 < len(in) && !s.mayStart(in[i], in[i+1]) {
			continue
		}
		n, undecided := s.longest(in[i:])
		if undecided && !final {
			break
		}
		if n > 0 {
			if i >= done {
				out = append(append(out, in[done:i]...), mask...)
			}
			done, s.found = max(done, i+n), true
		}
	}
	if done < i {
		out = append(out, in[done:i]...)
	}
	s.held, s.covered, s.out = in[:copy(in, in[i:])], max(0, done-i), out
	return out
}

// pattern is something to mask. match returns the length of the match at the
// start of text, or 0, and whether more text could change that answer.
type pattern struct {
	start string // its first two bytes
	match func(text []byte) (n int, undecided bool)
}

type matcher struct {
	byFirst [256][]pattern
	pairs   [256][4]uint64 // a bit for each two bytes that can start a match
}

func newMatcher(patterns []pattern) *matcher {
	m := new(matcher)
	for _, p := range patterns {
		first := p.start[0]
		m.byFirst[first] = append(m.byFirst[first], p)
		for _, second := range []byte{p.start[1], '\r', '\n', '\\'} { // base64 may wrap anywhere
			m.pairs[first][second/64] |= 1 << (second % 64)
		}
	}
	return m
}

func (m *matcher) mayStart(first, second byte) bool {
	return m.pairs[first][second/64]&(1<<(second%64)) != 0
}

func (m *matcher) longest(text []byte) (longest int, undecided bool) {
	for _, p := range m.byFirst[text[0]] {
		n, more := p.match(text)
		longest, undecided = max(longest, n), undecided || more
	}
	return longest, undecided
}

// prefix matches s at the start of text.
func prefix(text []byte, s string) (n int, undecided bool) {
	if len(text) < len(s) {
		return 0, strings.HasPrefix(s, string(text))
	}
	if string(text[:len(s)]) == s {
		return len(s), false
	}
	return 0, false
}
