package heartbeat

import (
	"context"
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

	mu   sync.Mutex // guards read
	read map[github.Reading]job.Issue

	fetched map[job.Repo]error // nil until the records have been fetched
	held    bool               // an item was ready, and could not be started here and now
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
	s.board = s.survey.Board()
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
