package heartbeat

import (
	"context"
	"fmt"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/lease"
	"hb/heartbeat/queue"
	"hb/internal/github"
)

// judged keeps triage's records, which never leave this machine.
func (r *Runner) judged(repo job.Repo) lease.Store {
	store := r.records(repo)
	store.Prefix, store.Local = "refs/triage", true
	return store
}

func (r *Runner) recordsOf(j job.Job) lease.Store {
	if j.Held() {
		return r.judged(j.Ref.Repo)
	}
	return r.records(j.Ref.Repo)
}

// considerTriage finds out whether a changed item needs a draft, and marks the cards that it has outdated.
func (s *search) considerTriage(ctx context.Context, it job.Item) (c candidate, err error) {
	c.Issue.Item, c.Source, c.Since = it, it.Source, s.notes.Since(it.Source, it.Repo, s.GitHub.Now())
	// With the day spent, a flood costs no request.
	cards, _ := s.Inbox().List(it.Ref)
	c.job = job.Job{Ref: it.Ref, Source: it.Source}
	if s.budget(&c); c.skip != nil && len(cards) == 0 {
		c.held = true
		return c, nil
	}
	is, err := s.readNew(ctx, it)
	if err != nil && !github.Is(err, github.NotFound) {
		return c, err
	}
	if err := s.markStale(ctx, cards, is); err != nil {
		return c, err
	}
	if c.skip = s.Unanswered(is, c.Since); c.skip == nil {
		if _, err = s.record(ctx, it.Ref); err == nil { // which makes the mirror, and counts the day
			c.stored, err = s.judged(it.Repo).Get(ctx, it.Number)
		}
		if err != nil {
			return c, err
		}
		c.Issue, c.Record, c.Board, c.Now = is, c.stored.Record, s.board, s.GitHub.Now()
		c.job, c.woken, c.skip = queue.Admit(c.Facts, s.Rules)
	}
	if c.skip != nil {
		s.notes.Settle(it, *c.skip)
		return c, nil
	}
	if c.lacks = unfitForTriage(c.job.Harness, c.job.Persona); c.lacks != nil {
		c.skip = &job.Skip{Standing: job.Ready, Why: c.lacks.Error()}
	} else {
		s.holdLead(&c)
	}
	return c, nil
}

func unfitForTriage(name, persona string) error {
	if info, _ := harness.Describe(name); info.Untrusted {
		return nil
	}
	return fmt.Errorf("triage cannot use %s, which would run or load what outsiders send; give the persona %q `harness: claude`, as docs/triage.md shows", name, persona)
}
