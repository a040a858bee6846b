package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"hb/heartbeat/flow"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/source"
	"hb/internal/diagnostic"
	"hb/internal/github"
	"hb/internal/job"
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
	if err := t.machine.Log().Append(entry); err != nil {
		return err
	}
	t.logged = &entry
	defer t.announce(ctx) // once no later beat can deliver the job again
	return errors.Join(err, t.forget())
}

// publish pushes the work together with the record of its effects, then makes those and gives the lease back.
func (t *task) publish(ctx context.Context) (err error) {
	if t.run.Launched {
		t.transcript.Say("Reporting")
	}
	if err := t.refresh(ctx); err != nil {
		return err
	}
	if t.lease.Record().Pending == nil {
		t.heedStop()
		if t.shouldListen() {
			return errUnheard
		}
		if err := t.push(ctx); err != nil {
			return err
		}
	}
	rec := t.lease.Record()
	t.entry.Outcome, t.entry.Notice = rec.Pending.Outcome, rec.Pending.Notice
	if err := errors.Join(t.save(), t.pushed(ctx)); err != nil {
		return err
	}

	refusal, err := t.send(ctx, rec.Pending.Effects)
	if refusal != nil && flow.GivesUpPull(t.flowFacts(), refusal) {
		refusal, err = t.sendWithoutPull(ctx, refusal)
	}
	if err != nil {
		return err
	}
	rec = flow.Delivered(t.lease.Record(), t.issue, refusal, t.github.Now())
	var settling sync.WaitGroup
	defer settling.Wait()
	settling.Go(func() { t.settle(ctx, rec) })
	err = t.lease.Release(ctx, rec)
	if err == nil && refusal != nil {
		return &parked{refusal}
	}
	return err
}

// send makes the effects. It returns a refusal if GitHub turns one down for good, and an error if it is worth trying again.
func (t *task) send(ctx context.Context, effects []job.Effect) (refusal, err error) {
	if t.issue.ID == "" { // it has been deleted, so nothing is owed
		return nil, nil
	}
	sender := t.sender()
	err = sender.Send(ctx, effects...)
	t.issue = sender.Issue
	switch {
	case t.issue.ID == "" && github.Is(err, github.NotFound):
		return nil, nil
	case outbox.Refused(err):
		unlabel := job.Effect{Card: &job.CardEffect{Remove: []string{t.config.Labels.Working}}}
		diagnostic.Carry(ctx, sender.Send(ctx, unlabel), "the working label stays until the parked report is sent")
		return errors.New(t.site.Secrets.String(err.Error())), nil // it goes into the record, which others can read
	}
	return nil, err
}

// sendWithoutPull reports the job with the reason why it has no pull request.
func (t *task) sendWithoutPull(ctx context.Context, why error) (refusal, err error) {
	rec, err := flow.WithoutPull(t.flowFacts(), why)
	if err != nil {
		return nil, err
	}
	if err := t.lease.Write(ctx, rec); err != nil {
		return nil, err
	}
	t.entry.Outcome, t.entry.Notice = rec.Pending.Outcome, rec.Pending.Notice
	if err := t.save(); err != nil {
		return nil, err
	}
	return t.send(ctx, rec.Pending.Effects)
}

// settle reads the issue back and notes what it waits for, so that the next idle beat need not.
func (t *task) settle(ctx context.Context, rec job.Record) {
	reading := t.reading()
	reading.Branch, reading.Parts, reading.Stacked = rec.Branch(reading.Ref.Number), false, false
	is, err := t.github.Issue(ctx, reading)
	if err != nil {
		diagnostic.Carry(ctx, err, "the next beat reads the issue again")
		return
	}
	source.Settle(ctx, t.machine, *t.run, t.entry.Board, is, rec)
	if t.entry.Outcome == job.Merged || !is.Open || t.run.Job.IsDisposable() {
		diagnostic.Carry(ctx, t.space.Free(ctx), "the workspace goes when it has lain idle")
	}
}

// parked is a delivery that GitHub turned down. The record keeps it.
type parked struct{ refusal error }

func (p *parked) Error() string {
	return fmt.Sprintf("its report is parked, because of this: %v\nThe work is safe. Later beats try again, or use `hb beat --issue` once the cause is gone", p.refusal)
}

func (t *task) sender() *outbox.Sender {
	return &outbox.Sender{GitHub: t.github, Board: t.entry.Board, Inbox: t.machine.Inbox(), Reading: t.reading(), Issue: t.issue, Confirm: t.lease.Confirm}
}

func (t *task) flowFacts() flow.Facts {
	var day []job.Session
	if result := t.run.Result(); result != nil && result.Outcome == job.Split {
		day = t.machine.Notes(context.Background()).Day()
	}
	return flow.Facts{Day: day, Config: t.config, Team: t.machine.Team, Secrets: t.site.Secrets, Issue: t.issue, Record: t.lease.Record(), Now: t.github.Now(), Bases: t.machine.Bases(context.Background())}
}

func (t *task) journalEntry() journal.Entry {
	run, j := *t.run, t.run.Job
	e := journal.Entry{
		Time: t.github.Now().Truncate(time.Second), Run: run.ID, Source: journal.SourceOf(j), Repo: j.Ref.Repo.String(), Issue: j.Ref.Number, Title: t.site.Secrets.String(j.Title),
		Persona: j.Persona, Harness: j.Harness, Model: j.Model, Outcome: t.entry.Outcome,
		Commits: run.Work.Count, Branch: run.Work.Target, Seconds: run.Seconds(), Usage: run.Usage(),
	}
	if j.Chore == job.Update { // no agent has run
		e.Persona, e.Harness, e.Model = "", "", ""
	}
	if t.recovered {
		e.Source = journal.Recovery
	}
	summary := run.Summary()
	if run.Result() == nil && t.outage != nil {
		summary = t.outage.Error()
	}
	e.Summary = fmt.Sprintf("%.300s", job.OneLine(t.site.Secrets.String(summary)))
	if t.issue.Pull != nil {
		e.Pull = t.issue.Pull.URL
	}
	return e
}
