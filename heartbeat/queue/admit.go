package queue

import (
	"cmp"
	"slices"
	"time"

	"hb/heartbeat/job"
	"hb/internal/retry"
	"hb/persona"
)

// mostChildren is how many sub-issues an issue may have and still be split again.
const mostChildren = 20

// Facts are all that Admit knows of one issue.
type Facts struct {
	Issue  job.Issue
	Record job.Record
	Parent job.Record // of the parent issue, if hb split this one off it
	Board  job.Board
	Now    time.Time
	// Source is what brought the issue up, unless the board did. Nothing written before Since counts for it.
	Source job.Source
	Since  time.Time
}

// Admit returns the job that an issue needs and its record as it is to stand
// under the lease, or why it needs none.
func Admit(f Facts, r Rules) (job.Job, job.Record, *job.Skip) {
	is, rec := f.Issue, f.Record
	j := job.Job{Ref: is.Ref, Title: is.Title, Source: job.FromBoard, Branch: rec.Branch(is.Number), Base: is.Home.DefaultBranch, Column: is.Status, IsPull: is.IsPull}
	switch f.Source {
	case job.FromSummons:
		return r.admitSummons(j, f)
	case job.FromTriage:
		return r.admitTriage(j, f)
	}
	j, skip := r.settle(j, f, Glance(is.Item, rec, r, f.Now))
	if skip != nil || j.Chore != "" {
		return j, rec, skip
	}

	if skip := cmp.Or(r.screen(is.Item), r.check(f), r.vouch(is, rec)); skip != nil {
		return j, rec, skip
	}
	rec.Vouched = is.Digest()
	if is.Card == "" {
		j.Chore = job.Enqueue
		return j, rec, nil
	}
	if rec, skip = r.wake(is, rec, f.Now); skip != nil {
		return j, f.Record, skip
	}
	if r.Limits.Issue.Reached(rec.Tally) != "" {
		j.Chore = job.Park
		return j, rec, nil
	}
	return r.assign(j, f, rec), rec, nil
}

// settle gives the job the chore that comes before any session, unless the issue is skipped already.
func (r Rules) settle(j job.Job, f Facts, skip *job.Skip) (job.Job, *job.Skip) {
	if skip == nil {
		j.Chore, skip = r.owed(f)
	}
	if j.Chore == job.Resend || j.Chore == job.Bury {
		j.Source = job.FromRecovery
	}
	return j, skip
}

// owed finds what is left over from earlier jobs, which is due whether or not the issue is ready.
func (r Rules) owed(f Facts) (job.Chore, *job.Skip) {
	is, rec := f.Issue, f.Record
	switch {
	case rec.Pending != nil:
		due := rec.Touched.Add(retry.Backoff(rec.Pending.Refusals, 5*time.Minute, 24*time.Hour))
		if rec.Lease == nil && f.Now.Before(due) && r.Issue.Number == 0 {
			return "", &job.Skip{Standing: job.Stuck, Why: "its report is parked: " + rec.Pending.Refused, Until: due}
		}
		return job.Resend, nil
	case rec.Lease != nil:
		return job.Bury, nil
	case rec.Proposed && is.Pull != nil && is.Pull.Merged:
		return job.Complete, nil
	case !is.Open:
		return "", nil
	case rec.Proposed && is.Pull != nil && !is.Pull.Open:
		return job.Abandon, nil
	}
	if move, _ := is.LastMove(); move.Automated && rec.Wait.For == job.Verdict && rec.Column != "" &&
		r.workable(is.Status) && !job.SameName(is.Status, rec.Column) && !is.MovedByPerson(rec.Column) {
		return job.Repair, nil
	}
	return "", nil
}

// check holds the conditions that the survey cannot see.
func (r Rules) check(f Facts) *job.Skip {
	is := f.Issue
	run, isPart := is.SplitBy()
	switch assignee := r.Queue.Assignee; {
	case assignee != "" && !job.HasName(is.Assignees, assignee):
		return foreign("it is not assigned to %s", assignee)
	case is.Locked:
		return foreign("its conversation is locked")
	case is.Home.DefaultBranch == "":
		return &job.Skip{Standing: job.Stuck, Why: "the repository has no commits; push one", Until: f.Now}
	case isPart && f.Parent.Pending != nil && f.Parent.Pending.Run == run:
		return &job.Skip{Standing: job.Waiting, Why: "the split that made it is not finished", Until: f.Now}
	}
	return nil
}

// assign gives the job its persona, harness and access.
func (r Rules) assign(j job.Job, f Facts, rec job.Record) job.Job {
	is := f.Issue
	p := r.PersonaFor(is.Item, rec)
	j.Reason, j.Persona, j.Access = rec.Reason, p.Name, p.Access
	j.Harness = r.HarnessFor(p, is.Repo)
	j.Model = p.Models[j.Harness]
	j.Choices = job.Choices{
		Outcomes: []job.Outcome{job.Done, job.Progress, job.Blocked, job.Plan, job.Route, job.Escalate, job.Split},
		Personas: r.Team.Names(), Priorities: f.Board.Priority.Names(),
	}
	forbid := func(outcomes ...job.Outcome) {
		j.Choices.Outcomes = slices.DeleteFunc(j.Choices.Outcomes, func(o job.Outcome) bool { return slices.Contains(outcomes, o) })
	}
	switch {
	case rec.Asked != nil && rec.Asked.To == p.Name:
		j.Reason, j.Access = job.Consulted, job.Read
		forbid(job.Progress, job.Plan, job.Route, job.Split)
	case p.Access == job.Write && !rec.Approved && !rec.Proposed &&
		(p.PlanFirst || job.HasName(is.Labels, r.Labels.PlanFirst) || rec.Reason == job.Revise):
		j.Access = job.Read
		forbid(job.Done, job.Progress)
	}
	if is.Depth >= r.Limits.Issue.Depth || is.Children >= mostChildren {
		forbid(job.Split)
	}
	return j
}

// PersonaFor is the persona that the labels name, unless the record or a flag says otherwise.
func (r Rules) PersonaFor(it job.Item, rec job.Record) persona.Persona {
	routed := r.Team.Route(it.Labels)
	var name string
	switch {
	case r.Persona != "" && r.Issue.Number != 0:
		name = r.Persona
	case rec.Asked != nil:
		name = rec.Asked.To
	case rec.Proposed && routed.Access != job.Write:
		name = rec.Author
	}
	if p, ok := r.Team.Find(name); ok {
		return p
	}
	return routed
}

// HarnessFor is the first named by the flag, the persona and the repository.
func (r Rules) HarnessFor(p persona.Persona, in job.Repo) string {
	repo, _ := r.Find(in.String())
	return cmp.Or(r.Harness, p.Harness, repo.Harness)
}
