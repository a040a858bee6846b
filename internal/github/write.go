package github

import (
	"context"
	"strings"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// None of these writes is repeated by the transport. After an Unanswered
// error, read what is there before trying again.

func ids(values []string) []githubv4.ID {
	return convert(values, func(id string) githubv4.ID { return id })
}

// Comment posts on an issue or pull request.
func (c *Client) Comment(ctx context.Context, subject, body string) error {
	var b batch
	b.add("addComment", githubv4.AddCommentInput{SubjectID: subject, Body: githubv4.String(body)})
	return c.send(ctx, b)
}

// OpenPull opens a pull request and returns its address.
func (c *Client) OpenPull(ctx context.Context, repoID, head string, pull job.PullEffect) (job.Pull, error) {
	var m struct {
		CreatePullRequest struct {
			PullRequest struct {
				ID, URL string
				Number  int
			}
		} `graphql:"createPullRequest(input: $input)"`
	}
	err := c.mutate(ctx, &m, githubv4.CreatePullRequestInput{
		RepositoryID: repoID, HeadRefName: githubv4.String(head), BaseRefName: githubv4.String(pull.Base),
		Title: githubv4.String(pull.Title), Body: new(githubv4.String(pull.Description())), Draft: new(githubv4.Boolean(pull.Draft)),
	}, nil)
	created := m.CreatePullRequest.PullRequest
	if pull.Draft && Is(err, Refused) && strings.Contains(err.Error(), "Draft pull requests") { // not every plan has them
		pull.Draft = false
		return c.OpenPull(ctx, repoID, head, pull)
	}
	return job.Pull{PullState: job.PullState{ID: created.ID, Number: created.Number}, URL: created.URL, Draft: pull.Draft}, err
}

// RepoID looks up what NewIssue needs of a repository.
func (c *Client) RepoID(ctx context.Context, repo job.Repo) (string, error) {
	var q struct {
		Repository struct{ ID string } `graphql:"repository(owner: $owner, name: $name)"`
	}
	err := c.query(ctx, &q, repoVars(repo))
	return q.Repository.ID, err
}

// NewIssue is an issue to create. Repo, Parent and Labels are ids.
type NewIssue struct {
	Repo, Parent string
	Title, Body  string
	Labels       []string
	Assignee     string // a login
}

// CreateIssue returns the new issue's id and number.
func (c *Client) CreateIssue(ctx context.Context, is NewIssue) (id string, number int, err error) {
	input := githubv4.CreateIssueInput{RepositoryID: is.Repo, Title: githubv4.String(is.Title), Body: new(githubv4.String(is.Body)), LabelIDs: new(ids(is.Labels))}
	if is.Parent != "" {
		input.ParentIssueID = githubv4.NewID(is.Parent)
	}
	if is.Assignee != "" {
		var q struct {
			User struct{ ID string } `graphql:"user(login: $login)"`
		}
		if err := c.query(ctx, &q, vars{"login": githubv4.String(is.Assignee)}); err != nil {
			return "", 0, err
		}
		input.AssigneeIDs = &[]githubv4.ID{q.User.ID}
	}
	var m struct {
		CreateIssue struct {
			Issue struct {
				ID     string
				Number int
			}
		} `graphql:"createIssue(input: $input)"`
	}
	err = c.mutate(ctx, &m, input, nil)
	return m.CreateIssue.Issue.ID, m.CreateIssue.Issue.Number, err
}

// AddCard puts an issue on the board and returns its card.
func (c *Client) AddCard(ctx context.Context, board job.Board, issue string) (string, error) {
	var m struct {
		Add struct{ Item struct{ ID string } } `graphql:"addProjectV2ItemById(input: $input)"`
	}
	err := c.forBoard().mutate(ctx, &m, githubv4.AddProjectV2ItemByIdInput{ProjectID: board.ID, ContentID: issue}, nil)
	return m.Add.Item.ID, err
}

// Edit is changes to one issue and its card, all by id. Empty parts are left alone.
type Edit struct {
	Issue, Card      string
	Add, Remove      []string // labels
	BlockedBy        []string
	Priority, Status string // options
	Close, Reopen    bool
}

// SetIssueFieldValueInput is missing from the library. It takes its GraphQL type from its name.
type SetIssueFieldValueInput struct {
	IssueID string            `json:"issueId"`
	Values  []issueFieldValue `json:"issueFields"`
}

type issueFieldValue struct {
	Field  string `json:"fieldId"`
	Option string `json:"singleSelectOptionId"`
}

// Edit sends the changes in one request, the status last.
func (c *Client) Edit(ctx context.Context, board job.Board, e Edit) error {
	var b batch
	set := func(f job.Field, option string) {
		if option != "" {
			b.add("updateProjectV2ItemFieldValue", githubv4.UpdateProjectV2ItemFieldValueInput{
				ProjectID: board.ID, ItemID: e.Card, FieldID: f.ID,
				Value: githubv4.ProjectV2FieldValue{SingleSelectOptionID: new(githubv4.String(option))},
			})
		}
	}
	if len(e.Add) > 0 {
		b.add("addLabelsToLabelable", githubv4.AddLabelsToLabelableInput{LabelableID: e.Issue, LabelIDs: ids(e.Add)})
	}
	if len(e.Remove) > 0 {
		b.add("removeLabelsFromLabelable", githubv4.RemoveLabelsFromLabelableInput{LabelableID: e.Issue, LabelIDs: ids(e.Remove)})
	}
	for _, blocker := range e.BlockedBy {
		b.add("addBlockedBy", githubv4.AddBlockedByInput{IssueID: e.Issue, BlockingIssueID: blocker})
	}
	if e.Close {
		b.add("closeIssue", githubv4.CloseIssueInput{IssueID: e.Issue})
	}
	if e.Reopen {
		b.add("reopenIssue", githubv4.ReopenIssueInput{IssueID: e.Issue})
	}
	if board.Priority.OnIssue && e.Priority != "" {
		b.add("setIssueFieldValue", SetIssueFieldValueInput{e.Issue, []issueFieldValue{{board.Priority.ID, e.Priority}}})
	}
	if c.forBoard() != c { // the card is another identity's, and takes a request of its own
		if err := c.send(ctx, b); err != nil {
			return err
		}
		c, b = c.forBoard(), batch{}
	}
	if !board.Priority.OnIssue {
		set(board.Priority, e.Priority)
	}
	set(board.Status, e.Status)
	return c.send(ctx, b)
}
