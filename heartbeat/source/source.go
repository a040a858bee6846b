// Package source finds the next job. The board, summons and triage are each a
// Source, and one loop in Search takes their items through the same steps.
package source

import (
	"cmp"
	"context"
	"iter"
	"time"

	"hb/heartbeat/flow"
	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"
)

// A Source is a place that jobs come from.
type Source interface {
	// Kind is that of its sessions.
	Kind() job.Kind
	// Admit has the last word on one issue, read in full. It does no I/O.
	Admit(Facts) Decision

	// interest is nil unless it follows the repositories' changes.
	interest(*config.Config) *survey.Interest
	// items yields those that are worth a look, best first.
	items(context.Context, *Search) iter.Seq2[job.Item, error]
	// screen rules an item out by setting its Skip, if that is possible for less than a full reading.
	screen(context.Context, *Search, *Candidate) error
	// remember notes a verdict, so that the item is not read again until it changes.
	remember(*Search, Candidate)
	// settle notes what it can of an issue that a job has just written to. The facts have a record only if own is set.
	settle(ctx context.Context, s *Search, f Facts, own bool)
}

// All lists the sources in the order in which they are served. Triage comes
// last, unless it has waited its turn among the day's sessions.
func All(day []job.Session) []Source {
	if triageIsDue(day) {
		return []Source{summons{}, triage{}, followUps{}, board{}}
	}
	return []Source{summons{}, followUps{}, board{}, triage{}}
}

// Only narrows a beat, as its flags do. It may be zero.
type Only struct {
	Issue   job.Ref // even during a back-off
	Persona string  // only this persona's items; with Issue, the persona to use
	Harness string  // instead of the configured one
}

// Facts are all that Admit knows of one issue.
type Facts struct {
	Config *config.Config
	Team   persona.Team
	Only   Only
	Now    time.Time

	Issue  job.Issue
	Record job.Record
	Board  job.Board
	Bases  []job.BaseState
	Since  time.Time // nothing written before it counts as a summons, or for triage
	// Lacks names what this machine is missing for a session.
	Lacks func(job.Job) error
}

// Decision is the job that an issue needs, or why it needs none.
type Decision struct {
	Job    job.Job
	Record job.Record // with what has woken the issue used up
	Skip   *job.Skip
}

// Flow is the part of the facts that package flow needs.
func (f Facts) Flow() flow.Facts {
	return flow.Facts{Config: f.Config, Team: f.Team, Issue: f.Issue, Record: f.Record, Now: f.Now, Forced: f.Only.Issue.Number != 0, Bases: f.Bases}
}

// newJob is a job on the issue's own branch.
func (f Facts) newJob(kind job.Kind) job.Job {
	is := f.Issue
	j := job.Job{Ref: is.Ref, Title: is.Title, Kind: kind, Branch: f.Record.Branch(is.Number), Column: is.Status, IsPull: is.IsPull}
	j.Base, j.OnDefault = flow.BaseOf(f.Flow())
	return j
}

// newJobOnBase is newJob, after following any change of the issue's base. It returns the record with that change.
func (f Facts) newJobOnBase(kind job.Kind) (job.Job, job.Record) {
	rec, note := flow.WithBase(f.Flow())
	f.Record = rec
	j := f.newJob(kind)
	j.Note = note
	return j, rec
}

func (f Facts) chore(chore job.Chore) Decision {
	j := f.newJob(job.BoardJob)
	j.Chore = chore
	if j.Updates() { // it starts as a conflict's session does, by merging the base
		j.Access, j.Reason, j.Persona = job.Write, job.Conflict, f.PersonaFor(f.Issue.Item, f.Record).Name
		j.Below = flow.BelowOf(f.Flow())
	}
	return Decision{Job: j, Record: f.Record}
}

func (f Facts) skip(skip *job.Skip) Decision { return Decision{Record: f.Record, Skip: skip} }

// owed is the decision that comes before any session, if there is one: another
// runner has the issue, or something is left over from an earlier job.
func (f Facts) owed() (Decision, bool) {
	if skip := leased(f.Record, f.Now); skip != nil {
		return f.skip(skip), true
	}
	chore, skip := flow.Owed(f.Flow())
	d := f.chore(chore)
	d.Skip = skip
	return d, chore != "" || skip != nil
}

func leased(rec job.Record, now time.Time) *job.Skip {
	if !rec.Leased(now) {
		return nil
	}
	// The end of a session need not show on the board, so hb looks again soon.
	return Taken().LookAgainAt(job.Earlier(rec.Lease.Expires, now.Add(time.Minute)))
}

// Taken is the skip for an issue that another beat has.
func Taken() *job.Skip { return job.Running.Because("another beat is working on it") }

// staff gives a job its persona, harness and model.
func (f Facts) staff(j job.Job, p persona.Persona, harness string) job.Job {
	j.Persona, j.Access = p.Name, p.Access
	j.Harness = cmp.Or(harness, f.Only.Harness, p.HarnessIn(f.Config, j.Ref.Repo))
	j.Model = p.Models[j.Harness]
	return j
}

// needsPlan reports whether a persona must have a plan approved before it changes anything.
func (f Facts) needsPlan(p persona.Persona, rec job.Record) bool {
	return p.Access == job.Write && !rec.PlanApproved && (p.PlanFirst || job.HasName(f.Issue.Labels, f.Config.Labels.PlanFirst))
}
