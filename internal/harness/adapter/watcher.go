package adapter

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
	stream   *Stream
	parser   Reader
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
				w.parser.Poll(time.Since(w.heard))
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
	case !s.DoneAt.IsZero():
		if time.Since(s.DoneAt) >= Linger {
			w.cancel(&Stop{Ending: job.Finished})
		}
	case limits.Tokens > 0 && s.Usage.Tokens > limits.Tokens:
		w.cancel(tokenLimit(limits))
	case limits.USD > 0 && s.Usage.Dollars() > limits.USD:
		w.cancel(DollarLimit(limits))
	case limits.Turns > 0 && s.Usage.Turns > limits.Turns:
		w.cancel(TurnLimit(limits))
	case limits.Silence > 0 && s.info.Silence && min(time.Since(w.heard), time.Since(s.ActiveAt)) > limits.Silence:
		w.cancel(silenceLimit(limits))
	}
}

func (w *watcher) reportUsage() {
	s := w.stream
	now := progress{s.Id, s.Usage.Turns, s.Usage.Tokens, s.Usage.Dollars(), s.Usage.USD != nil, s.Usage.Estimated}
	if now == w.reported {
		return
	}
	w.reported = now
	total := w.earlier.Plus(s.Usage)
	saveUsage(s.Spool, total)
	if s.OnUsage != nil {
		s.OnUsage(total, s.native())
	}
}
