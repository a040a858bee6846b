package status

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/internal/harness"
	"hb/internal/job"
	"hb/internal/state"
)

// State is how far a session has got.
type State string

// The states.
const (
	Live     State = "running"
	Orphaned State = "unfinished" // its beat ended early, and the next one reports it
	Ended    State = "ended"
)

// Session is a run of an agent on this machine, or a person's visit to one.
// Until it has ended, Time is when it began.
type Session struct {
	journal.Entry
	State      State `json:"state"`
	Attachable bool  `json:"attachable"`
	ref        job.Ref
}

// Sessions lists those that have not ended, then at most that many others, newest first.
func Sessions(m *machine.Machine, most int) ([]Session, error) {
	return findSessions(m, most, func(journal.Entry) bool { return true })
}

func findSessions(m *machine.Machine, most int, match func(journal.Entry) bool) ([]Session, error) {
	// The outbox is read first: a job is in the log before it leaves the outbox.
	runs, outboxErr := ListUnfinished(m)
	slices.SortFunc(runs, func(a, b Unfinished) int { return b.Run.Started.Compare(a.Run.Started) })
	sessions, busy, listed := []Session{}, map[job.Ref]bool{}, map[string]bool{}
	for _, u := range runs {
		s := u.session()
		busy[s.ref] = u.Live
		if s.Harness != "" && match(s.Entry) {
			sessions, listed[s.Run] = append(sessions, s), true
		}
	}
	past, err := History(m, most, func(e journal.Entry) bool { return e.Harness != "" && !listed[e.Run] && match(e) })
	for _, e := range past {
		repo, _ := m.Config.Find(e.Repo)
		s := Session{Entry: e, State: Ended, ref: job.Ref{Repo: repo.Repo, Number: e.Issue}}
		memory := m.Recall(s.ref)
		s.Attachable = memory.Run == e.Run && !busy[s.ref] && harness.Attachable(memory.Harness, memory.Native, memory.Access) == nil
		sessions = append(sessions, s)
	}
	return sessions, errors.Join(outboxErr, err)
}

func (u Unfinished) session() Session {
	j := u.Run.Job
	s := Session{State: Orphaned, ref: j.Ref, Entry: journal.Entry{
		Time: u.Run.Started.Truncate(time.Second), Run: u.Run.ID, Source: journal.SourceOf(j), Repo: j.Ref.Repo.String(), Issue: j.Ref.Number, Title: j.Title,
		Persona: j.Persona, Harness: j.Harness, Model: j.Model, Seconds: u.Run.Seconds(), Usage: u.Run.Usage(),
	}}
	if j.Chore == job.Attach {
		s.Outcome = job.Attached
	}
	if u.Live {
		s.State, s.Seconds = Live, max(int(time.Since(u.Run.Started).Seconds()), 0)
	}
	return s
}

// ErrNoSession means that this machine has no such session.
var ErrNoSession = errors.New("no session")

// SessionOfRun finds a session by its run's id.
func SessionOfRun(m *machine.Machine, run string) (Session, error) {
	sessions, err := findSessions(m, 1, func(e journal.Entry) bool { return e.Run == run })
	return first(sessions, err, " of run "+run)
}

// LatestSession finds an agent's session on an issue, or on any if ref is
// zero: one that is running, or else the newest.
func LatestSession(m *machine.Machine, ref job.Ref) (Session, error) {
	sessions, err := findSessions(m, 1, func(e journal.Entry) bool { return e.Outcome != job.Attached && isOn(e, ref) })
	if i := slices.IndexFunc(sessions, func(s Session) bool { return s.State == Live }); i > 0 {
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
func running(m *machine.Machine, s Session) bool {
	e, _, _ := m.Outbox().Load(s.ref)
	return e.Run.ID == s.Run && state.Locked(m.State.IssueLock(s.ref))
}

// Follow shows the events of s from its start until it ends or its beat dies,
// and returns it as it then stands.
func Follow(ctx context.Context, m *machine.Machine, s Session, show func(job.Event) error) (Session, error) {
	path := m.State.Transcript(s.Run)
	if _, err := os.Stat(path); err != nil && s.State == Ended {
		return s, fmt.Errorf("the transcript of run %s is gone, as old ones are deleted; its report is on the issue", s.Run)
	}
	if err := journal.Follow(ctx, path, func() bool { return running(m, s) }, show); err != nil {
		return s, err
	}
	return SessionOfRun(m, s.Run)
}

// Stoppable finds the session that Stop can end on an issue. If ref is zero, there must be only one.
func Stoppable(m *machine.Machine, ref job.Ref) (Session, error) {
	sessions, err := findSessions(m, 0, func(e journal.Entry) bool { return isOn(e, ref) })
	switch len(sessions) {
	case 0:
		return Session{}, errors.Join(err, fmt.Errorf("%w%s is running on this machine; to stop one elsewhere, comment `/hb stop` on its issue", ErrNoSession, on(ref)))
	case 1:
		return sessions[0], nil
	}
	return Session{}, fmt.Errorf("%d sessions are running; name one, as in `hb stop %s`", len(sessions), sessions[0].ref)
}

// AskToStop asks the beat of a session to end it. If the session's beat has died, the next one heeds it.
func AskToStop(m *machine.Machine, s Session) error { return m.Outbox().AskToStop(s.run()) }

// AskedToStop reports whether s is being stopped.
func AskedToStop(m *machine.Machine, s Session) bool {
	return s.State != Ended && m.Outbox().AskedToStop(s.run())
}

// Ref is the issue.
func (s Session) Ref() job.Ref { return s.ref }

func (s Session) run() job.Run { return job.Run{ID: s.Run, Job: job.Job{Ref: s.ref}} }
