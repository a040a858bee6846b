package github

import (
	"cmp"
	"context"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
	"hb/internal/retry"
)

// Label is a label to create. Color is six hex digits.
type Label struct{ Name, Color, Description string }

func repoVars(repo job.Repo) vars {
	return vars{"owner": githubv4.String(repo.Owner), "name": githubv4.String(repo.Name)}
}

// EnsureLabel returns the label's id, and creates it if the repository lacks it.
func (c *Client) EnsureLabel(ctx context.Context, repo job.Repo, label Label) (id string, created bool, err error) {
	c = c.For(repo.Owner)
	v := repoVars(repo)
	v["label"] = githubv4.String(label.Name)
	for attempt := range retry.Attempts(ctx) {
		var q struct {
			Repository struct {
				ID    string
				Label struct{ ID string } `graphql:"label(name: $label)"`
			} `graphql:"repository(owner: $owner, name: $name)"`
		}
		if err := c.query(ctx, &q, v); err != nil || q.Repository.Label.ID != "" {
			return q.Repository.Label.ID, false, err
		}
		var m struct {
			CreateLabel struct{ Label struct{ ID string } } `graphql:"createLabel(input: $input)"`
		}
		description := []rune(label.Description)
		err = c.mutate(ctx, &m, githubv4.CreateLabelInput{
			RepositoryID: q.Repository.ID,
			Name:         githubv4.String(label.Name),
			Color:        githubv4.String(cmp.Or(label.Color, "ededed")),
			Description:  new(githubv4.String(description[:min(len(description), 100)])),
		}, nil)
		// One refusal may mean that another runner has just created it.
		if worthALook := Is(err, Unanswered) || Is(err, Refused) && attempt == 1; !worthALook {
			return m.CreateLabel.Label.ID, err == nil, err
		}
	}
	return "", false, err
}
