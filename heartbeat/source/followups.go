package source

import (
	"context"
	"iter"
	"slices"
	"time"

	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/job"
)

// followUps is the source of the board's issues that hb had finished with, until a person reopened one or replied on it.
// The survey reads no column that they are in, so they are found among the repository's changes.
type followUps struct{ board }

func (u followUps) interest(cfg *config.Config) *survey.Interest {
	return &survey.Interest{
		Kind:    u.Kind(),
		Covers:  func(job.Repo) bool { return cfg.Project != nil },
		From:    sinceSetUp,
		Ignores: func(a job.Activity, _ time.Time) bool { return a.IsPull || a.Posts == 0 }, // hb has not reported on it
	}
}

// items leaves out those that the board has a look at anyway.
func (u followUps) items(_ context.Context, s *Search) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		for it := range s.unread(u) {
			if s.only.Issue.Number != 0 {
				return
			}
			if s.survey.Shows(it.Ref) {
				s.notes.Settle(u.Kind(), it, *noFollowUp())
			} else if !yield(it, nil) {
				return
			}
		}
	}
}

// screen shares its one request with the other sources that follow changes.
func (followUps) screen(ctx context.Context, s *Search, c *Candidate) error {
	is, err := s.readNew(ctx, c.Item)
	if err == nil && !isTakenUpAgain(is) {
		c.Skip = noFollowUp()
	}
	return err
}

func noFollowUp() *job.Skip { return job.Skipped.Because("nobody has taken it up again") }

// isTakenUpAgain reports whether a trusted person has reopened the issue or written on it since hb's last report.
func isTakenUpAgain(is job.Issue) bool {
	for i, p := range slices.Backward(is.Posts) {
		if p.Key == "" {
			continue
		}
		reopening, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Reopened })
		reopened := is.Open && reopening.Trusted && !reopening.At.Before(p.At)
		return is.Card != "" && (reopened || slices.ContainsFunc(is.Posts[i:], job.Post.ByPerson))
	}
	return false
}

// remember keeps a change that waits for nothing in particular from being read in every beat.
func (u followUps) remember(s *Search, c Candidate) {
	if c.Skip != nil && c.Skip.Until.IsZero() {
		c.Skip = noFollowUp()
	}
	s.settleUnread(u, c)
}

func (u followUps) settle(_ context.Context, s *Search, f Facts, own bool) {
	if own {
		s.notes.MarkRead(u.Kind(), f.Issue) // from here on its card is watched, or it is finished
	}
}
