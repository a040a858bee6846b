package source

import (
	"slices"

	"hb/heartbeat/flow"
	"hb/heartbeat/lease"
	"hb/heartbeat/survey"
	"hb/internal/job"
)

// An assumption is an issue and its record as a job would leave them.
type assumption struct {
	issue  job.Issue
	branch string // whose pull request the issue shows
	stored lease.Stored
	joined bool // the job puts it on the board
}

// Assume makes the search go on as if a job without a session had been done. A dry run does this in place of the job.
func (s *Search) Assume(c Candidate) error {
	is, rec, err := AfterChore(c.Facts, Decision{Job: c.Job, Record: c.Record})
	if err != nil {
		return err
	}
	a := assumption{issue: is, branch: rec.Branch(is.Number), stored: lease.Stored{Record: rec, ID: "assumed"}, joined: c.Facts.Issue.Card == ""}
	s.assumed = append(slices.DeleteFunc(s.assumed, func(old assumption) bool { return old.issue.Ref == is.Ref }), a)
	s.notes.Forget(is.Item)
	s.notes.Watch(is.Card, is.Open)
	return nil
}

// Rewind goes back to what was known of the day's sessions when the search was opened, if that changes whose turn it is.
// A beat puts its sources in order before it fetches the records, and a dry run has fetched them by the time it chooses.
func (s *Search) Rewind(day []job.Session) {
	if triageIsDue(day) != triageIsDue(s.notes.Day()) {
		s.notes.SetDay(day)
		s.fetched = nil
	}
}

// AfterChore returns the issue and its record as a job without a session would leave them. It does no I/O.
func AfterChore(f Facts, d Decision) (job.Issue, job.Record, error) {
	rec, facts := d.Record, f.Flow()
	if rec.Pending == nil {
		var err error
		facts.Record = rec
		rec, err = flow.Finish(facts, job.Run{ID: "assumed", Job: d.Job})
		if err != nil {
			return f.Issue, rec, err
		}
	}
	is := flow.Preview(f.Issue, rec.Pending.Effects, f.Now)
	rec = flow.Delivered(rec, is, nil, f.Now)
	rec.Version = job.RecordVersion
	if rec.Branch(is.Number) != d.Job.Branch {
		is.Pull = nil
	}
	return is, rec, nil
}

func (s *Search) assumption(ref job.Ref) (assumption, bool) {
	i := slices.IndexFunc(s.assumed, func(a assumption) bool { return a.issue.Ref == ref })
	if i < 0 {
		return assumption{}, false
	}
	return s.assumed[i], true
}

// withAssumptions replaces the assumed items. GitHub puts a new card last.
func (s *Search) withAssumptions(snapshot survey.Snapshot) survey.Snapshot {
	for _, a := range s.assumed {
		i := slices.IndexFunc(snapshot.Items, func(it job.Item) bool { return it.ID == a.issue.ID })
		switch {
		case i < 0:
		case a.joined:
			snapshot.Items = append(slices.Delete(snapshot.Items, i, i+1), a.issue.Item)
		default:
			snapshot.Items[i] = a.issue.Item
		}
	}
	return snapshot
}
