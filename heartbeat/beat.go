// Package heartbeat runs beats. Beat is the pipeline, and each of its steps is a
// package below this one. The files here carry one job, a task, from step to step.
package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/internal/job"
	"hb/internal/state"
)

// mostChores bounds the jobs without a session in one beat.
const mostChores = 300

// mostRepeats bounds how often a beat does the same one on an issue, with no session or merge in between.
const mostRepeats = 3

// Options say what a beat works on, and who is told of it.
type Options struct {
	Only     source.Only
	Sessions int // the most to run
	// OnlyFinish keeps the beat to the jobs that earlier ones left unfinished.
	OnlyFinish bool
	// Tell is given each job's report, or one that says why there was no job.
	Tell func(Report)
	// Watch, if set, is shown each event of each session, redacted.
	Watch func(job.Run, job.Event)
}

// Beat does the jobs that are due.
func Beat(ctx context.Context, m *machine.Machine, o Options) error {
	unlock, err := m.TakeSlot()
	if errors.Is(err, state.ErrLocked) {
		o.Tell(Report{State: Busy, Why: "another beat is running"})
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()

	b := newBeat(m, o)
	for err == nil && b.hasRoom() && ctx.Err() == nil {
		var t *task
		t, err = b.next(ctx) // recovery, or survey → pick → lease → re-read
		if t != nil {
			t.onEvent = o.Watch
			err = b.count(ctx, t, t.drive(ctx))
		}
		if errors.Is(err, errMended) {
			err = nil
		} else if t == nil {
			break
		}
	}
	return b.end(ctx, err)
}

// drive carries a task to its end. Every job takes this way, whoever began it.
func (t *task) drive(ctx context.Context) error {
	defer t.close()
	ctx = t.logging(ctx)
	err := t.work(ctx) // workspace → session → verify → result
	if err != nil {
		return err
	}
	for round := 1; ; round++ {
		err = t.deliver(ctx) // effects → outbox → GitHub → journal
		switch {
		case errors.Is(err, errUnheard):
			err = t.listen(ctx)
		case errors.Is(err, errOvertaken):
			err = t.verifyAgain(ctx, round-t.listens)
		default:
			return err
		}
		if err != nil {
			return err
		}
	}
}

// State is what a beat came to.
type State string

// The states.
const (
	Worked    State = "worked"
	Idle      State = "idle"
	Busy      State = "busy"
	Paused    State = "paused"
	Previewed State = "dry-run"
)

// Report is one job of a beat, or why it had none.
type Report struct {
	State State `json:"state"`
	*journal.Entry
	Why string `json:"why,omitempty"`
	// Soon means that a merge waits for something brief, such as its checks, so the next beat should not be long.
	Soon bool `json:"soon,omitempty"`
}
