package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/job"
	"hb/heartbeat/lease"
	"hb/heartbeat/workspace"
	"hb/internal/github"
	"hb/internal/state"
)

// recover takes up a job that a beat on this machine left unfinished. Its
// issue's lock is free, so that beat is dead.
func (b *beat) recover(ctx context.Context) (*task, error) {
	entries, err := b.outbox().List()
	if err != nil && len(b.trouble) == 0 {
		b.trouble = append(b.trouble, err)
	}
	for _, e := range entries {
		ref := e.Run.Job.Ref
		if !b.owns(ref.Repo) || b.passed[ref] {
			continue
		}
		unlock, err := state.TryLock(b.State.IssueLock(ref))
		if errors.Is(err, state.ErrLocked) {
			b.passed[ref] = true
			continue
		}
		if err != nil {
			return nil, err
		}
		t, err := b.resume(ctx, ref, unlock)
		if t != nil {
			return t, nil
		}
		if unlock(); general(err) {
			return nil, err
		}
		b.pass(ref, err)
	}
	return nil, nil
}

// resume learns from the record how far an entry's job got.
func (b *beat) resume(ctx context.Context, ref job.Ref, unlock func()) (*task, error) {
	e, found, err := b.outbox().Load(ref) // it may have been finished since it was listed
	if !found {
		return nil, err
	}
	// This sets the clock to GitHub's, by which the lease is about to be judged and renewed.
	if _, err := b.GitHub.Issue(ctx, github.Reading{Ref: ref, Project: e.Board.ID}); general(err) {
		return nil, err
	}
	store := b.records(ref.Repo)
	if err := store.Mirror.Fetch(ctx, append(workspace.Refs(e.Run.Job), store.Refs())...); err != nil {
		return nil, err
	}
	stored, err := b.recordsOf(e.Run.Job).Get(ctx, ref.Number)
	if err != nil {
		return nil, err
	}
	e.Run.Job.Source = job.FromRecovery
	t := b.newTask(ctx, e, stored, unlock)
	t.recovered, t.lost = true, stored.Lease == nil || stored.Lease.Run != e.Run.ID
	if !t.lost {
		err = t.lease.Confirm(ctx)
		if t.lost = errors.Is(err, lease.ErrLost); err != nil && !t.lost {
			return nil, err
		}
	}
	if t.lost && !e.Run.Launched && e.Outcome == "" { // it never had the lease, or did nothing with it
		return nil, b.outbox().Remove(ref)
	}
	return t, nil
}
