package heartbeat

import (
	"context"
	"errors"
	"time"

	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/job"
	"hb/internal/retry"
	"hb/internal/state"
)

// Stop ends a session, waits until its work is saved and reported, and returns
// it as it ended. It needs GitHub only if the session's beat has died.
func Stop(ctx context.Context, m *machine.Machine, s status.Session) (status.Session, error) {
	if err := status.AskToStop(m, s); err != nil {
		return s, err
	}
	for {
		now, err := status.SessionOfRun(m, s.Run)
		if err != nil || now.State == status.Ended {
			return now, err
		}
		if now.State == status.Orphaned {
			err = finish(ctx, m, s.Ref())
		}
		if err != nil && !errors.Is(err, state.ErrLocked) {
			return now, err
		}
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return now, ctx.Err()
		}
	}
}

// heedStop makes a request to stop hold even if it came too late to interrupt
// the agent. Any other result than unfinished work is reported as it is.
func (t *task) heedStop() {
	run := t.run
	if !run.Job.NeedsSession() || !t.machine.Outbox().AskedToStop(*run) {
		return
	}
	if run.Attempt == nil {
		run.Attempt = &job.Attempt{Ending: job.Interrupted}
	}
	if result := run.Result(); result == nil || result.Outcome == job.Progress || run.Verify != nil && !run.Verify.Passed {
		run.Stop = job.Asked
	}
}
