package heartbeat

import (
	"context"

	"hb/heartbeat/job"
	"hb/heartbeat/queue"
)

// note reads the issue back and notes what it waits for, so that the next idle beat need not.
func (t *task) note(ctx context.Context, rec job.Record) {
	reading := t.reading()
	reading.Branch = rec.Branch(reading.Ref.Number)
	is, err := t.GitHub.Issue(ctx, reading)
	if err != nil {
		return
	}
	notes, now := t.loadNotes(), t.GitHub.Now()
	rules := t.Rules
	rules.Issue = job.Ref{}
	admit := func(source job.Source) *job.Skip {
		_, _, skip := queue.Admit(queue.Facts{Issue: is, Record: rec, Board: t.Board, Now: now, Source: source, Since: notes.Since(source, is.Repo, now)}, rules)
		return skip
	}
	// The record at hand is either triage's or everyone else's.
	held, source := t.Run.Job.Held(), job.FromSummons
	if held {
		source = job.FromTriage
	} else {
		if skip := admit(job.FromBoard); skip != nil {
			notes.Add(is.Item, *skip, now)
		}
		notes.Watch(is.Card, is.Open)
	}
	if skip := admit(source); skip != nil && skip.Standing == job.Foreign {
		notes.Caught(source, is)
	}
	if t.Triage.Enabled {
		cards, _ := t.Inbox().List(is.Ref)
		if t.markStale(ctx, cards, is) == nil && rules.Unanswered(is, notes.Since(job.FromTriage, is.Repo, now)) != nil {
			notes.Caught(job.FromTriage, is)
		}
	}
	notes.Spend(t.Run.ID, rec)
	t.saveNotes(&notes)
	if t.Outcome == job.Merged || !is.Open || held {
		_ = t.space.Free(ctx) // otherwise it goes when it has lain idle
	}
}
