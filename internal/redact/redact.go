// Package redact keeps secrets out of what hb writes, and keeps other people's
// text from acting as anything but text.
package redact

import (
	"errors"
	"io"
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
