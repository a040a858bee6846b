package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hb/heartbeat/flow"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/pause"
	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/state"
)

// Standings is where the work stands.
type Standings struct {
	Project    string        `json:"project"`
	StateDir   string        `json:"state_dir"`
	Pauses     []pause.Pause `json:"pauses"`
	Day        Spend         `json:"day"`
	Triage     *Spend        `json:"triage,omitempty"` // nil while it is off and has spent nothing
	Limited    []Limit       `json:"limited"`
	Running    []Line        `json:"running"`
	Blocked    []Line        `json:"blocked"`
	Waiting    []Line        `json:"waiting"`
	Queued     []Line        `json:"queued"`
	MoreQueued bool          `json:"more_queued"`
}

// Spend is the last 24 hours over all machines, as of this one's last look at the records.
type Spend struct {
	Sessions     int     `json:"sessions"`
	MostSessions int     `json:"max_sessions"`
	USD          float64 `json:"usd"`
	Estimated    float64 `json:"estimated_usd,omitempty"` // the part of USD that is an estimate
	MostUSD      float64 `json:"max_usd"`
	Unknown      int     `json:"unknown_cost"` // sessions whose harness did not say
}

// Limit is a daily limit that has been reached, so that no session of its kind starts.
type Limit struct {
	Triage bool      `json:"triage"` // it is triage's own, and other work goes on
	Why    string    `json:"why"`
	Until  time.Time `json:"until,omitzero"` // zero if waiting does not help
}

func (l Limit) String() string {
	what, when := "work", "when the limit is raised"
	if l.Triage {
		what = "triage"
	}
	if !l.Until.IsZero() {
		when = l.Until.Local().Format("Mon Jan 2 15:04")
	}
	return fmt.Sprintf("%s; %s resumes %s", l.Why, what, when)
}

// limitOn returns the daily limit that keeps a session of this kind from starting now, if one does.
func limitOn(kind job.Kind, day []job.Session, cfg *config.Config, now time.Time) (Limit, bool) {
	// A refusal with no time to look again is for money that running sessions hold, so work has not stopped.
	refusal := func(at time.Time) *job.Skip {
		_, skip := flow.Budget(job.Session{Run: "~", Kind: kind, Started: at}, day, job.Tally{}, cfg)
		if skip == nil || skip.Until.IsZero() {
			return nil
		}
		return skip
	}
	skip := refusal(now)
	if skip == nil {
		return Limit{}, false
	}
	limit := Limit{Triage: kind == job.TriageJob, Why: skip.Why}
	// Until is when the oldest session stops counting, which may not make enough room.
	for range day {
		until := skip.Until
		skip = refusal(until)
		if skip == nil {
			limit.Until = until
			break
		}
	}
	return limit, true
}

// Cost is the known cost in words.
func (s Spend) Cost() string { return job.Cost(s.USD, s.Estimated) }

// ReadStandings combines the board with what this machine knows. With an error, it still holds the latter.
func ReadStandings(ctx context.Context, m *machine.Machine) (Standings, error) {
	o, err := ReadOverview(ctx, m)
	s, localErr := StandingsOn(m, o, m.GitHub.Now())
	return s, errors.Join(err, localErr)
}

// StandingsOn is ReadStandings with the board as it was read earlier. It needs no token.
func StandingsOn(m *machine.Machine, o Overview, now time.Time) (Standings, error) {
	pauses, pausesErr := m.PausesInForce()
	here, outboxErr := ListUnfinished(m)
	day := m.Notes(context.Background()).Day()
	s := Standings{
		Project: o.Project, StateDir: string(m.State), Pauses: pauses, Day: spendOf(m, job.BoardJob, day, now), MoreQueued: o.More,
		Limited: []Limit{}, Running: []Line{}, Blocked: []Line{}, Waiting: []Line{}, Queued: []Line{},
	}
	if triage := spendOf(m, job.TriageJob, day, now); m.Config.Triage.Enabled || triage.Sessions > 0 {
		s.Triage = &triage
	}
	if limit, reached := limitOn(job.BoardJob, day, m.Config, now); reached {
		s.Limited = append(s.Limited, limit)
	}
	if limit, reached := limitOn(job.TriageJob, day, m.Config, now); reached && m.Config.Triage.Enabled {
		s.Limited = append(s.Limited, limit)
	}
	for _, run := range here {
		s.Running = append(s.Running, run.Line())
	}
	lists := map[job.Standing]*[]Line{job.Running: &s.Running, job.NeedsPerson: &s.Blocked, job.Waiting: &s.Waiting, job.Runnable: &s.Queued}
	for _, line := range o.Items {
		isHere := slices.ContainsFunc(here, func(u Unfinished) bool { return u.Run.Job.Ref.Repo.Is(line.Repo) && u.Run.Job.Ref.Number == line.Issue })
		if list := lists[line.Standing]; list != nil && !isHere {
			*list = append(*list, line)
		}
	}
	return s, errors.Join(pausesErr, outboxErr)
}

func spendOf(m *machine.Machine, kind job.Kind, day []job.Session, now time.Time) Spend {
	allowance := flow.AllowanceOf(kind, m.Config)
	spend := Spend{MostSessions: allowance.Sessions, MostUSD: allowance.USD}
	for _, s := range allowance.Charged(day, now) {
		spend.Sessions++
		spend.USD += s.Dollars()
		spend.Estimated += s.Estimated
		if s.USD == nil && s.Outcome != "" {
			spend.Unknown++
		}
	}
	return spend
}

// Unfinished is a job that a beat on this machine has begun.
type Unfinished struct {
	Run  job.Run
	Live bool // its beat is running; otherwise the next one takes it up
}

// Line is the job as an item of a list.
func (u Unfinished) Line() Line {
	j, why := u.Run.Job, "its beat ended early; the next one finishes the job"
	if u.Live {
		why = fmt.Sprintf("%s, here, for %s", j.Persona, time.Since(u.Run.Started).Round(time.Second))
	}
	return Line{Repo: j.Ref.Repo.String(), Issue: j.Ref.Number, Title: j.Title, Persona: j.Persona, Chore: j.Chore, Skip: job.Skip{Standing: job.Running, Why: why}}
}

// ListUnfinished lists this config's jobs in the outbox.
func ListUnfinished(m *machine.Machine) ([]Unfinished, error) {
	entries, err := m.Outbox().List()
	var runs []Unfinished
	for _, e := range entries {
		if ref := e.Run.Job.Ref; m.Owns(ref.Repo) {
			runs = append(runs, Unfinished{e.Run, state.Locked(m.State.IssueLock(ref))})
		}
	}
	return runs, err
}

// History returns the newest of this config's jobs that match, newest first.
func History(m *machine.Machine, most int, match func(journal.Entry) bool) ([]journal.Entry, error) {
	entries := []journal.Entry{}
	for e, err := range m.Log().Backward() {
		if err != nil || len(entries) >= most {
			return entries, err
		}
		if _, ours := m.Config.Find(e.Repo); ours && match(e) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}
