package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/retry"
)

// ErrLost means that another runner has written the record.
var ErrLost = errors.New("another runner has the issue")

// Lease is one run's hold on one issue.
type Lease struct {
	store  Store
	number int
	run    string

	mu      sync.Mutex // held during a push
	current atomic.Pointer[Stored]
}

// Open prepares run to write over the record as it was read. It holds the
// lease after its first Write, or already if the record says so.
func (s Store) Open(number int, run string, read Stored) *Lease {
	l := &Lease{store: s, number: number, run: run}
	l.current.Store(&read)
	return l
}

// Record is the record as last written.
func (l *Lease) Record() job.Record { return l.current.Load().Record }

// Write stores rec and takes or renews the lease. Branches move in the same
// atomic push, so a runner that has lost the lease cannot move them.
func (l *Lease) Write(ctx context.Context, rec job.Record, branches ...git.Update) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	what := "taken"
	if held := l.Record().Lease; held != nil && held.Run == l.run {
		what = "written"
	}
	return l.change(ctx, what, l.leased(rec), branches...)
}

// Confirm makes sure that the lease has at least half its term left.
func (l *Lease) Confirm(ctx context.Context) error {
	return l.renew(ctx, func(rec job.Record) job.Record { return rec })
}

func (l *Lease) renew(ctx context.Context, update func(job.Record) job.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch rec := l.Record(); {
	case rec.Lease == nil:
		return ErrLost
	case !rec.Leased(l.store.Now().Add(l.store.Term / 2)):
		return l.change(ctx, "renewed", l.leased(update(rec)))
	}
	return nil
}

// Release stores rec with no lease.
func (l *Lease) Release(ctx context.Context, rec job.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	rec.Lease = nil
	if err := l.change(ctx, "released", rec); !errors.Is(err, ErrLost) {
		return err
	}
	return nil
}

// Keep renews the lease until ctx ends, each time with update applied. It calls
// lost if the lease is taken, or runs out: GitHub was down, or the machine slept.
func (l *Lease) Keep(ctx context.Context, update func(job.Record) job.Record, lost func()) {
	tick := min(l.store.Term/10, time.Second)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	renewing.Go(func() {
		for retry.Sleep(ctx, tick) {
			if errors.Is(l.renew(ctx, update), ErrLost) {
				lost()
				return
			}
		}
	})
	// Apart from the renewal, which can hang.
	var logged sync.Once
	for retry.Sleep(ctx, tick) {
		if !l.Record().Leased(l.store.Now()) {
			logged.Do(func() { l.log(ctx).Str("why", "it ran out").Msg("lease lost") })
			lost()
		}
	}
}

func (l *Lease) leased(rec job.Record) job.Record {
	rec.Lease = &job.Lease{Run: l.run, Expires: l.store.Now().Add(l.store.Term)}
	return rec
}

// change is swap, with a line in the log for what it did to the lease.
func (l *Lease) change(ctx context.Context, what string, rec job.Record, branches ...git.Update) error {
	err := l.swap(ctx, rec, branches...)
	switch {
	case errors.Is(err, ErrLost):
		l.log(ctx).Str("why", err.Error()).Msg("lease lost")
	case err == nil && rec.Lease != nil:
		l.log(ctx).Time("expires", rec.Lease.Expires).Msg("lease " + what)
	case err == nil:
		l.log(ctx).Msg("lease " + what)
	}
	return err
}

func (l *Lease) log(ctx context.Context) *zerolog.Event {
	return zerolog.Ctx(ctx).Debug().Str("ref", l.store.ref(l.number))
}

// swap pushes rec in place of the current record. A failed push has many
// wordings and may even have landed, so it is judged by reading the ref.
func (l *Lease) swap(ctx context.Context, rec job.Record, branches ...git.Update) error {
	rec.Version = job.RecordVersion
	id, err := l.store.write(rec)
	if err != nil {
		return err
	}
	ref, rejections := l.store.ref(l.number), 0
	for range retry.Attempts(ctx) {
		old := l.current.Load().ID
		err = l.store.push(ctx, append([]git.Update{{Ref: ref, To: id, From: &old}}, branches...)...)
		rejected := errors.As(err, new(*git.Rejection))
		if !rejected && !errors.Is(err, git.ErrUnreachable) {
			break
		}
		if err := l.store.Fetch(ctx); err != nil {
			return err
		}
		now, readErr := l.store.Get(ctx, l.number)
		switch {
		case errors.Is(readErr, ErrUnreadable):
			return ErrLost
		case readErr != nil:
			return readErr
		case now.ID == id:
			err = nil
		case now.ID != old && (now.Lease == nil || now.Lease.Run != l.run):
			return ErrLost
		case now.ID != old:
			l.current.Store(&now) // an earlier push of this run landed late
		case rejected:
			rejections++
		}
		if err == nil || rejections > 1 {
			break
		}
	}
	switch {
	case err == nil:
		l.current.Store(&Stored{rec, id})
	case rejections > 1 && len(branches) == 0:
		return fmt.Errorf("cannot write %s: %w\nIf a proxy or a rule allows only branches, set record_refs to refs/heads/hb-records", ref, err)
	}
	return err
}
