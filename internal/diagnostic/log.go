// Package diagnostic is where the lines logged through zerolog.Ctx end up: on
// standard error if the user asks for them, and in a file after a failed beat.
package diagnostic

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"hb/internal/redact"
)

// Requested reports whether $HB_DEBUG asks for the log to be shown.
func Requested() bool {
	switch strings.ToLower(strings.TrimSpace(os.Getenv("HB_DEBUG"))) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

// Log receives zerolog's events. The zero value discards them.
//
// Redacting and formatting would be much of an idle beat's CPU time, so an
// event stays as zerolog wrote it until it is shown or kept.
type Log struct {
	mu     sync.Mutex
	screen io.Writer               // nil unless the log is shown
	held   *tail                   // nil unless the log is held
	more   func() *redact.Redactor // see Mask
}

// Logger returns a logger that writes to l.
func (l *Log) Logger() zerolog.Logger {
	return zerolog.New(l).Hook(zerolog.HookFunc(func(e *zerolog.Event, _ zerolog.Level, _ string) {
		e.Str(zerolog.TimestampFieldName, time.Now().UTC().Format(timeFormat))
	}))
}

// Install makes l the log of ctx, and of every context that has no logger of its own,
// such as context.Background or that of a request to the page. Only main calls it.
func (l *Log) Install(ctx context.Context) context.Context {
	logger := l.Logger()
	zerolog.DefaultContextLogger = &logger
	return logger.WithContext(ctx)
}

// Show writes each event from now on to w, as one readable line.
func (l *Log) Show(w io.Writer) {
	hideEnviron()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.screen = w
}

// Hold collects the latest events from now on, for Keep.
func (l *Log) Hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = new(tail)
}

// Mask also hides the secrets of the Redactor that build returns. It calls
// build at once if the log is shown, and otherwise only if it is kept.
// Using the Redactor must log nothing.
func (l *Log) Mask(build func() *redact.Redactor) {
	build = sync.OnceValue(build)
	if l.IsShown() {
		build() // in Write, it would deadlock if it needed a lock that the logging code holds
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.more = build
}

// IsShown reports whether Show has been called.
func (l *Log) IsShown() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.screen != nil
}

// Write takes one event. It never fails, because no command should for want of its log.
func (l *Log) Write(event []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held != nil {
		l.held.add(bytes.Clone(event))
	}
	if l.screen != nil {
		_, _ = io.WriteString(l.screen, newFormatter(l.more).line(event))
	}
	return len(event), nil
}

// Carry logs an error that hb carries on after, with what follows from it.
func Carry(ctx context.Context, err error, consequence string) {
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg(consequence)
	}
}
