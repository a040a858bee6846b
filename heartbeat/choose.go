package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"hb/heartbeat/pause"
	"hb/heartbeat/source"
	"hb/internal/github"
	"hb/internal/job"
)

// ErrNoSuchIssue means that the beat was kept to an issue that GitHub does not have.
var ErrNoSuchIssue = errors.New("there is no such issue")

var errQuotaLow = errors.New("a tenth of GitHub's hourly quota is left for your other tools")

// choose offers the jobs that are due to take, best first, until it keeps one.
// take turns a job down by setting its Skip. A beat and a dry run differ only in their take.
func (b *beat) choose(ctx context.Context, s *source.Search, take func(*source.Candidate) error) error {
	if b.quotaIsLow() {
		return errQuotaLow
	}
	// A flood of comments is a request each, so the quota is checked before every look.
	look := func(_ job.Kind, it job.Item) bool { return !b.passed[it.Ref] && !b.quotaIsLow() }
	missing := false
	for c, err := range landLast(s.Candidates(ctx, look)) {
		ref := c.Item.Ref
		switch {
		case err != nil && !c.Looked:
			return err
		case b.passed[ref], err == nil && b.isDone(chore{ref, c.Job.Chore}):
			continue
		case !c.Looked:
			return errQuotaLow
		case err == nil && c.Skip == nil:
			err = take(&c)
		}
		switch {
		case err != nil:
			if err := b.blame(ctx, ref, err); err != nil {
				return err
			}
		case c.Skip == nil:
			return nil
		default:
			b.noteSkip(ctx, c)
			missing = missing || c.Missing
		}
	}
	if missing && b.jobs == 0 {
		return b.checkNamedIssue(ctx)
	}
	return nil
}

// landLast offers the merge of a part only after the chores of the started issues behind it. What was said on an upper part can end its consent.
func landLast(all iter.Seq2[source.Candidate, error]) iter.Seq2[source.Candidate, error] {
	return func(yield func(source.Candidate, error) bool) {
		var held []source.Candidate
		for c, err := range all {
			due := err == nil && c.Looked && c.Skip == nil
			if due && (c.Job.Chore == job.Land && c.Item.ParentID != "" || len(held) > 0 && c.Job.NeedsSession()) {
				held = append(held, c)
			} else if !yield(c, err) {
				return
			}
			if len(held) > 0 && due && c.Job.NeedsSession() && c.Facts.Record.Phase == "" { // new work comes last
				break
			}
		}
		for _, c := range held {
			if !yield(c, nil) {
				return
			}
		}
	}
}

func (b *beat) quotaIsLow() bool {
	q := b.machine.GitHub.Quota()
	return q.Remaining < q.Limit/10
}

// noteSkip keeps what a person should hear if the beat ends without a job.
func (b *beat) noteSkip(ctx context.Context, c source.Candidate) {
	named := b.options.Only.Issue.Number != 0
	switch {
	case c.Lacks != nil:
		b.lacking = c.Lacks
	case c.Postponed:
		b.rest = Report{State: Paused, Why: c.Skip.Why}
		if !c.Skip.Until.IsZero() && !b.machine.IsReadOnly() { // the day's limits set no pause, so they are announced here
			b.machine.AnnouncePause(ctx, pause.Pause{Scope: "the day's limit", Why: c.Skip.Why, Until: c.Skip.Until})
		}
	case named && c.IsNews():
		b.rest.Why = fmt.Sprintf("%s is passed over: %s", c.Item.Ref, c.Skip.Why)
	}
}

// checkNamedIssue fails if the number that the beat is kept to is not that of a pull request either.
func (b *beat) checkNamedIssue(ctx context.Context) error {
	ref := b.options.Only.Issue
	if ref.Number == 0 {
		return nil
	}
	_, err := b.machine.GitHub.Issue(ctx, github.Reading{Ref: ref, IsPull: true})
	if github.Is(err, github.NotFound) {
		return fmt.Errorf("%w as %s; check the number", ErrNoSuchIssue, ref)
	}
	b.rest.Why = fmt.Sprintf("%s is passed over: it is a pull request, and it has no request for hb", ref)
	return err
}
