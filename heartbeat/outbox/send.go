package outbox

import (
	"context"
	"slices"
	"strings"

	"hb/heartbeat/job"
	"hb/internal/github"
	"hb/internal/retry"
)

// Sender writes effects to one issue.
type Sender struct {
	GitHub *github.Client
	Board  job.Board
	// Reading is how to read the issue again, and Issue what it last showed.
	Reading github.Reading
	Issue   job.Issue
	// Confirm is asked before each write, and fails if the right to write is gone.
	Confirm func(context.Context) error
}

// Send makes the effects in order, but for those that the issue already shows.
// GitHub has no idempotent writes, so after any doubt it looks before it tries again.
func (s *Sender) Send(ctx context.Context, effects ...job.Effect) error {
	for _, effect := range effects {
		var err error
		for attempt := range retry.Attempts(ctx) {
			if attempt > 1 {
				if s.Issue, err = s.GitHub.Issue(ctx, s.Reading); err != nil {
					return err
				}
			}
			if err = s.Confirm(ctx); err == nil {
				err = s.apply(ctx, effect)
			}
			// One refusal may only mean that the issue has changed since it was read.
			if !github.Is(err, github.Unanswered) && (attempt > 1 || !Refused(err)) {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Refused reports whether err is GitHub saying no to a write, and not failing to answer.
func Refused(err error) bool {
	return github.Is(err, github.Refused, github.NotFound, github.Unsupported)
}

func (s *Sender) apply(ctx context.Context, e job.Effect) error {
	switch {
	case e.Pull != nil:
		return s.pull(ctx, *e.Pull)
	case e.Part != nil:
		return s.part(ctx, *e.Part)
	case e.Comment != nil:
		return s.comment(ctx, *e.Comment)
	}
	return s.card(ctx, *e.Card)
}

func (s *Sender) pull(ctx context.Context, e job.PullEffect) error {
	if s.Issue.Pull != nil {
		return nil
	}
	url, err := s.GitHub.OpenPull(ctx, s.Issue.Home.ID, s.Reading.Branch, e)
	if err == nil {
		s.Issue.Pull = &job.Pull{URL: url}
	}
	return err
}

func (s *Sender) comment(ctx context.Context, e job.CommentEffect) error {
	if slices.ContainsFunc(s.Issue.Posts, func(p job.Post) bool { return p.Key == e.Key }) {
		return nil
	}
	if pull := s.Issue.Pull; pull != nil {
		e.Text = strings.ReplaceAll(e.Text, job.PullLink, pull.URL)
	}
	return s.GitHub.Comment(ctx, s.Issue.ID, job.Mark(e.Key, e.Text))
}
