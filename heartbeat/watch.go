package heartbeat

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hb/heartbeat/flow"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/retry"
)

// watch keeps the lease while the session runs. The context that it returns
// ends when the lease is lost or a person steps in, with a job.Stop as its cause.
func (t *task) watch(parent context.Context) (_ context.Context, stop func()) {
	ctx, interrupt := context.WithCancelCause(parent)
	if t.lost {
		return ctx, func() { interrupt(nil) }
	}
	run, reading := *t.run, t.reading()
	reading.Since, reading.Parts, reading.Stacked = time.Time{}, false, false
	wasOpen, stops := t.issue.Open, flow.Stops(t.issue, t.config.Summons)
	// The lease is kept after an interruption too, while the work is being saved.
	keeping, release := context.WithCancel(context.WithoutCancel(parent))
	var watchers sync.WaitGroup
	watchers.Go(func() {
		t.lease.Keep(keeping, func(rec job.Record) job.Record {
			// Should this machine die, the others know what it had spent.
			if used := t.spent.Load(); used != nil {
				return flow.Spent(rec, run.ID, *used)
			}
			return rec
		}, func() { interrupt(job.LeaseLost) })
	})
	watchers.Go(func() {
		for retry.Sleep(ctx, 200*time.Millisecond) {
			if t.machine.Outbox().AskedToStop(run) {
				interrupt(job.Asked)
			}
		}
	})
	watchers.Go(func() {
		for retry.Sleep(ctx, min(30*time.Second, t.config.Limits.Lease/6)) {
			if !t.begun.Load() {
				continue
			}
			switch is, err := t.github.Issue(ctx, reading); {
			case github.Is(err, github.NotFound), err == nil && !is.Open && wasOpen:
				interrupt(job.IssueClosed)
			case slices.ContainsFunc(flow.Stops(is, t.config.Summons), func(id string) bool { return !slices.Contains(stops, id) }):
				interrupt(job.Asked)
			case err == nil && run.Job.Kind.MovesCard() && is.MovedByPerson(t.config.Status.InProgress) && !is.MoveIsUnexplained(t.github.Now()):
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
