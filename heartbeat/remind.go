package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hb/heartbeat/job"
	"hb/internal/notify"
)

// markStale notes on an item's cards what has changed since they were drafted.
func (r *Runner) markStale(ctx context.Context, cards []job.Draft, is job.Issue) error {
	for _, card := range cards {
		if stale := card.Outdated(is); card.Stage == job.Undecided && stale != card.Stale {
			if _, err := r.Inbox().Change(ctx, card.ID, func(d *job.Draft) error { d.Stale = stale; return nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

// tendInbox finishes the cards whose approval was cut short, and reminds of those that have waited too long.
func (r *Runner) tendInbox(ctx context.Context) error {
	if !r.Inbox().Due(r.GitHub.Now()) {
		return nil
	}
	if _, halted, err := r.Halt(); halted || err != nil {
		return err
	}
	cards, _ := r.Inbox().List(job.Ref{}) // `hb inbox` names a damaged one
	for _, d := range cards {
		if d.Stage != job.Sending {
			continue
		}
		if _, err := r.ApproveCard(ctx, d.ID, Approval{}); err != nil {
			return err
		}
	}
	overdue, err := r.rescheduleInbox(ctx)
	if len(overdue) > 0 {
		d := overdue[0]
		r.Notify(ctx, notify.Event{
			Kind: notify.Reminder, Repo: d.Ref.Repo.String(), Issue: d.Ref.Number, URL: d.URL,
			Title: job.Plural(len(overdue), "card") + " still in hb's inbox", Message: fmt.Sprintf("The oldest is %s: %s", d.Ref, d.Title),
		})
	}
	return err
}

// rescheduleInbox sets when the inbox is next due, and returns the cards to remind of now.
func (r *Runner) rescheduleInbox(ctx context.Context) (overdue []job.Draft, err error) {
	inbox, now := r.Inbox(), r.GitHub.Now()
	unlock, err := inbox.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var next time.Time
	cards, _ := inbox.List(job.Ref{})
	for _, d := range cards {
		if d.Stage == job.Undecided && (d.Stale != "" || d.Action == job.Nothing) {
			continue
		}
		due := d.Notified.Add(r.Triage.RemindAfter)
		if d.Stage == job.Sending {
			due = now
		} else if !now.Before(due) {
			d.Notified, due = now, now.Add(r.Triage.RemindAfter)
			overdue, err = append(overdue, d), errors.Join(err, inbox.Save(d))
		}
		if next.IsZero() || due.Before(next) {
			next = due
		}
	}
	return overdue, errors.Join(err, inbox.Schedule(next), inbox.Prune())
}
