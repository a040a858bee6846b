package outbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/retry"
)

// ErrUnknownEffect is a write that this hb does not know how to make.
var ErrUnknownEffect = errors.New("its report holds a write of a kind that this hb does not know; upgrade hb")

// Sender writes effects to one issue.
type Sender struct {
	GitHub *github.Client
	Board  job.Board
	Inbox  Inbox
	// Reading is how to read the issue again, and Issue what it last showed.
	Reading github.Reading
	Issue   job.Issue
	// Confirm, if set, is asked before each write, and fails if the right to write is gone.
	Confirm func(context.Context) error
}

// Send makes the effects in order, but for those that the issue already shows.
// GitHub has no idempotent writes, so after any doubt it looks before it tries again.
func (s *Sender) Send(ctx context.Context, effects ...job.Effect) error {
	for _, effect := range effects {
		var err error
		for attempt := range retry.Attempts(ctx) {
			if attempt > 1 {
				s.Issue, err = s.GitHub.Issue(ctx, s.Reading)
				if err != nil {
					return err
				}
			}
			err = s.confirm(ctx)
			if err == nil {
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

func (s *Sender) confirm(ctx context.Context) error {
	if s.Confirm == nil {
		return nil
	}
	return s.Confirm(ctx)
}

// Refused reports whether err is GitHub saying no to a write, and not failing to answer.
func Refused(err error) bool {
	return github.Is(err, github.Refused, github.NotFound)
}

func (s *Sender) apply(ctx context.Context, e job.Effect) error {
	switch {
	case e.Pull != nil:
		return s.pull(ctx, *e.Pull)
	case e.Part != nil:
		return s.part(ctx, *e.Part)
	case e.Comment != nil:
		return s.comment(ctx, *e.Comment)
	case e.Review != nil:
		return s.review(ctx, *e.Review)
	case e.Draft != nil:
		return s.Inbox.add(ctx, *e.Draft)
	case e.Close && !s.Issue.Open:
		return nil
	case e.Close:
		return s.GitHub.Dismiss(ctx, s.Issue.Item)
	case e.React != "":
		return asCourtesy(s.GitHub.React(ctx, e.React))
	case e.Undraft && (s.Issue.Pull == nil || !s.Issue.Pull.Draft):
		return nil
	case e.Undraft:
		return s.GitHub.Undraft(ctx, s.Issue.Pull.ID)
	case e.Dequeue && (s.Issue.Pull == nil || !s.Issue.Pull.Queued), e.ClosePull && (s.Issue.Pull == nil || !s.Issue.Pull.Open):
		return nil
	case e.Dequeue:
		return s.GitHub.Dequeue(ctx, s.Issue.Pull.ID)
	case e.ClosePull:
		return s.GitHub.Dismiss(ctx, job.Item{ID: s.Issue.Pull.ID, IsPull: true})
	case e.Block != nil: // a refusal most likely means that it is blocked by them already
		return asCourtesy(s.GitHub.Edit(ctx, s.Board, github.Edit{Issue: e.Block.Issue, BlockedBy: e.Block.By}))
	case e.Resolve != "":
		return asCourtesy(s.GitHub.Resolve(ctx, e.Resolve))
	case len(e.Reviewers) > 0 && s.Issue.Pull == nil:
		return nil
	case len(e.Reviewers) > 0:
		return asCourtesy(s.GitHub.RequestReviews(ctx, s.Issue.Pull.ID, e.Reviewers))
	case e.Rerun != "":
		return s.GitHub.Rerun(ctx, s.Issue.Repo, e.Rerun)
	case e.Card != nil:
		return s.card(ctx, *e.Card)
	}
	return ErrUnknownEffect
}

// asCourtesy drops the refusal of a write that must not hold up the work.
func asCourtesy(err error) error {
	if Refused(err) {
		return nil
	}
	return err
}

func (s *Sender) pull(ctx context.Context, e job.PullEffect) error {
	if open := s.Issue.Pull; open != nil {
		title, description := e.Renew(*open)
		if title == open.Title && description == open.Body {
			return nil
		}
		return asCourtesy(s.GitHub.Describe(ctx, open.ID, title, description))
	}
	pull, err := s.GitHub.OpenPull(ctx, s.Issue.Home.ID, s.Reading.Branch, e)
	if err == nil {
		s.Issue.Pull = &pull
	}
	return err
}

func (s *Sender) comment(ctx context.Context, e job.CommentEffect) error {
	if e.Pull != 0 {
		return s.commentOnOther(ctx, e)
	}
	if i := slices.IndexFunc(s.Issue.Posts, func(p job.Post) bool { return p.Key == e.Key }); i >= 0 && e.Renew && s.Issue.Posts[i].Text != e.Text {
		return s.GitHub.EditComment(ctx, s.Issue.Posts[i].ID, job.Mark(e.Key, e.Text))
	}
	if s.Issue.Has(e.Key) {
		return nil
	}
	if pull := s.Issue.Pull; pull != nil {
		e.Text = strings.ReplaceAll(e.Text, job.PullLink, pull.URL)
	}
	if e.Thread != "" && !s.isDrafting() {
		if err := s.GitHub.Reply(ctx, e.Thread, job.Mark(e.Key, e.Text)); !Refused(err) { // the thread may have been deleted
			return err
		}
	}
	if asked, found := s.Issue.LastIn(e.Thread); found {
		e.Text = "In reply to " + asked.URL + "\n\n" + e.Text
	}
	return s.GitHub.Comment(ctx, cmp.Or(e.Subject, s.Issue.ID), job.Mark(e.Key, e.Text))
}

func (s *Sender) commentOnOther(ctx context.Context, e job.CommentEffect) error {
	other, err := s.GitHub.Issue(ctx, github.Reading{Ref: job.Ref{Repo: s.Issue.Repo, Number: e.Pull}, IsPull: true})
	if err != nil || other.Has(e.Key) {
		return err
	}
	return s.GitHub.Comment(ctx, other.ID, job.Mark(e.Key, e.Text))
}

func (s *Sender) isDrafting() bool { return s.Issue.Pull != nil && s.Issue.Pull.Drafting }

// review loses no point: if GitHub refuses a line or the commit, they all go in the body.
func (s *Sender) review(ctx context.Context, e job.ReviewEffect) error {
	if s.Issue.Has(e.Key) || s.Issue.Pull == nil {
		return nil
	}
	if s.isDrafting() { // an account can have only one review under way
		return s.GitHub.Comment(ctx, s.Issue.Pull.ID, job.Mark(e.Key, cmp.Or(e.Whole, e.Body)))
	}
	e.Body, e.Inline = job.Mark(e.Key, e.Body), slices.Clone(e.Inline)
	for i, remark := range e.Inline {
		e.Inline[i].Text = job.Mark(e.Key+job.PointSuffix, remark.Text)
	}
	err := s.GitHub.Review(ctx, s.Issue.Pull.ID, e)
	if !Refused(err) {
		return err
	}
	e.Body, e.Inline = job.Mark(e.Key, e.Whole), nil
	if e.Stance == job.Commenting { // no verdict goes to commits that nobody read
		e.Commit = s.Issue.Pull.Head
	}
	return s.GitHub.Review(ctx, s.Issue.Pull.ID, e)
}
