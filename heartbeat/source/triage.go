package source

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"hb/heartbeat/flow"
	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/github"
	"hb/internal/job"
)

// triageTurn is how many other sessions may go ahead of triage in a row.
const triageTurn = 3

// triage is the source of the items on which an outsider had the last word. Its records are this machine's own.
type triage struct{}

func (triage) Kind() job.Kind { return job.TriageJob }

func (t triage) interest(cfg *config.Config) *survey.Interest {
	return &survey.Interest{
		Kind: t.Kind(), Covers: cfg.Triage.Covers,
		From: func(_, began, _ time.Time) time.Time {
			from, _ := cfg.Triage.From(began) // loading has checked it
			return from
		},
		Ignores: func(a job.Activity, _ time.Time) bool { return a.Issue() != a.Number }, // one of hb's own pull requests
	}
}

func (t triage) items(_ context.Context, s *Search) iter.Seq2[job.Item, error] { return s.unread(t) }

// screen also marks the cards that a change has outdated. With the day spent, a flood of changes costs no request.
func (t triage) screen(ctx context.Context, s *Search, c *Candidate) error {
	cards, err := s.machine.Inbox().List(c.Item.Ref)
	diagnostic.Carry(ctx, err, "a damaged card is left as it is")
	if _, skip := s.budget(job.Job{Kind: t.Kind()}, job.Tally{}); skip != nil && len(cards) == 0 {
		c.Job, c.Skip, c.Postponed = job.Job{Ref: c.Item.Ref, Kind: t.Kind()}, skip, true
		return nil
	}
	is, err := s.readNew(ctx, c.Item)
	if err != nil && !github.Is(err, github.NotFound) {
		return err
	}
	c.Skip = screenAnswered(s.facts(t.Kind(), is))
	return markStale(ctx, s, cards, is)
}

func markStale(ctx context.Context, s *Search, cards []job.Draft, is job.Issue) error {
	if s.machine.IsReadOnly() {
		return nil
	}
	return s.machine.Inbox().MarkStale(ctx, cards, is)
}

func (t triage) remember(s *Search, c Candidate) { s.settleUnread(t, c) }

func (t triage) settle(ctx context.Context, s *Search, f Facts, own bool) {
	if !f.Config.Triage.Enabled {
		return
	}
	cards, err := s.machine.Inbox().List(f.Issue.Ref)
	if err == nil {
		err = markStale(ctx, s, cards, f.Issue)
	}
	diagnostic.Carry(ctx, err, "the next beat looks at the cards again")
	if err == nil && (screenAnswered(f) != nil || own && t.Admit(f).Skip != nil) {
		s.notes.MarkRead(t.Kind(), f.Issue)
	}
}

// screenAnswered says why triage has nothing to do with the item, whatever its record holds.
func screenAnswered(f Facts) *job.Skip {
	is := f.Issue
	outsider, trusted := is.LastWords()
	acted := job.Later(outsider.At, outsider.Edited)
	if !is.Body.Trusted && !job.IsBot(is.Body.Author) {
		rename, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Renamed && !c.Trusted })
		acted = job.Later(acted, job.Later(is.Body.Edited, rename.At))
		if is.IsPull {
			acted = job.Later(acted, is.Pull.Committed)
		}
	}
	posts := is.AllPosts()
	position := func(p job.Post) int { return slices.IndexFunc(posts, func(q job.Post) bool { return q.ID == p.ID }) }
	switch {
	case !is.Open:
		return job.Skipped.Because("it is closed")
	case is.Locked || is.IsPull && is.Pull.Draft:
		return job.Skipped.Because("it is locked or a draft")
	case acted.Before(f.Since):
		return job.Skipped.Because("no outsider has changed it")
	case position(trusted) > position(outsider) && !acted.After(trusted.At):
		return job.Skipped.Because("it has been answered")
	}
	return nil
}

func (t triage) Admit(f Facts) Decision {
	is, cfg := f.Issue, f.Config
	rec, revision := flow.RenewTriage(f.Record, is), is.Revision()
	switch skip := screenAnswered(f); {
	case skip != nil:
		return f.skip(skip)
	case rec.DraftedFor == revision.Version():
		return f.skip(job.Skipped.Because("it has been judged as it is"))
	case rec.Tally.Sessions >= cfg.Triage.Limits.Item:
		return f.skip(job.Skipped.Because("it has had %s (triage.limits.item)", job.Plural(rec.Tally.Sessions, "draft")))
	case rec.Tally.USD >= cfg.Limits.Issue.USD:
		return f.skip(job.Skipped.Because("its drafts have cost %s (limits.issue.usd)", rec.Tally.Cost()))
	}
	j := f.staff(f.newJob(t.Kind()), f.Team.Get(cfg.Triage.Persona), "")
	j.Reason, j.Revision, j.Access, j.Branch = job.Triage, &revision, job.Untrusted, fmt.Sprint("triage/", is.Number)
	j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done}, Actions: []job.Action{job.Nothing, job.Comment, job.Label, job.Close}, Review: is.IsPull}
	switch {
	case is.IsPull:
		j.Choices.Actions = append(j.Choices.Actions, job.Approve, job.RequestChanges)
		j.Base, j.Pull, j.Head = is.Pull.Base, is.Number, pullHead(is.Number)
	case cfg.Project != nil && is.Card == "":
		j.Choices.Actions = append(j.Choices.Actions, job.Queue)
	}
	// Labels that would set an agent to work are not on offer: only the board action does that.
	j.Choices.Labels = slices.DeleteFunc(job.Field{Options: is.Home.Labels}.Names(), func(label string) bool {
		return cfg.LabelKey(label) != "" || f.Team.HasLabel(label)
	})
	return Decision{Job: j, Record: rec}
}

// triageIsDue reports whether triage has waited its turn behind the board.
func triageIsDue(day []job.Session) bool {
	var last time.Time
	for _, s := range day {
		if s.Kind == job.TriageJob {
			last = job.Later(last, s.Started)
		}
	}
	ahead := 0
	for _, s := range day {
		if s.Started.After(last) {
			ahead++
		}
	}
	return ahead >= triageTurn
}
