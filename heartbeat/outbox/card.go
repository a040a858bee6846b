package outbox

import (
	"context"
	"slices"

	"hb/internal/github"
	"hb/internal/job"
)

func (s *Sender) card(ctx context.Context, e job.CardEffect) (err error) {
	is := s.Issue
	edit := github.Edit{Issue: is.ID, Card: is.Card, Reopen: e.Reopen && !is.Open}
	has := func(label string) bool { return job.HasName(is.Labels, label) }
	edit.Add, err = s.labelIDs(ctx, slices.DeleteFunc(slices.Clone(e.Add), has))
	if err != nil {
		return err
	}
	edit.Remove, err = s.labelIDs(ctx, slices.DeleteFunc(slices.Clone(e.Remove), func(l string) bool { return !has(l) }))
	if err != nil {
		return err
	}
	move := e.Moves(is)
	if e.Join {
		edit.Card, err = s.join(ctx, is)
		if err != nil {
			return err
		}
		last, _ := is.LastMove()
		move = is.Status == "" || last.Automated
	}
	if move {
		edit.Status, edit.Close = option(s.Board.Status, is.Status, e.To), e.Close && is.Open
	}
	if edit.Card != "" {
		edit.Priority = option(s.Board.Priority, is.Priority, e.Priority)
	}
	return s.GitHub.Edit(ctx, s.Board, edit)
}

// option is the id that changes a field from one value to another, or nothing if there is no change to make.
func option(f job.Field, from, to string) string {
	if job.SameName(from, to) {
		return ""
	}
	o, _ := f.Find(to)
	return o.ID
}

func (s *Sender) join(ctx context.Context, is job.Issue) (card string, err error) {
	if is.Card != "" {
		return is.Card, nil
	}
	return s.GitHub.AddCard(ctx, s.Board, is.ID)
}

// labelIDs creates the labels that the repository lacks.
func (s *Sender) labelIDs(ctx context.Context, names []string) (ids []string, err error) {
	for _, name := range names {
		label, known := job.Field{Options: s.Issue.Home.Labels}.Find(name)
		if !known {
			label.ID, _, err = s.GitHub.EnsureLabel(ctx, s.Issue.Repo, github.Label{Name: name})
			if err != nil {
				return nil, err
			}
		}
		ids = append(ids, label.ID)
	}
	return ids, nil
}

func (s *Sender) findPart(key string) (job.Linked, bool) {
	i := slices.IndexFunc(s.Issue.SubIssues, func(l job.Linked) bool { return l.Body.Key == key })
	if i < 0 {
		return job.Linked{}, false
	}
	return s.Issue.SubIssues[i], true
}

// part creates a sub-issue, or completes one that an earlier attempt created.
func (s *Sender) part(ctx context.Context, e job.PartEffect) error {
	part, err := s.createPart(ctx, e)
	if err != nil {
		return err
	}
	edit := github.Edit{Issue: part.ID}
	edit.Card, err = s.join(ctx, part)
	if err != nil {
		return err
	}
	for _, key := range e.After {
		blocker, found := s.findPart(key)
		if found && !slices.ContainsFunc(part.BlockedBy, func(l job.Linked) bool { return l.ID == blocker.ID }) {
			edit.BlockedBy = append(edit.BlockedBy, blocker.ID)
		}
	}
	if part.Priority == "" {
		edit.Priority = option(s.Board.Priority, "", e.Priority)
	}
	if move, _ := part.LastMove(); part.Status == "" || move.Automated {
		edit.Status = option(s.Board.Status, part.Status, e.Status)
	}
	return s.GitHub.Edit(ctx, s.Board, edit)
}

func (s *Sender) createPart(ctx context.Context, e job.PartEffect) (part job.Issue, err error) {
	if existing, found := s.findPart(e.Key); found {
		return s.GitHub.Issue(ctx, github.ReadingOf(existing.Ref, s.Board, job.Record{}))
	}
	labels, err := s.labelIDs(ctx, e.Labels)
	if err != nil {
		return part, err
	}
	part.Repo = s.Issue.Repo
	part.ID, part.Number, err = s.GitHub.CreateIssue(ctx, github.NewIssue{
		Repo: s.Issue.Home.ID, Parent: s.Issue.ID, Title: e.Title, Body: job.Mark(e.Key, e.Body), Labels: labels, Assignee: e.Assignee,
	})
	if err == nil {
		s.Issue.SubIssues = append(s.Issue.SubIssues, job.Linked{Ref: part.Ref, ID: part.ID, Body: job.Post{Key: e.Key}})
	}
	return part, err
}
