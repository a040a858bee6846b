package heartbeat

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/pause"
	"hb/internal/notify"
	"hb/internal/state"
)

// Notify tells the operator, even when hb is being stopped. A failure is only a warning.
func (r *Runner) Notify(ctx context.Context, e notify.Event) {
	if err := r.send(context.WithoutCancel(ctx), e); err != nil && r.Warn != nil {
		r.Warn(err)
	}
}

func (r *Runner) send(ctx context.Context, e notify.Event) error {
	if r.NotifyTo == notify.Off {
		return nil
	}
	repo, found := r.Find(e.Repo)
	if !found {
		repo = r.Repos[0]
	}
	e.Repo = cmp.Or(e.Repo, repo.String())
	return notify.Send(ctx, r.NotifyTo, r.site(ctx, repo.Repo).Secrets, e)
}

// announce tells the operator if the job that was just logged has left its issue waiting for them.
func (t *task) announce(ctx context.Context) {
	rec, entry, j := t.lease.Record(), t.logged, t.Run.Job
	resent := j.Chore == job.Resend && t.before.Pending != nil && rec.Wait.Key == t.before.Pending.Run
	revised := t.before.Proposed && !resent || j.Reason == job.Feedback || j.Reason == job.ChecksFail || j.Reason == job.Conflict
	e := notify.Event{Repo: entry.Repo, Issue: entry.Issue, Message: entry.Summary, URL: fmt.Sprintf("%s/issues/%d", t.GitHub.URL(j.Ref.Repo), j.Ref.Number)}
	var what string
	switch {
	case rec.Pending != nil && rec.Pending.Refusals == 1 && !t.lost:
		e.Kind, what, e.Message = notify.Blocked, "has a report that GitHub refuses", rec.Pending.Refused
	case j.Held():
		if result := t.Run.Result(); entry.Outcome != job.Failed && (entry.Outcome != job.Drafted || result.Action == job.Nothing) {
			return
		}
		e.Kind, what = notify.Card, "has a card in the inbox"
	case j.Summons != nil && entry.Outcome == job.Blocked:
		e.Kind, what = notify.Blocked, "is blocked"
	case j.Summons != nil && j.Pull == 0 && entry.Outcome == job.Done && entry.Commits > 0 && entry.Pull != "":
		e.Kind, what, e.URL = notify.Pull, "has a pull request to review", entry.Pull
	case rec.Pending != nil, rec.Wait.Key != t.Run.ID && !resent, t.Run.Stop == job.Asked:
		return
	case rec.Wait.For == job.Answer:
		e.Kind, what = notify.Blocked, "is blocked"
		if entry.Outcome != job.Blocked || e.Message == "" { // it is no question of the agent's
			e.Message = cmp.Or(t.Limits.Issue.Reached(rec.Tally), e.Message)
		}
	case rec.Wait.For == job.Approval:
		e.Kind, what = notify.Plan, "has a plan to approve"
	case rec.Wait.For == job.Verdict && entry.Outcome == job.Done && !revised:
		e.Kind, what, e.URL = notify.Pull, "has a pull request to review", cmp.Or(entry.Pull, e.URL)
	default:
		return
	}
	e.Title = fmt.Sprintf("%s %s: %s", j.Ref, what, entry.Title)
	t.Notify(ctx, e)
}

// announcePause tells of a pause when it begins. While it is renewed, it is repeated only once a day.
func (r *Runner) announcePause(ctx context.Context, p pause.Pause) {
	if r.NotifyTo == notify.Off {
		return
	}
	due := p.Strikes <= 1
	// If this cannot be kept, only the first strike is told.
	_ = state.Change(context.WithoutCancel(ctx), r.file("notified.json"), func(told *map[pause.Scope]time.Time) {
		if *told == nil {
			*told = map[pause.Scope]time.Time{}
		}
		if due = p.Strikes == 1 || time.Since((*told)[p.Scope]) > 24*time.Hour; due {
			(*told)[p.Scope] = time.Now()
		}
	})
	if due {
		r.Notify(ctx, notify.Event{Kind: notify.Paused, Title: "Paused: " + string(p.Scope), Message: p.Why, Until: p.Until})
	}
}

// announceSpentDay tells that the day's limits hold work back. They set no pause, so there is no first strike.
func (r *Runner) announceSpentDay(ctx context.Context, skip *job.Skip) {
	if !skip.Until.IsZero() {
		r.announcePause(ctx, pause.Pause{Scope: "the day's limit", Why: skip.Why, Until: skip.Until})
	}
}
