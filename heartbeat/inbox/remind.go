package inbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hb/heartbeat/machine"
	"hb/internal/job"
	"hb/internal/notify"
)

// Tend finishes the cards whose approval was cut short, and reminds of those that have waited too long.
func Tend(ctx context.Context, m *machine.Machine) error {
	if !m.Inbox().Due(m.GitHub.Now()) {
		return nil
	}
	if _, halted, err := m.Halt(); halted || err != nil {
		return err
	}
	cards, _ := m.Inbox().List(job.Ref{}) // `hb inbox` names a damaged one
	for _, d := range cards {
		if d.Stage != job.Sending {
			continue
		}
		if _, err := Approve(ctx, m, d.ID, Approval{}); err != nil {
			return err
		}
	}
	overdue, err := reschedule(ctx, m)
	if len(overdue) > 0 {
		d := overdue[0]
		m.Notify(ctx, notify.Event{
			Kind: notify.Reminder, Repo: d.Ref.Repo.String(), Issue: d.Ref.Number, URL: d.URL,
			Title: job.Plural(len(overdue), "card") + " still in hb's inbox", Message: fmt.Sprintf("The oldest is %s: %s", d.Ref, d.Title),
		})
	}
	return err
}

// reschedule sets when the inbox is next due, and returns the cards to remind of now.
func reschedule(ctx context.Context, m *machine.Machine) (overdue []job.Draft, err error) {
	inbox, now := m.Inbox(), m.GitHub.Now()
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
		due := d.Notified.Add(m.Config.Triage.RemindAfter)
		if d.Stage == job.Sending {
			due = now
		} else if !now.Before(due) {
			d.Notified, due = now, now.Add(m.Config.Triage.RemindAfter)
			overdue, err = append(overdue, d), errors.Join(err, inbox.Save(d))
		}
		if next.IsZero() || due.Before(next) {
			next = due
		}
	}
	return overdue, errors.Join(err, inbox.Schedule(next), inbox.Prune())
}
