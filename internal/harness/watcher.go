package harness

import (
	"context"
	"io"
	"sync"
	"time"

	"hb/internal/job"
)

// A watcher holds a running process to its limits.
type watcher struct {
	cancel  context.CancelCauseFunc
	earlier job.Usage

	mu       sync.Mutex // guards the rest, and makes the callbacks serial
	stream   *stream
	parser   reader
	heard    time.Time
	reported progress
}

type progress struct {
	id        string
	turns     int
	tokens    int64
	usd       float64
	priced    bool
	estimated float64
}

// watched is an output of the process.
type watched struct {
	*watcher
	to io.Writer
}

func (w watched) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := w.to.Write(p)
	w.heard = time.Now()
	w.check()
	return n, err
}

func (w *watcher) pollInBackground() (stop func()) {
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for ticks := time.Tick(pollEvery); ; {
			select {
			case <-done:
				return
			case <-ticks:
				w.mu.Lock()
				w.parser.poll(time.Since(w.heard))
				w.check()
				w.mu.Unlock()
			}
		}
	})
	return func() { close(done); wg.Wait() }
}

func (w *watcher) check() {
	w.reportUsage()
	s, limits := w.stream, w.stream.Limits
	switch {
	case !s.doneAt.IsZero():
		if time.Since(s.doneAt) >= linger {
			w.cancel(&stop{ending: job.Finished})
		}
	case limits.Tokens > 0 && s.usage.Tokens > limits.Tokens:
		w.cancel(tokenLimit(limits))
	case limits.USD > 0 && s.usage.Dollars() > limits.USD:
		w.cancel(dollarLimit(limits))
	case limits.Turns > 0 && s.usage.Turns > limits.Turns:
		w.cancel(turnLimit(limits))
	case limits.Silence > 0 && s.info.Silence && min(time.Since(w.heard), time.Since(s.activeAt)) > limits.Silence:
		w.cancel(silenceLimit(limits))
	}
}

func (w *watcher) reportUsage() {
	s := w.stream
	now := progress{s.id, s.usage.Turns, s.usage.Tokens, s.usage.Dollars(), s.usage.USD != nil, s.usage.Estimated}
	if now == w.reported {
		return
	}
	w.reported = now
	total := w.earlier.Plus(s.usage)
	saveUsage(s.Spool, total)
	if s.OnUsage != nil {
		s.OnUsage(total, s.native())
	}
}
