package heartbeat

import (
	"cmp"
	"context"
	"fmt"

	"hb/internal/job"
	"hb/internal/notify"
)

// announce gives the operator the notice of the job that was just logged, if the table has one for it.
func (t *task) announce(ctx context.Context) {
	rec, entry, j, notice := t.lease.Record(), t.logged, t.run.Job, t.entry.Notice
	what := notice.Kind.Words()
	overtaken := t.lost && j.Kind.MovesCard() && rec.Report != t.run.ID
	switch {
	case rec.Pending != nil && rec.Pending.Refusals == 1 && !t.lost:
		notice, what = job.Notice{Kind: job.NoticeBlocked, Message: rec.Pending.Refused}, "has a report that GitHub refuses"
	case rec.Pending != nil, notice.Kind == "", overtaken:
		return
	}
	e := notify.Event{
		Kind: notify.Kind(notice.Kind), Repo: entry.Repo, Issue: entry.Issue, URL: fmt.Sprintf("%s/issues/%d", t.github.URL(j.Ref.Repo), j.Ref.Number),
		Title: fmt.Sprintf("%s %s: %s", j.Ref, what, entry.Title), Message: cmp.Or(notice.Message, entry.Summary),
	}
	if notice.Kind == job.NoticePull {
		e.URL = cmp.Or(entry.Pull, e.URL)
	}
	t.machine.Notify(ctx, e)
}
