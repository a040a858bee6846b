package github

import (
	"cmp"
	"context"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// React shows that hb has seen a post. Repeating it changes nothing.
func (c *Client) React(ctx context.Context, post string) error {
	var b batch
	b.add("addReaction", githubv4.AddReactionInput{SubjectID: post, Content: githubv4.ReactionContentEyes})
	return c.send(ctx, b)
}

// Reply posts in a review thread. If the account has a review pending, GitHub
// hides the reply in that. Reply then takes it out again, and fails as Refused.
func (c *Client) Reply(ctx context.Context, thread, body string) error {
	var m struct {
		Reply struct{ Comment struct{ ID, State string } } `graphql:"addPullRequestReviewThreadReply(input: $input)"`
	}
	err := c.mutate(ctx, &m, githubv4.AddPullRequestReviewThreadReplyInput{PullRequestReviewThreadID: thread, Body: githubv4.String(body)}, nil)
	if err != nil || m.Reply.Comment.State != "PENDING" {
		return err
	}
	var b batch
	b.add("deletePullRequestReviewComment", githubv4.DeletePullRequestReviewCommentInput{ID: m.Reply.Comment.ID})
	return cmp.Or[error](c.send(ctx, b), &Error{Kind: Refused, Message: "the reply joined a pending review"})
}

// Review submits a review, whole or not at all.
func (c *Client) Review(ctx context.Context, pull string, r job.ReviewEffect) error {
	threads := convert(r.Inline, func(remark job.Remark) *githubv4.DraftPullRequestReviewThread {
		return &githubv4.DraftPullRequestReviewThread{
			Path: new(githubv4.String(remark.Path)), Line: new(githubv4.Int(remark.Line)), Side: new(githubv4.DiffSideRight), Body: githubv4.String(remark.Text),
		}
	})
	var b batch
	b.add("addPullRequestReview", githubv4.AddPullRequestReviewInput{
		PullRequestID: pull, CommitOID: new(githubv4.GitObjectID(r.Commit)), Event: new(githubv4.PullRequestReviewEvent(r.Stance)),
		Body: new(githubv4.String(r.Body)), Threads: &threads,
	})
	return c.send(ctx, b)
}

// Dismiss closes a pull request, or an issue as not planned.
func (c *Client) Dismiss(ctx context.Context, it job.Item) error {
	var b batch
	if it.IsPull {
		b.add("closePullRequest", githubv4.ClosePullRequestInput{PullRequestID: it.ID})
	} else {
		b.add("closeIssue", githubv4.CloseIssueInput{IssueID: it.ID, StateReason: new(githubv4.IssueClosedStateReasonNotPlanned)})
	}
	return c.send(ctx, b)
}
