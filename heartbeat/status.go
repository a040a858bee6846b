package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/pause"
	"hb/heartbeat/queue"
	"hb/internal/schedule"
	"hb/internal/state"
)

// Standings is where the work stands.
type Standings struct {
	Project    string          `json:"project"`
	StateDir   string          `json:"state_dir"`
	Pauses     []pause.Pause   `json:"pauses"`
	Schedule   *schedule.Pulse `json:"schedule"` // nil if nothing on this machine starts beats
	Day        Spend           `json:"day"`
	Triage     *Spend          `json:"triage,omitempty"` // nil while it is off and has spent nothing
	Running    []Line          `json:"running"`
	Blocked    []Line          `json:"blocked"`
	Waiting    []Line          `json:"waiting"`
	Queued     []Line          `json:"queued"`
	MoreQueued bool            `json:"more_queued"`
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

// Cost is the known cost in words.
func (s Spend) Cost() string { return job.Cost(s.USD, s.Estimated) }

// Standings combines the board with what this machine knows. With an error, it still holds the latter.
func (r *Runner) Standings(ctx context.Context) (Standings, error) {
	o, err := r.Overview(ctx)
	s, localErr := r.StandingsOn(o, r.GitHub.Now())
	return s, errors.Join(err, localErr)
}

// StandingsOn is Standings with the board as it was read earlier. It needs no token.
func (r *Runner) StandingsOn(o Overview, now time.Time) (Standings, error) {
	pauses, pausesErr := r.PausesInForce()
	here, outboxErr := r.Unfinished()
	pulse, pulseErr := schedule.FolderOf(r.State, r.Repos[0].Repo).Pulse(r.Schedule, time.Now())
	day := r.loadNotes().Day
	s := Standings{
		Project: o.Project, StateDir: string(r.State), Pauses: pauses, Day: r.spend(job.FromBoard, day, now), MoreQueued: o.More,
		Schedule: pulse, Running: []Line{}, Blocked: []Line{}, Waiting: []Line{}, Queued: []Line{},
	}
	if triage := r.spend(job.FromTriage, day, now); r.Triage.Enabled || triage.Sessions > 0 {
		s.Triage = &triage
	}
	for _, run := range here {
		s.Running = append(s.Running, run.line())
	}
	lists := map[job.Standing]*[]Line{job.Running: &s.Running, job.Stuck: &s.Blocked, job.Waiting: &s.Waiting, job.Ready: &s.Queued}
	for _, line := range o.Items {
		isHere := slices.ContainsFunc(here, func(run Unfinished) bool { return run.Job.Ref.Repo.Is(line.Repo) && run.Job.Ref.Number == line.Issue })
		if list := lists[line.Standing]; list != nil && !isHere {
			*list = append(*list, line)
		}
	}
	return s, errors.Join(pausesErr, outboxErr, pulseErr)
}

// PausesInForce are the stored pauses, and the quiet hours while they last.
func (r *Runner) PausesInForce() ([]pause.Pause, error) {
	pauses, err := r.Pauses().Active()
	if p, quiet := r.quiet(); quiet {
		pauses = append(pauses, p)
	}
	return append([]pause.Pause{}, pauses...), err
}

func (r *Runner) spend(source job.Source, day []job.Session, now time.Time) Spend {
	allowance := queue.AllowanceOf(source, r.Config)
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
	job.Run
	Live bool // its beat is running; otherwise the next one takes it up
}

func (u Unfinished) line() Line {
	j, why := u.Job, "its beat ended early; the next one finishes the job"
	if u.Live {
		why = fmt.Sprintf("%s, here, for %s", j.Persona, time.Since(u.Started).Round(time.Second))
	}
	return Line{Repo: j.Ref.Repo.String(), Issue: j.Ref.Number, Title: j.Title, Persona: j.Persona, Chore: j.Chore, Skip: job.Skip{Standing: job.Running, Why: why}}
}

// Unfinished lists this config's jobs in the outbox.
func (r *Runner) Unfinished() ([]Unfinished, error) {
	entries, err := r.outbox().List()
	var runs []Unfinished
	for _, e := range entries {
		if ref := e.Run.Job.Ref; r.owns(ref.Repo) {
			runs = append(runs, Unfinished{e.Run, state.Locked(r.State.IssueLock(ref))})
		}
	}
	return runs, err
}

// History returns the newest of this config's jobs that match, newest first.
func (r *Runner) History(most int, match func(journal.Entry) bool) ([]journal.Entry, error) {
	entries := []journal.Entry{}
	for e, err := range r.Log().Backward() {
		if err != nil || len(entries) >= most {
			return entries, err
		}
		if _, ours := r.Find(e.Repo); ours && match(e) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// Halt returns the pause that keeps every beat from starting work, if there is one.
func (r *Runner) Halt() (p pause.Pause, halted bool, err error) {
	pauses, err := r.Pauses().Active()
	p, halted = pause.Find(pauses, pause.Operator, pause.GitHub)
	if !halted && !r.Quiet.Readers {
		p, halted = r.quiet()
	}
	return p, halted, err
}
