package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/heartbeat/lease"
	"hb/heartbeat/pause"
	"hb/heartbeat/queue"
	"hb/internal/github"
)

// search is one survey of the board, and the closer looks that follow from it.
type search struct {
	*Runner
	survey *queue.Survey
	board  job.Board
	notes  queue.Notes
	pauses []pause.Pause

	read    map[github.Reading]job.Issue // leads
	fetched map[job.Repo]error           // nil until the records have been fetched
	held    bool                         // an item was ready, and could not be started here and now
}

// candidate is an item and the job that it needs, or why it gets none.
type candidate struct {
	queue.Facts
	stored lease.Stored
	job    job.Job
	woken  job.Record // as it is to stand under the lease
	budget float64

	skip  *job.Skip
	held  bool  // the skip is this machine's or today's, and not the issue's
	lacks error // the skip is something that a person must install
}

func (r *Runner) openSearch(ctx context.Context, notes queue.Notes, pauses []pause.Pause, explain bool) (s *search, err error) {
	if r.Project == nil && !r.Summons.Enabled && !r.Triage.Enabled {
		return nil, &config.Error{File: r.File, Key: "project", Problem: "is missing and summons are off, so there is no work to find", Remedy: "add `project: OWNER/NUMBER`"}
	}
	s = &search{Runner: r, notes: notes, pauses: pauses, read: map[github.Reading]job.Issue{}}
	if s.survey, err = queue.Open(ctx, r.GitHub, r.Rules, &s.notes, explain); err != nil {
		return nil, err
	}
	s.board = s.survey.Snapshot().Board
	return s, nil
}

func (s *search) pick() queue.Decision {
	return queue.Pick(s.survey.Snapshot(), s.notes, s.Rules, s.GitHub.Now())
}

// candidates yields the items worth a look, source by source. Triage comes
// last, unless it has waited its turn.
func (s *search) candidates(ctx context.Context) iter.Seq2[job.Item, error] {
	sources := []job.Source{job.FromSummons, job.FromBoard, job.FromTriage}
	if s.notes.TriageFirst() {
		slices.Reverse(sources[1:])
	}
	return func(yield func(job.Item, error) bool) {
		for _, source := range sources {
			if source == job.FromBoard {
				for it, err := range s.onBoard(ctx) {
					if !yield(it, err) {
						return
					}
				}
			}
			for _, it := range s.notes.Leads(source, s.Rules, s.GitHub.Now()) {
				if !yield(it, nil) {
					return
				}
			}
		}
	}
}

// onBoard yields the board's items, best first. It reads more of the board only when those so far have led to nothing.
func (s *search) onBoard(ctx context.Context) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		if s.Issue.Number != 0 {
			yield(job.Item{Ref: s.Issue}, nil)
			return
		}
		for seen := map[string]bool{}; ; {
			for _, it := range s.pick().Queue {
				if !seen[it.ID] && !yield(it, nil) {
					return
				}
				seen[it.ID] = true
			}
			if s.held || s.survey.Complete() {
				return
			}
			if err := s.survey.More(ctx); err != nil {
				yield(job.Item{}, err)
				return
			}
		}
	}
}

// consider finds an item's job. What would hold it back anyway is checked first, which costs no request.
func (s *search) consider(ctx context.Context, it job.Item) (c candidate, err error) {
	switch it.Source {
	case job.FromSummons:
		return s.considerSummons(ctx, it)
	case job.FromTriage:
		return s.considerTriage(ctx, it)
	}
	c.Issue.Item = it
	todo := s.Status.IsTodo(it.Status)
	if todo || s.notes.Ready(it, s.GitHub.Now()) {
		// A session that had not ended may have been withdrawn, and then uses up none of the day.
		if s.fetched == nil && slices.ContainsFunc(s.notes.Day, func(d job.Session) bool { return d.Outcome == "" }) {
			s.fetch(ctx, job.Repo{})
		}
		p := s.PersonaFor(it, job.Record{})
		c.job = job.Job{Ref: it.Ref, Persona: p.Name, Harness: s.HarnessFor(p, it.Repo)}
		if s.hold(&c, false); c.skip != nil && (todo || c.held) {
			return c, nil
		}
	}
	if c, err = s.look(ctx, it); err != nil {
		return c, err
	}
	noted := c.Issue.Item
	if it.Card == "" && it.ID != "" {
		noted = it // the search shows no card, whatever the truth
	}
	switch {
	case c.skip != nil:
		s.notes.Add(noted, *c.skip, s.GitHub.Now())
	case c.job.Chore == "":
		s.notes.Add(noted, job.Skip{Standing: job.Ready}, c.Now)
		s.hold(&c, true)
	}
	return c, nil
}

// look reads an item's record and, unless that settles it, its issue.
func (s *search) look(ctx context.Context, it job.Item) (c candidate, err error) {
	c.Issue.Item = it
	var early sync.WaitGroup
	var first job.Issue
	var firstErr error
	if s.fetched == nil && s.Status.IsTodo(it.Status) { // most likely it has no record
		early.Go(func() { first, firstErr = s.GitHub.Issue(ctx, s.reading(it, job.Record{})) })
	}
	c.stored, err = s.record(ctx, it.Ref)
	early.Wait()
	if err == nil && it.ID != "" {
		c.skip = queue.Glance(it, c.stored.Record, s.Rules, s.GitHub.Now())
	}
	if err == nil && c.skip == nil {
		if firstErr != nil || c.stored.ID != "" {
			first = job.Issue{}
		}
		err = s.admit(ctx, &c, first)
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

// admit reads the issue, unless it is given, and has the last word on it.
func (s *search) admit(ctx context.Context, c *candidate, is job.Issue) (err error) {
	rec := c.stored.Record
	for {
		if is.ID == "" {
			if is, err = s.GitHub.Issue(ctx, s.reading(c.Issue.Item, rec)); err != nil {
				return err
			}
		}
		// A branch whose pull request ended before this record began is used up.
		if is.Pull == nil || is.IsPull || is.Pull.Open || rec.Proposed || rec.Pending != nil {
			break
		}
		rec.Generation, is = rec.Generation+1, job.Issue{}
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
