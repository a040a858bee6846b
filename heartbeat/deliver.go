package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/report"
	"hb/internal/github"
)

// deliveryTime bounds a delivery, which goes on when hb is told to stop.
const deliveryTime = 10 * time.Minute

// deliver writes the job to GitHub and to the journal. After an error the
// entry stays in the outbox, and the next beat carries on from there.
func (t *task) deliver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTime)
	defer cancel()
	err := lease.ErrLost
	if !t.lost {
		err = t.publish(ctx)
	}
	if errors.Is(err, lease.ErrLost) {
		err = t.supersede(ctx)
	}
	if err != nil && !errors.As(err, new(*parked)) {
		return err
	}
	entry := t.journalEntry()
	if err := t.Log().Append(entry); err != nil {
		return err
	}
	t.logged = &entry
	defer t.announce(ctx) // once no later beat can deliver the job again
	return errors.Join(err, t.outbox().Remove(t.Run.Job.Ref))
}

// publish pushes the work together with the record of its effects, then makes those and gives the lease back.
func (t *task) publish(ctx context.Context) (err error) {
	if t.Run.Launched {
		t.transcript.Say("Reporting")
	}
	if t.issue, err = t.GitHub.Issue(ctx, t.reading()); err != nil && !github.Is(err, github.NotFound) {
		return err
	}
	if t.lease.Record().Pending == nil {
		t.heedStop()
		if err := t.push(ctx); err != nil {
			return err
		}
	}
	rec := t.lease.Record()
	pending := *rec.Pending
	t.Outcome = pending.Outcome
	if err := errors.Join(t.save(), t.pushed(ctx)); err != nil {
		return err
	}

	sender := t.sender(t.issue)
	if t.issue.ID != "" {
		err = sender.Send(ctx, pending.Effects...)
	}
	switch t.issue, rec.Pending = sender.Issue, nil; {
	case t.issue.ID == "" && github.Is(err, github.NotFound): // it has been deleted, so nothing is owed
		err = nil
	case outbox.Refused(err):
		pending.Refusals, pending.Refused = pending.Refusals+1, err.Error()
		rec.Pending, err = &pending, &parked{err}
		_ = sender.Send(ctx, job.Effect{Card: &job.CardEffect{Remove: []string{t.Labels.Working}}}) // it is in the parked effects too
	case err != nil:
		return err
	}
	// These leave the card alone, so what people did to it meanwhile is still news.
	if rec.Lease = nil; pending.Outcome != job.Attached && pending.Source != job.FromSummons || rec.Pending != nil {
		rec.Touched = t.GitHub.Now()
	}
	var noting sync.WaitGroup
	defer noting.Wait()
	noting.Go(func() { t.note(ctx, rec) })
	return cmp.Or(t.lease.Release(ctx, rec), err)
}

// parked is a delivery that GitHub turned down. The record keeps it.
type parked struct{ refusal error }

func (p *parked) Error() string {
	return fmt.Sprintf("its report is parked, because of this: %v\nThe work is safe. Later beats try again, or use `hb beat --issue` once the cause is gone", p.refusal)
}

func (t *task) sender(is job.Issue) *outbox.Sender {
	return &outbox.Sender{GitHub: t.GitHub, Board: t.Board, Inbox: t.Inbox(), Reading: t.reading(), Issue: is, Confirm: t.lease.Confirm}
}

func (t *task) effects() job.Record {
	return report.Effects(report.Facts{
		Run: t.Run, Issue: t.issue, Record: t.lease.Record(), Config: t.Config, Team: t.Team, Secrets: t.site.Secrets, Now: t.GitHub.Now(),
	})
}

func (t *task) journalEntry() journal.Entry {
	run, j := t.Run, t.Run.Job
	e := journal.Entry{
		Time: t.GitHub.Now().Truncate(time.Second), Run: run.ID, Source: j.Source, Repo: j.Ref.Repo.String(), Issue: j.Ref.Number, Title: t.site.Secrets.String(j.Title),
		Persona: j.Persona, Harness: j.Harness, Model: j.Model, Outcome: t.Outcome,
		Commits: run.Work.Count, Branch: run.Work.Target, Seconds: run.Seconds(), Usage: run.Usage(),
	}
	summary := cmp.Or(run.Work.Refused, string(run.Stop))
	if j.Chore == job.Decline {
		summary = j.Summons.Note
	}
	if result := run.Result(); result != nil {
		summary = cmp.Or(run.Work.Refused, result.Question, result.Summary)
	} else if t.outage != nil {
		summary = t.outage.Error()
	} else if run.Attempt != nil {
		summary = cmp.Or(summary, run.Attempt.Detail)
	}
	e.Summary = fmt.Sprintf("%.300s", job.OneLine(t.site.Secrets.String(summary)))
	if t.issue.Pull != nil {
		e.Pull = t.issue.Pull.URL
	}
	return e
}
