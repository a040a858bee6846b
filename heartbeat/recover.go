package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/lease"
	"hb/heartbeat/machine"
	"hb/heartbeat/workspace"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/state"
)

// recover takes up a job that a beat on this machine left unfinished.
func (b *beat) recover(ctx context.Context) (*task, error) {
	entries, err := b.machine.Outbox().List()
	if err != nil && len(b.trouble) == 0 {
		b.trouble = append(b.trouble, err)
	}
	for _, e := range entries {
		ref := e.Run.Job.Ref
		if !b.machine.Owns(ref.Repo) || b.passed[ref] {
			continue
		}
		t, err := takeUp(ctx, b.machine, ref)
		switch {
		case errors.Is(err, state.ErrLocked):
			b.passed[ref] = true
		case t != nil:
			return t, nil
		default:
			if err := b.blame(ctx, ref, err); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// finish delivers the job that a dead process left on an issue, if there is one.
func finish(ctx context.Context, m *machine.Machine, ref job.Ref) error {
	t, err := takeUp(ctx, m, ref)
	if t == nil {
		return err
	}
	return t.drive(ctx)
}

// takeUp learns from the record how far an issue's unfinished job got. It
// returns nil if there is none, and state.ErrLocked if its process is still alive.
func takeUp(ctx context.Context, m *machine.Machine, ref job.Ref) (t *task, err error) {
	unlock, err := state.TryLock(m.State.IssueLock(ref))
	if err != nil {
		return nil, err
	}
	defer func() {
		if t == nil {
			unlock()
		}
	}()
	e, found, err := m.Outbox().Load(ref)
	if !found {
		return nil, err
	}
	// This sets the clock to GitHub's, by which the lease is about to be judged and renewed.
	_, err = m.GitHub.Issue(ctx, github.Reading{Ref: ref})
	if machine.IsGeneral(err) {
		return nil, err
	}
	shared := m.Records(job.BoardJob, ref.Repo)
	if err := shared.Mirror.Fetch(ctx, append(workspace.Refs(e.Run.Job), shared.Refs())...); err != nil {
		return nil, err
	}
	stored, err := m.Records(e.Run.Job.Kind, ref.Repo).Get(ctx, ref.Number)
	if err != nil {
		return nil, err
	}

	t = newTask(ctx, m, e, stored, unlock)
	err = lease.ErrLost
	if stored.Lease != nil && stored.Lease.Run == e.Run.ID {
		err = t.lease.Confirm(t.logging(ctx))
	}
	t.recovered, t.lost = true, errors.Is(err, lease.ErrLost)
	switch {
	case err != nil && !t.lost:
		return nil, err
	case t.lost && !e.Run.Launched && e.Outcome == "": // it never had the lease, or did nothing with it
		return nil, t.forget()
	}
	return t, nil
}
