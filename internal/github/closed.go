package github

import (
	"context"
	"fmt"
	"time"

	"hb/internal/job"
)

// ClosedBefore returns those of the issues that were closed before then, or are gone.
func (c *Client) ClosedBefore(ctx context.Context, repo job.Repo, numbers []int, then time.Time) ([]int, error) {
	c = c.For(repo.Owner)
	type closable struct {
		ID       string
		ClosedAt *time.Time
		Closed   bool
	}
	var repoID string
	found := make([]struct {
		Issue closable `graphql:"... on Issue"`
		Pull  closable `graphql:"... on PullRequest"`
	}, len(numbers))
	fields := []field{{expr: "id", into: &repoID}}
	for i, n := range numbers {
		fields = append(fields, field{expr: fmt.Sprintf("n%d: issueOrPullRequest(number: %[1]d)", n), into: &found[i]})
	}
	err := c.queryFields(ctx, []field{{expr: "repository(owner: $owner, name: $name)", fields: fields}}, repoVars(repo))
	if err != nil && (repoID == "" || !Is(err, NotFound)) {
		return nil, err
	}
	var closed []int
	for i, f := range found {
		if is := f.Issue; is.ID == "" || is.Closed && is.ClosedAt != nil && is.ClosedAt.Before(then) {
			closed = append(closed, numbers[i])
		}
	}
	return closed, nil
}
