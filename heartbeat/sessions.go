package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/workspace"
	"hb/internal/retry"
	"hb/internal/state"
)

// Phase is how far a session has got.
type Phase string

// The phases.
const (
	Live     Phase = "running"
	Orphaned Phase = "unfinished" // its beat ended early, and the next one reports it
	Ended    Phase = "ended"
)

// Session is a run of an agent on this machine, or a person's visit to one.
// Until it has ended, Time is when it began.
type Session struct {
	journal.Entry
	Phase      Phase `json:"state"`
	Attachable bool  `json:"attachable"`
	ref        job.Ref
}

// Sessions lists those that have not ended, then at most that many others, newest first.
func (r *Runner) Sessions(most int) ([]Session, error) {
	return r.sessions(most, func(journal.Entry) bool { return true })
}

func (r *Runner) sessions(most int, match func(journal.Entry) bool) ([]Session, error) {
	// The outbox is read first: a job is in the log before it leaves the outbox.
	runs, outboxErr := r.Unfinished()
	slices.SortFunc(runs, func(a, b Unfinished) int { return b.Started.Compare(a.Started) })
	sessions, busy, listed := []Session{}, map[job.Ref]bool{}, map[string]bool{}
	for _, u := range runs {
		s := u.session()
		if busy[s.ref] = u.Live; s.Harness != "" && match(s.Entry) {
			sessions, listed[s.Run] = append(sessions, s), true
		}
	}
	past, err := r.History(most, func(e journal.Entry) bool { return e.Harness != "" && !listed[e.Run] && match(e) })
	for _, e := range past {
		repo, _ := r.Find(e.Repo)
		s := Session{Entry: e, Phase: Ended, ref: job.Ref{Repo: repo.Repo, Number: e.Issue}}
		m := r.recall(s.ref)
		s.Attachable = m.Run == e.Run && !busy[s.ref] && harness.Attachable(m.Harness, m.Native, m.Access) == nil
		sessions = append(sessions, s)
	}
	return sessions, errors.Join(outboxErr, err)
}

func (u Unfinished) session() Session {
	j := u.Job
	s := Session{Phase: Orphaned, ref: j.Ref, Entry: journal.Entry{
		Time: u.Started.Truncate(time.Second), Run: u.ID, Source: j.Source, Repo: j.Ref.Repo.String(), Issue: j.Ref.Number, Title: j.Title,
		Persona: j.Persona, Harness: j.Harness, Model: j.Model, Seconds: u.Seconds(), Usage: u.Usage(),
	}}
	if j.Chore == job.Attach {
		s.Outcome = job.Attached
	}
	if u.Live {
		s.Phase, s.Seconds = Live, max(int(time.Since(u.Started).Seconds()), 0)
	}
	return s
}

func (r *Runner) recall(ref job.Ref) workspace.Memory {
	repo, _ := r.Find(ref.Repo.String())
	return workspace.Site{State: r.State, Repo: repo}.Open(ref.Number).Recall()
}

// ErrNoSession means that this machine has no such session.
var ErrNoSession = errors.New("no session")

// SessionOfRun finds a session by its run's id.
func (r *Runner) SessionOfRun(run string) (Session, error) {
	sessions, err := r.sessions(1, func(e journal.Entry) bool { return e.Run == run })
	return first(sessions, err, " of run "+run)
}

// LatestSession finds an agent's session on an issue, or on any if ref is
// zero: one that is running, or else the newest.
func (r *Runner) LatestSession(ref job.Ref) (Session, error) {
	sessions, err := r.sessions(1, func(e journal.Entry) bool { return e.Outcome != job.Attached && isOn(e, ref) })
	if i := slices.IndexFunc(sessions, func(s Session) bool { return s.Phase == Live }); i > 0 {
		sessions = sessions[i:]
	}
	return first(sessions, err, on(ref))
}

func isOn(e journal.Entry, ref job.Ref) bool {
	return ref.Number == 0 || ref.Number == e.Issue && ref.Repo.Is(e.Repo)
}

func on(ref job.Ref) string {
	if ref.Number == 0 {
		return ""
	}
	return " of " + ref.String()
}

func first(sessions []Session, err error, of string) (Session, error) {
	if len(sessions) > 0 {
		return sessions[0], nil
	}
	return Session{}, errors.Join(err, fmt.Errorf("this machine has %w%s; `hb sessions` lists those that it has", ErrNoSession, of))
}

// running reports whether a process is still at work on s.
func (r *Runner) running(s Session) bool {
	e, _, _ := r.outbox().Load(s.ref)
	return e.Run.ID == s.Run && state.Locked(r.State.IssueLock(s.ref))
}

// Follow shows the events of s from its start until it ends or its beat dies,
// and returns it as it then stands.
func (r *Runner) Follow(ctx context.Context, s Session, show func(job.Event) error) (Session, error) {
	path := r.State.Transcript(s.Run)
	if _, err := os.Stat(path); err != nil && s.Phase == Ended {
		return s, fmt.Errorf("the transcript of run %s is gone, as old ones are deleted; its report is on the issue", s.Run)
	}
	if err := journal.Follow(ctx, path, func() bool { return r.running(s) }, show); err != nil {
		return s, err
	}
	return r.SessionOfRun(s.Run)
}

// Stoppable finds the session that Stop can end on an issue. If ref is zero, there must be only one.
func (r *Runner) Stoppable(ref job.Ref) (Session, error) {
	sessions, err := r.sessions(0, func(e journal.Entry) bool { return isOn(e, ref) })
	switch len(sessions) {
	case 0:
		return Session{}, errors.Join(err, fmt.Errorf("%w%s is running on this machine; to stop one elsewhere, comment `/hb stop` on its issue", ErrNoSession, on(ref)))
	case 1:
		return sessions[0], nil
	}
	return Session{}, fmt.Errorf("%d sessions are running; name one, as in `hb stop %s`", len(sessions), sessions[0].ref)
}

// AskToStop is Stop without the wait. If the session's beat has died, the next one heeds it.
func (r *Runner) AskToStop(s Session) error { return r.outbox().AskToStop(s.run()) }

// AskedToStop reports whether s is being stopped.
func (r *Runner) AskedToStop(s Session) bool {
	return s.Phase != Ended && r.outbox().AskedToStop(s.run())
}

func (s Session) run() job.Run { return job.Run{ID: s.Run, Job: job.Job{Ref: s.ref}} }

// Stop ends s, waits until its work is saved and reported, and returns it as
// it ended. It needs GitHub only if the session's beat has died.
func (r *Runner) Stop(ctx context.Context, s Session) (Session, error) {
	if err := r.AskToStop(s); err != nil {
		return s, err
	}
	for {
		now, err := r.SessionOfRun(s.Run)
		if err != nil || now.Phase == Ended {
			return now, err
		}
		if now.Phase == Orphaned {
			if err := r.finish(ctx, s.ref); err != nil && !errors.Is(err, state.ErrLocked) {
				return now, err
			}
		}
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return now, ctx.Err()
		}
	}
}

// heedStop makes a request to stop hold even if it came too late to interrupt
// the agent. Any other result than unfinished work is reported as it is.
func (t *task) heedStop() {
	run := &t.Run
	if run.Job.Chore != "" || !t.outbox().AskedToStop(*run) {
		return
	}
	if run.Attempt == nil {
		run.Attempt = &job.Attempt{Ending: job.Interrupted}
	}
	if result := run.Result(); result == nil || result.Outcome == job.Progress || run.Verify != nil && !run.Verify.Passed {
		run.Stop = job.Asked
	}
}
