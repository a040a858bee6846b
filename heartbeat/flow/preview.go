package flow

import (
	"slices"
	"time"

	"hb/internal/job"
)

// Preview returns the issue as a job's effects would leave it. A dry run uses it to look past the jobs that need no session.
func Preview(is job.Issue, effects []job.Effect, now time.Time) job.Issue {
	for _, e := range effects {
		switch {
		case e.Pull != nil && is.Pull == nil:
			is.Pull = &job.Pull{PullState: job.PullState{Open: true}}
		case e.Part != nil && !slices.ContainsFunc(is.SubIssues, func(l job.Linked) bool { return l.Body.Key == e.Part.Key }):
			is.Children++
			is.OpenChildren++
		case e.Comment != nil && !is.Has(e.Comment.Key):
			is.Posts = append(slices.Clip(is.Posts), job.Post{ID: e.Comment.Key, Key: e.Comment.Key, Text: e.Comment.Text, At: now, Trusted: true})
			is.Comments++
		case e.Card != nil:
			is = previewCard(is, *e.Card, now)
		}
	}
	return is
}

func previewCard(is job.Issue, e job.CardEffect, now time.Time) job.Issue {
	change := func(kind job.ChangeKind, name string) {
		is.History = append(slices.Clip(is.History), job.Change{Kind: kind, Name: name, At: now, Trusted: true})
	}
	moves := e.Moves(is)
	if e.Join && is.Card == "" {
		is.Card, moves = "new card", true
	}
	for _, label := range e.Remove {
		if i := job.IndexName(is.Labels, label); i >= 0 {
			is.Labels = slices.Delete(slices.Clone(is.Labels), i, i+1)
			change(job.Unlabeled, label)
		}
	}
	for _, label := range e.Add {
		if !job.HasName(is.Labels, label) {
			is.Labels = append(slices.Clip(is.Labels), label)
			change(job.Labeled, label)
		}
	}
	if moves && !job.SameName(is.Status, e.To) {
		is.Status = e.To
		change(job.Moved, e.To)
	}
	closes := moves && e.Close
	is.Open = e.Reopen || is.Open && !closes
	return is
}
