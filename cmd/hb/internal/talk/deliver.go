package talk

import (
	"context"
	"errors"
	"time"

	"hb/heartbeat/outbox"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/retry"
	"hb/internal/state"
)

// progress is how far the messages have reached GitHub.
type progress struct {
	Offset  int64  `json:"offset"`
	Trouble string `json:"trouble,omitempty"`
}

func (c Conversation) progress() (progress, error) { return state.Load[progress](c.path("sent.json")) }

func (c Conversation) courierLock() string { return c.path("courier.lock") }

// Waiting reports whether messages are unsent, and no process is seeing to it.
func (c Conversation) Waiting() bool { return !state.Locked(c.courierLock()) && c.unsent() }

var errFound = errors.New("found")

func (c Conversation) unsent() bool {
	sent, _ := c.progress() // Flush reports a damaged file
	_, err := c.messages().From(sent.Offset, func(m Message, _ int64) error {
		if m.local() {
			return errFound
		}
		return nil
	})
	return err != nil
}

// Flush posts the unsent messages in order, each once, after any other process that does.
func (c Conversation) Flush(ctx context.Context, connect func() (*github.Client, error)) error {
	for c.unsent() { // a sender that found the lock held has left its message to this process
		unlock, err := state.Lock(ctx, c.courierLock())
		if err != nil {
			return err
		}
		err = c.post(ctx, connect)
		unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// Carry is Flush for a process that nobody waits for. It outlasts an outage of
// up to ten minutes, and leaves at once if another has the job.
func (c Conversation) Carry(ctx context.Context, connect func() (*github.Client, error)) error {
	const patience = 10 * time.Minute
	for c.unsent() {
		// Another process may hold the lock for a moment only to look at it.
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		unlock, err := state.Lock(brief, c.courierLock())
		cancel()
		if err != nil {
			return err
		}
		for n, began := 1, time.Now(); ; n++ {
			err = c.post(ctx, connect)
			if !github.Is(err, github.Unanswered, github.RateLimited) || time.Since(began) > patience || !retry.Sleep(ctx, pauseAfter(err, n)) {
				break
			}
		}
		unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func pauseAfter(err error, n int) time.Duration {
	if limit, ok := errors.AsType[*github.Error](err); ok && limit.Kind == github.RateLimited {
		return max(time.Until(limit.RetryAt), time.Second)
	}
	return retry.Backoff(n, 500*time.Millisecond, 5*time.Second)
}

// post reads the issue before it writes, since a process that was killed may have posted the next message already.
func (c Conversation) post(ctx context.Context, connect func() (*github.Client, error)) error {
	h, err := c.header()
	if err != nil {
		return err
	}
	sent, err := c.progress()
	if err != nil {
		return err
	}
	var sender *outbox.Sender
	var masked *redact.Redactor
	sent.Offset, err = c.messages().From(sent.Offset, func(m Message, end int64) error {
		if !m.local() {
			return nil
		}
		if sender == nil {
			gh, err := connect()
			if err != nil {
				return err
			}
			masked = secrets(gh)
			sender = &outbox.Sender{GitHub: gh, Reading: c.reading(m.Time.Add(-time.Hour))} // the two clocks may differ
			sender.Issue, err = gh.Issue(ctx, sender.Reading)
			if err != nil {
				return err
			}
		}
		if err := sender.Send(ctx, job.Effect{Comment: m.comment(h.Origin, masked)}); err != nil {
			return err
		}
		return state.Save(c.path("sent.json"), progress{Offset: end})
	})
	sent.Trouble = ""
	if err != nil {
		sent.Trouble = err.Error()
	}
	if c.Known() != nil { // it has been deleted meanwhile
		return err
	}
	return errors.Join(err, state.Save(c.path("sent.json"), sent))
}
