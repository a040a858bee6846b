package queue

import (
	"fmt"
	"slices"
	"time"

	"hb/heartbeat/job"
	"hb/persona"
)

// triageTurn is how many other sessions may go ahead of triage in a row.
const triageTurn = 3

// Unanswered says why triage has nothing to do with the item, whatever its record holds, or nothing if an outsider had the last word.
func (r Rules) Unanswered(is job.Issue, since time.Time) *job.Skip {
	outsider, trusted := is.LastWords()
	acted := job.Later(outsider.At, outsider.Edited)
	if !is.Body.Trusted && !job.IsBot(is.Body.Author) {
		rename, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Renamed && !c.Trusted })
		if acted = job.Later(acted, job.Later(is.Body.Edited, rename.At)); is.IsPull {
			acted = job.Later(acted, is.Pull.Committed)
		}
	}
	posts := is.AllPosts()
	position := func(p job.Post) int { return slices.IndexFunc(posts, func(q job.Post) bool { return q.ID == p.ID }) }
	switch {
	case !is.Open:
		return foreign("it is closed")
	case is.Locked || is.IsPull && is.Pull.Draft:
		return foreign("it is locked or a draft")
	case acted.Before(since):
		return foreign("no outsider has changed it")
	case position(trusted) > position(outsider) && !acted.After(trusted.At):
		return foreign("it has been answered")
	}
	return nil
}

// admitTriage is Admit for an item that an outsider may have changed. Its record is this machine's own.
func (r Rules) admitTriage(j job.Job, f Facts) (job.Job, job.Record, *job.Skip) {
	is, rec := f.Issue, f.Record
	sight := is.Sight()
	if _, trusted := is.LastWords(); len(rec.Sessions) > 0 && !trusted.At.Before(rec.Sessions[len(rec.Sessions)-1].Started.Truncate(time.Second)) {
		rec.Tally = job.Tally{}
	}
	switch skip := r.Unanswered(is, f.Since); {
	case skip != nil:
		return j, rec, skip
	case rec.Judged == sight.Version():
		return j, rec, foreign("it has been judged as it is")
	case rec.Tally.Sessions >= r.Triage.Limits.Item:
		return j, rec, foreign("it has had %s (triage.limits.item)", job.Plural(rec.Tally.Sessions, "draft"))
	case rec.Tally.USD >= r.Limits.Issue.USD:
		return j, rec, foreign("its drafts have cost %s (limits.issue.usd)", rec.Tally.Cost())
	}

	p := r.Team.Get(r.Triage.Persona)
	j.Source, j.Reason, j.Sight, j.Access = job.FromTriage, job.Triage, &sight, job.Untrusted
	j.Persona, j.Harness = p.Name, r.HarnessFor(p, is.Repo)
	j.Model, j.Branch = p.Models[j.Harness], fmt.Sprint("triage/", is.Number)
	j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done}, Actions: []job.Action{job.Nothing, job.Comment, job.Label, job.Close}, Review: is.IsPull}
	switch {
	case is.IsPull:
		j.Choices.Actions = append(j.Choices.Actions, job.Approve, job.RequestChanges)
		j.Base, j.Pull, j.Head = is.Pull.Base, is.Number, pullHead(is.Number)
	case r.Project != nil && is.Card == "":
		j.Choices.Actions = append(j.Choices.Actions, job.Queue)
	}
	// Labels that would set an agent to work are not on offer: only the board action does that.
	own := []string{r.Queue.Label, r.Labels.Working, r.Labels.Blocked, r.Labels.Plan, r.Labels.PlanFirst}
	j.Choices.Labels = slices.DeleteFunc(job.Field{Options: is.Home.Labels}.Names(), func(label string) bool {
		return job.HasName(own, label) || slices.ContainsFunc(r.Team, func(p persona.Persona) bool { return job.SameName(p.Label, label) })
	})
	rec.Pending = nil
	return j, rec, nil
}

// TriageFirst reports whether triage has waited its turn behind the board.
func (n Notes) TriageFirst() bool {
	var last time.Time
	for _, s := range n.Day {
		if s.Source == job.FromTriage {
			last = job.Later(last, s.Started)
		}
	}
	ahead := 0
	for _, s := range n.Day {
		if s.Started.After(last) {
			ahead++
		}
	}
	return ahead >= triageTurn
}
