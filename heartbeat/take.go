package heartbeat

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"hb/heartbeat/flow"
	"hb/heartbeat/lease"
	"hb/heartbeat/machine"
	"hb/heartbeat/outbox"
	"hb/heartbeat/source"
	"hb/internal/job"
	"hb/internal/sandbox"
	"hb/internal/state"
)

// take leases a candidate's issue, then checks every condition again. If the
// job is no longer there to do, it returns nil and sets the candidate's Skip.
func take(ctx context.Context, m *machine.Machine, s *source.Search, c *source.Candidate) (*task, error) {
	if box := m.Config.Sandbox; box.Enabled && (c.Job.UsesWorkspace() || c.Job.Chore == job.Land || c.Job.Chore == job.Trial) {
		_, c.Lacks = sandbox.Check(ctx, sandbox.NetworkFor(box.Hosts))
	}
	if c.Lacks != nil {
		c.Skip = job.Runnable.Because("%v", c.Lacks)
		s.Enough(c.Job.Kind)
		return nil, ctx.Err()
	}
	if c.Job.Chore == job.Land {
		if _, held, err := landingLease(ctx, m, c.Job, ""); held || err != nil {
			c.Skip = job.Running.Because("another pull request is being merged into %s", c.Job.Base)
			return nil, err
		}
	}
	unlock, err := m.LockIdle(c.Job.Ref)
	if errors.Is(err, state.ErrLocked) {
		c.Skip = source.Taken()
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	now := m.GitHub.Now()
	t := newTask(ctx, m, outbox.Entry{Run: job.Run{ID: job.NewRunID(now), Job: c.Job, Started: now}, Board: s.Board()}, c.Stored, unlock)
	ctx = t.logging(ctx)
	err = t.start(ctx, *c)
	switch {
	case errors.Is(err, lease.ErrLost):
		c.Skip, err = source.Taken(), t.forget()
	case err == nil && c.Job.NeedsSession():
		err = t.reread(ctx, s, c)
	}
	if c.Skip != nil {
		source.LogSkip(ctx, *c)
	}
	if err != nil || c.Skip != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// start writes the record as the job begins it, which takes the lease.
func (t *task) start(ctx context.Context, c source.Candidate) error {
	t.run.Job, t.before, t.issue = c.Job, c.Facts.Record, c.Facts.Issue
	rec, err := flow.Start(c.Record, *t.run, c.Budget)
	if err != nil {
		return err
	}
	// The entry comes first: a lease that no entry accounts for would stay until it ran out.
	if err := t.save(); err != nil {
		return err
	}
	return t.lease.Write(ctx, rec)
}

// reread checks under the lease that the same session is still due, and gives the lease back if not.
func (t *task) reread(ctx context.Context, s *source.Search, c *source.Candidate) error {
	// A first fetch can outlast the lease.
	keeping, stop := context.WithCancel(ctx)
	var kept sync.WaitGroup
	kept.Go(func() { t.lease.Keep(keeping, func(rec job.Record) job.Record { return rec }, func() {}) })
	session, _ := t.lease.Record().Session(t.run.ID)
	again, err := s.Recheck(ctx, *c, session)
	stop()
	kept.Wait()

	switch {
	case err != nil:
		return err
	case again.Skip != nil:
		c.Skip, c.Postponed = again.Skip, again.Postponed
		return t.giveWay(ctx, c.Stored.Record)
	}
	t.budget, t.issue = again.Budget, again.Facts.Issue
	if !reflect.DeepEqual(again.Record, c.Record) { // a comment came in between
		return t.start(ctx, again)
	}
	return nil
}

// giveWay undoes the taking of the lease.
func (t *task) giveWay(ctx context.Context, before job.Record) error {
	if err := t.lease.Release(ctx, before); err != nil {
		return err
	}
	return t.forget()
}
