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

// Describe sets a pull request's title and description.
func (c *Client) Describe(ctx context.Context, pull, title, description string) error {
	var b batch
	b.add("updatePullRequest", githubv4.UpdatePullRequestInput{PullRequestID: pull, Title: new(githubv4.String(title)), Body: new(githubv4.String(description))})
	return c.send(ctx, b)
}

// Undraft marks a pull request as ready for review.
func (c *Client) Undraft(ctx context.Context, pull string) error {
	var b batch
	b.add("markPullRequestReadyForReview", githubv4.MarkPullRequestReadyForReviewInput{PullRequestID: pull})
	return c.send(ctx, b)
}

// Resolve closes a review thread.
func (c *Client) Resolve(ctx context.Context, thread string) error {
	var b batch
	b.add("resolveReviewThread", githubv4.ResolveReviewThreadInput{ThreadID: thread})
	return c.send(ctx, b)
}

// RequestReviews adds to the people whose review a pull request asks for.
func (c *Client) RequestReviews(ctx context.Context, pull string, logins []string) error {
	type RequestReviewsByLoginInput struct { // it takes its GraphQL type from its name
		PullRequestID string   `json:"pullRequestId"`
		UserLogins    []string `json:"userLogins"`
		Union         bool     `json:"union"`
	}
	var b batch
	b.add("requestReviewsByLogin", RequestReviewsByLoginInput{pull, logins, true})
	return c.send(ctx, b)
}
