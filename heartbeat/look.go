package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"hb/heartbeat/job"
	"hb/heartbeat/lease"
	"hb/heartbeat/queue"
	"hb/internal/github"
)

// look reads an item's record and, unless that settles it, its issue.
func (s *search) look(ctx context.Context, it job.Item) (c candidate, err error) {
	c.Issue.Item = it
	var early sync.WaitGroup
	if s.fetched == nil && s.Status.IsTodo(it.Status) { // most likely it has no record
		early.Go(func() { _, _ = s.readNew(ctx, it) }) // admit reads it again after an error
	}
	c.stored, err = s.record(ctx, it.Ref)
	early.Wait()
	if err == nil && it.ID != "" {
		c.skip = queue.Glance(it, c.stored.Record, s.Rules, s.GitHub.Now())
	}
	if err == nil && c.skip == nil {
		err = s.admit(ctx, &c)
	}
	switch {
	case errors.Is(err, lease.ErrUnreadable):
		c.skip = &job.Skip{Standing: job.Stuck, Why: err.Error(), Until: s.GitHub.Now()}
	case github.Is(err, github.NotFound):
		c.skip = &job.Skip{Standing: job.Foreign, Why: "there is no such issue"}
	default:
		return c, err
	}
	return c, nil
}

// readNew reads an item as one that has no record.
func (s *search) readNew(ctx context.Context, it job.Item) (job.Issue, error) {
	reading := s.reading(it, job.Record{})
	reading.Branch = cmp.Or(it.Lead.Branch, reading.Branch)
	return s.readOnce(ctx, reading)
}

// readOnce serves all the sources that look at an item from one request.
func (s *search) readOnce(ctx context.Context, reading github.Reading) (job.Issue, error) {
	const mostKept = 100
	s.mu.Lock()
	is, known := s.read[reading]
	s.mu.Unlock()
	if known {
		return is, nil
	}
	is, err := s.GitHub.Issue(ctx, reading)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && len(s.read) < mostKept {
		s.read[reading] = is
	}
	return is, err
}

// admit reads the issue, and has the last word on it.
func (s *search) admit(ctx context.Context, c *candidate) (err error) {
	rec := c.stored.Record
	var is job.Issue
	for {
		if is, err = s.readOnce(ctx, s.reading(c.Issue.Item, rec)); err != nil {
			return err
		}
		// A branch whose pull request ended before this record began is used up.
		if is.Pull == nil || is.IsPull || is.Pull.Open || rec.Proposed || rec.Pending != nil {
			break
		}
		rec.Generation++
	}
	c.Issue, c.Record, c.Board, c.Now = is, rec, s.board, s.GitHub.Now()
	if _, isPart := is.SplitBy(); isPart && is.Repo.Is(is.Parent.Repo.String()) {
		parent, err := s.records(is.Repo).Get(ctx, is.Parent.Number)
		if err != nil {
			return err
		}
		c.Parent = parent.Record
	}
	c.job, c.woken, c.skip = queue.Admit(c.Facts, s.Rules)
	return nil
}

func (s *search) reading(it job.Item, rec job.Record) github.Reading {
	return github.Reading{Ref: it.Ref, IsPull: it.IsPull, Project: s.board.ID, Branch: rec.Branch(it.Number), Since: rec.Since()}
}

// record fetches all records the first time that one is needed.
func (s *search) record(ctx context.Context, ref job.Ref) (lease.Stored, error) {
	if s.fetched == nil {
		s.fetch(ctx, job.Repo{})
	}
	if err := s.fetched[ref.Repo]; err != nil {
		return lease.Stored{}, err
	}
	return s.records(ref.Repo).Get(ctx, ref.Number)
}

// fetch brings every repository's records up to date, one's other refs with
// them, and notes the day's sessions. A repository that fails holds up only its own issues.
func (s *search) fetch(ctx context.Context, also job.Repo, refs ...string) {
	var (
		all sync.WaitGroup
		mu  sync.Mutex
		day []job.Session
	)
	s.fetched = map[job.Repo]error{}
	for _, repo := range s.Repos {
		all.Go(func() {
			store := s.records(repo.Repo)
			wanted := []string{store.Refs()}
			if repo.Repo == also {
				wanted = append(wanted, refs...)
			}
			failed := store.Mirror.Fetch(ctx, wanted...)
			sessions, err := store.Sessions(ctx, s.GitHub.Now().Add(-queue.Day))
			if s.Triage.Enabled && err == nil {
				var drafts []job.Session
				drafts, err = s.judged(repo.Repo).Sessions(ctx, s.GitHub.Now().Add(-queue.Day))
				sessions = append(sessions, drafts...)
			}
			mu.Lock()
			defer mu.Unlock()
			s.fetched[repo.Repo], day = cmp.Or(failed, err), append(day, sessions...)
		})
	}
	all.Wait()
	s.notes.SetDay(day)
}
