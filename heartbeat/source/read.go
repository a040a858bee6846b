package source

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/flow"
	"hb/heartbeat/lease"
	"hb/internal/github"
	"hb/internal/job"
)

// Reading is how to read an item that has this record.
func (s *Search) Reading(it job.Item, rec job.Record) github.Reading {
	reading := github.ReadingOf(it.Ref, s.board, rec)
	reading.IsPull = it.IsPull
	return reading
}

// readNew reads an item as one that has no record.
func (s *Search) readNew(ctx context.Context, it job.Item) (job.Issue, error) {
	reading := s.Reading(it, job.Record{})
	if !it.IsPull {
		reading.Branch = cmp.Or(it.Activity.Branch, reading.Branch)
	}
	return s.readOnce(ctx, reading)
}

// readOnce serves all the sources that look at an item from one request.
func (s *Search) readOnce(ctx context.Context, reading github.Reading) (job.Issue, error) {
	const mostKept = 100
	if a, found := s.assumption(reading.Ref); found && a.branch == reading.Branch {
		return a.issue, nil
	}
	s.mu.Lock()
	is, known := s.read[reading]
	s.mu.Unlock()
	if known {
		return is, nil
	}
	is, err := s.machine.GitHub.Issue(ctx, reading)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && len(s.read) < mostKept {
		s.read[reading] = is
	}
	return is, err
}

// ReadAhead reads side by side some items that have no record, and that are about to be looked at.
func (s *Search) ReadAhead(ctx context.Context, items []job.Item) {
	var group errgroup.Group
	group.SetLimit(5)
	for _, it := range items {
		group.Go(func() error {
			_, err := s.readNew(ctx, it)
			return err
		})
	}
	_ = group.Wait() // the look itself meets any error again
}

func (s *Search) loadRecord(ctx context.Context, c *Candidate) (err error) {
	if c.Stored.ID == "" {
		c.Stored, err = s.record(ctx, c.Source.Kind(), c.Item.Ref)
	}
	return err
}

// record fetches all records the first time that one is needed.
func (s *Search) record(ctx context.Context, kind job.Kind, ref job.Ref) (lease.Stored, error) {
	if s.fetched == nil {
		s.Fetch(ctx, job.Repo{})
	}
	if err := s.fetched[ref.Repo]; err != nil {
		return lease.Stored{}, err
	}
	if a, found := s.assumption(ref); found && !kind.Private() {
		return a.stored, nil
	}
	return s.machine.Records(kind, ref.Repo).Get(ctx, ref.Number)
}

// Fetch brings every repository's records up to date, one's other refs with
// them, and notes the day's sessions. A repository that fails holds up only its own issues.
func (s *Search) Fetch(ctx context.Context, also job.Repo, refs ...string) {
	var (
		all sync.WaitGroup
		mu  sync.Mutex
		day []job.Session
	)
	s.fetched = map[job.Repo]error{}
	for _, repo := range s.machine.Config.Repos {
		all.Go(func() {
			var more []string
			if repo.Repo == also {
				more = refs
			}
			sessions, err := s.fetchSessions(ctx, repo.Repo, more)
			mu.Lock()
			defer mu.Unlock()
			s.fetched[repo.Repo], day = err, append(day, sessions...)
		})
	}
	all.Wait()
	s.notes.SetDay(day)
}

// fetchSessions returns the day's sessions in a repository, as far as they are known even after an error.
func (s *Search) fetchSessions(ctx context.Context, repo job.Repo, refs []string) ([]job.Session, error) {
	shared, since := s.machine.Records(job.BoardJob, repo), s.now().Add(-flow.Day)
	failed := shared.Mirror.Fetch(ctx, append([]string{shared.Refs()}, refs...)...)
	sessions, err := shared.Sessions(ctx, since)
	if s.machine.Config.Triage.Enabled && err == nil {
		var drafts []job.Session
		drafts, err = s.machine.Records(job.TriageJob, repo).Sessions(ctx, since)
		sessions = append(sessions, drafts...)
	}
	return sessions, cmp.Or(failed, err)
}
