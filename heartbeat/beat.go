// Package heartbeat runs beats. Beat is the pipeline; each of its steps is a
// package below this one, and the files here carry a job from step to step.
package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/internal/state"
)

// mostChores bounds the jobs without a session in one beat.
const mostChores = 30

// Beat does the jobs that are due, until it has run that many sessions. It
// calls tell with each job's report, or once to say why there was none.
func (r *Runner) Beat(ctx context.Context, sessions int, tell func(Report)) error {
	unlock, err := r.takeSlot()
	if errors.Is(err, state.ErrLocked) {
		tell(Report{State: Busy, Why: "another beat is running"})
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()

	b := &beat{Runner: r, rest: Report{State: Idle}, passed: map[job.Ref]bool{}, did: map[chore]bool{}}
	for b.sessions < sessions && b.jobs-b.sessions < mostChores && ctx.Err() == nil {
		var t *task
		if t, err = b.next(ctx); t == nil { // recovery, or survey → pick → lease → re-read
			break
		}
		err = t.work(ctx) // workspace → session → verify → result
		if err == nil {
			err = t.deliver(ctx) // effects → outbox → GitHub → journal
		}
		t.close()
		if t.logged != nil {
			tell(Report{State: Worked, Entry: t.logged})
		}
		if err = b.count(t, err); err != nil {
			break
		}
	}
	return b.end(ctx, err, tell)
}

// State is what a beat came to.
type State string

// The states.
const (
	Worked State = "worked"
	Idle   State = "idle"
	Busy   State = "busy"
	Paused State = "paused"
	DryRun State = "dry-run"
)

// Report is one job of a beat, or why it had none.
type Report struct {
	State State `json:"state"`
	*journal.Entry
	Why string `json:"why,omitempty"`
}
