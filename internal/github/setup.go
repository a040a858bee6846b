package github

import (
	"context"
	"fmt"
	"strings"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// SetupRepo is what setting hb up needs to know of a repository.
type SetupRepo struct {
	ID, OwnerID   string
	Name          string // as it is now
	Viewer        string
	DefaultBranch string   // empty before the first push
	MergeMethods  []string // set only by Access
	HasIssues     bool
	ReadOnly      bool // known to be; GitHub does not say for an App
	Projects      []LinkedProject
}

// LinkedProject is an open Project that is listed on a repository's page.
type LinkedProject struct {
	Owner  string
	Number int
	Title  string
}

// SetupProject is a Project with its single-select fields.
type SetupProject struct {
	ID, Title, URL string
	Closed         bool
	Items          int
	Fields         []SelectField
	Workflows      []string // the names of those that are on
}

// SelectField is a single-select field, with its options in column order.
type SelectField struct {
	ID      string
	Name    string
	Options []SelectOption
}

// SelectOption is an option of a field. One that is to be created has no ID.
type SelectOption struct {
	ID          string `json:"id,omitempty"`
	Name        string `json:"name"`
	Color       string `json:"color"`
	Description string `json:"description"`
}

// Field returns the field with that name, or the zero field.
func (p SetupProject) Field(name string) SelectField {
	for _, f := range p.Fields {
		if job.SameName(strings.TrimSpace(f.Name), name) {
			return f
		}
	}
	return SelectField{}
}

// Names lists the names of the field's options.
func (f SelectField) Names() []string {
	names := make([]string, len(f.Options))
	for i, o := range f.Options {
		names[i] = o.Name
	}
	return names
}

// SetupRepo reads a repository and its linked Projects, which also proves that
// the token may read Projects.
func (c *Client) SetupRepo(ctx context.Context, repo job.Repo) (SetupRepo, error) {
	c = c.For(repo.Owner)
	type login struct{ Login string }
	var q struct {
		Viewer     login
		Repository struct {
			ID, NameWithOwner string
			Owner             struct{ ID string }
			DefaultBranchRef  struct{ Name string }
			HasIssuesEnabled  bool
			ViewerPermission  string
			ProjectsV2        struct {
				Nodes []struct {
					Number int
					Title  string
					Closed bool
					Owner  struct {
						User         login `graphql:"... on User"`
						Organization login `graphql:"... on Organization"`
					}
				}
			} `graphql:"projectsV2(first: 100)"`
		} `graphql:"repository(owner: $owner, name: $name)"`
	}
	if err := c.query(ctx, &q, repoVars(repo)); err != nil {
		return SetupRepo{}, err
	}
	r := q.Repository
	found := SetupRepo{
		ID: r.ID, Name: r.NameWithOwner, OwnerID: r.Owner.ID, Viewer: q.Viewer.Login, DefaultBranch: r.DefaultBranchRef.Name,
		HasIssues: r.HasIssuesEnabled, ReadOnly: r.ViewerPermission == "READ" || r.ViewerPermission == "TRIAGE",
	}
	for _, p := range r.ProjectsV2.Nodes {
		if p.Number != 0 && !p.Closed {
			// The library fills a field that two fragments share in both.
			found.Projects = append(found.Projects, LinkedProject{Owner: p.Owner.User.Login, Number: p.Number, Title: p.Title})
		}
	}
	return found, nil
}

type setupProjectNode struct {
	ID, Title, URL string
	Number         int
	Closed         bool
	Items          struct{ TotalCount int } `graphql:"items(first: 1)"`
	Fields         struct {
		Nodes []struct {
			Select SelectField `graphql:"... on ProjectV2SingleSelectField"`
		}
	} `graphql:"fields(first: 100)"`
	Workflows nodes[struct {
		Name    string
		Enabled bool
	}] `graphql:"workflows(first: 50)"`
}

func (n setupProjectNode) project() SetupProject {
	p := SetupProject{ID: n.ID, Title: n.Title, URL: n.URL, Closed: n.Closed, Items: n.Items.TotalCount}
	for _, field := range n.Fields.Nodes {
		if field.Select.ID != "" {
			p.Fields = append(p.Fields, field.Select)
		}
	}
	for _, w := range n.Workflows.Nodes {
		if w.Enabled {
			p.Workflows = append(p.Workflows, w.Name)
		}
	}
	return p
}

// SetupProject reads a user's or an organization's Project.
func (c *Client) SetupProject(ctx context.Context, owner string, number int) (SetupProject, error) {
	var q struct {
		RepositoryOwner struct {
			Owner struct {
				ProjectV2 setupProjectNode `graphql:"projectV2(number: $number)"`
			} `graphql:"... on ProjectV2Owner"`
		} `graphql:"repositoryOwner(login: $owner)"`
	}
	err := c.query(ctx, &q, vars{"owner": githubv4.String(owner), "number": githubv4.Int(number)})
	node := q.RepositoryOwner.Owner.ProjectV2
	if err == nil && node.ID == "" {
		err = &Error{Kind: NotFound, Message: fmt.Sprintf("GitHub: there is no user or organization %q", owner)}
	}
	return node.project(), err
}

// CreateProject makes a Project that is linked to the repository from the
// start, so that it can be found again if the reply is lost.
func (c *Client) CreateProject(ctx context.Context, repo SetupRepo, title string) (p SetupProject, number int, err error) {
	var m struct {
		CreateProjectV2 struct {
			ProjectV2 setupProjectNode `graphql:"projectV2"`
		} `graphql:"createProjectV2(input: $input)"`
	}
	err = c.mutate(ctx, &m, githubv4.CreateProjectV2Input{
		OwnerID: repo.OwnerID, RepositoryID: githubv4.NewID(repo.ID), Title: githubv4.String(title),
	}, nil)
	node := m.CreateProjectV2.ProjectV2
	return node.project(), node.Number, err
}

// LinkProject lists a Project on the page of a repository with the same owner.
func (c *Client) LinkProject(ctx context.Context, repo SetupRepo, projectID string) error {
	var m struct {
		Link struct {
			Typename string `graphql:"__typename"`
		} `graphql:"linkProjectV2ToRepository(input: $input)"`
	}
	return c.mutate(ctx, &m, githubv4.LinkProjectV2ToRepositoryInput{ProjectID: projectID, RepositoryID: repo.ID}, nil)
}

// SaveField creates a field that has no ID. Of one that has, it replaces all the
// options: items keep their value only for an option sent with its ID.
func (c *Client) SaveField(ctx context.Context, projectID string, field SelectField) error {
	// The library's inputs cannot carry an option's ID. These take their GraphQL types from their names.
	type CreateProjectV2FieldInput struct {
		ProjectID string         `json:"projectId"`
		DataType  string         `json:"dataType"`
		Name      string         `json:"name"`
		Options   []SelectOption `json:"singleSelectOptions"`
	}
	type UpdateProjectV2FieldInput struct {
		FieldID string         `json:"fieldId"`
		Options []SelectOption `json:"singleSelectOptions"`
	}
	type payload struct {
		Typename string `graphql:"__typename"`
	}
	if field.ID == "" {
		var m struct {
			Create payload `graphql:"createProjectV2Field(input: $input)"`
		}
		return c.mutate(ctx, &m, CreateProjectV2FieldInput{projectID, "SINGLE_SELECT", field.Name, field.Options}, nil)
	}
	var m struct {
		Update payload `graphql:"updateProjectV2Field(input: $input)"`
	}
	return c.mutate(ctx, &m, UpdateProjectV2FieldInput{field.ID, field.Options}, nil)
}
