package heartbeat

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hb/heartbeat/job"
	"hb/internal/github"
	"hb/internal/retry"
)

// watch keeps the lease while the session runs. The context that it returns
// ends when the lease is lost or a person steps in, with a job.Stop as its cause.
func (s *session) watch(parent context.Context) (_ context.Context, stop func()) {
	ctx, interrupt := context.WithCancelCause(parent)
	if s.lost {
		return ctx, func() { interrupt(nil) }
	}
	run, reading := s.Run, s.reading()
	reading.Since = time.Time{}
	wasOpen, stops := s.issue.Open, s.Stops(s.issue)
	// The lease is kept after an interruption too, while the work is being saved.
	keeping, release := context.WithCancel(context.WithoutCancel(parent))
	var watchers sync.WaitGroup
	watchers.Go(func() {
		s.lease.Keep(keeping, func(rec job.Record) job.Record {
			// Should this machine die, the others know what it had spent.
			if session, counted := rec.Session(run.ID); counted && s.spent.Load() != nil {
				session.Usage = *s.spent.Load()
				return rec.With(session)
			}
			return rec
		}, func() { interrupt(job.LeaseLost) })
	})
	watchers.Go(func() {
		for retry.Sleep(ctx, 200*time.Millisecond) {
			if s.outbox().AskedToStop(run) {
				interrupt(job.Asked)
			}
		}
	})
	watchers.Go(func() {
		for retry.Sleep(ctx, min(30*time.Second, s.Limits.Lease/6)) {
			if !s.begun.Load() {
				continue
			}
			switch is, err := s.GitHub.Issue(ctx, reading); {
			case github.Is(err, github.NotFound), err == nil && !is.Open && wasOpen:
				interrupt(job.IssueClosed)
			case slices.ContainsFunc(s.Stops(is), func(id string) bool { return !slices.Contains(stops, id) }):
				interrupt(job.Asked)
			case err == nil && run.Job.Source == job.FromBoard && is.MovedByPerson(s.Status.InProgress):
				interrupt(job.CardMoved)
			}
		}
	})
	return ctx, func() {
		interrupt(nil)
		release()
		watchers.Wait()
	}
}

// stopOf says what ended ctx.
func stopOf(ctx context.Context) job.Stop {
	stop := job.Signal
	errors.As(context.Cause(ctx), &stop)
	return stop
}
