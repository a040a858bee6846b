// Package redact keeps secrets out of what hb writes, and keeps other people's
// text from acting as anything but text.
package redact

import (
	"errors"
	"io"
	"sync"
)

const mask = "[redacted]"

// Redactor masks known secrets and well-known token formats. It is safe for
// concurrent use. A nil Redactor masks the formats only.
type Redactor struct {
	mu      sync.Mutex
	secrets []Secret
	sources []func() []Secret
	built   *matchers // nil when secrets has changed
}

// New returns a Redactor for secrets, as they are and in their JSON, URL and
// base64 forms. Values shorter than eight bytes are ignored: they would match
// ordinary text.
func New(secrets ...string) *Redactor { return &Redactor{secrets: unnamed(secrets)} }

var formatsOnly = sync.OnceValue(func() *matchers { return newMatchers(nil) })

// String returns s with every secret masked.
func (r *Redactor) String(s string) string {
	sc := scanner{matcher: r.current().all}
	return string(sc.feed([]byte(s), true))
}

// Writer returns a writer that passes to w what String would return for all that
// is written. It holds back only what may be the start of a secret. Close
// flushes that, and does not close w.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	return &writer{to: w, redactor: r}
}

// Find returns the first known secret in src, or nil. Formats do not count,
// since test fixtures are full of them.
func (r *Redactor) Find(src io.Reader) (*Secret, error) {
	sc := scanner{matcher: r.current().known}
	buf := make([]byte, chunk)
	for {
		n, err := src.Read(buf)
		sc.feed(buf[:n], err != nil)
		switch {
		case sc.found != nil:
			return sc.found, nil
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		}
	}
}

const chunk = 32 << 10

type writer struct {
	mu       sync.Mutex // a program's stdout and stderr may share one writer
	to       io.Writer
	redactor *Redactor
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
	w.matcher = w.redactor.current().all
	if out := w.feed(p, final); len(out) > 0 {
		_, err = w.to.Write(out)
	}
	return err
}
