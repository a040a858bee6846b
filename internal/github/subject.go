package github

import (
	"context"

	"hb/internal/job"
)

// Subject is an issue or pull request, and who this client would be in a comment on it.
type Subject struct {
	ID, Title, URL string
	Open, IsPull   bool
	Viewer         string
	ReadOnly       bool // the viewer has no write access
}

// Subject reads with this very client, whichever App the owner has.
func (c *Client) Subject(ctx context.Context, ref job.Ref) (Subject, error) {
	type subject struct {
		ID, Title, URL string
		Closed         bool
	}
	var q struct {
		Viewer     struct{ Login string }
		Repository struct {
			ViewerPermission string
			Found            struct {
				Typename string  `graphql:"__typename"`
				Issue    subject `graphql:"... on Issue"`
				Pull     subject `graphql:"... on PullRequest"`
			} `graphql:"issueOrPullRequest(number: $number)"`
		} `graphql:"repository(owner: $owner, name: $name)"`
	}
	err := c.query(ctx, &q, issueVars(ref))
	found := q.Repository.Found.Issue // the library fills both alike
	return Subject{
		ID: found.ID, Title: found.Title, URL: found.URL, Open: !found.Closed, IsPull: q.Repository.Found.Typename == "PullRequest",
		Viewer: q.Viewer.Login, ReadOnly: isReadOnly(q.Repository.ViewerPermission),
	}, err
}
