package github

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// issueState is what the survey and a full read both ask of an issue, so that
// they give the same fingerprint. Each connection here costs a point for every
// hundred items surveyed.
type issueState struct {
	ID                       string
	Number                   int
	Title                    string
	Closed                   bool
	UpdatedAt                time.Time
	Repository               repoName
	Labels                   nodes[named] `graphql:"labels(first: 100)"`
	CommentCount             count        `graphql:"commentCount: comments"`
	IssueDependenciesSummary struct{ BlockedBy int }
	ParentID                 struct{ ID string } `graphql:"parentID: parent" json:"parentID"`
	SubIssuesSummary         struct{ Total, Completed int }
	Pulls                    nodes[pullState] `graphql:"closedByPullRequestsReferences(last: 5, includeClosedPrs: true)" json:"closedByPullRequestsReferences"`
}

type repoName struct{ NameWithOwner string }

type pullState struct {
	ID         string
	Number     int
	State      string
	HeadRefOid string
	Mergeable  string
	UpdatedAt  time.Time
	Rollup     struct{ State string } `graphql:"rollup: statusCheckRollup"`
	// Counted apart from Rollup, since a token that may not list checks gets null for the whole.
	Counted struct {
		Contexts struct{ CheckRunCountsByState, StatusContextCountsByState []stateCount }
	} `graphql:"counted: statusCheckRollup"`
	HeadRefName       string
	IsCrossRepository bool
	Author            actor
	CommentCount      count `graphql:"commentCount: comments"`
	ReviewCount       count `graphql:"reviewCount: reviews"`
}

type stateCount struct {
	State string
	Count int
}

// card is an issue's place on a Project.
type card struct {
	ID         string
	IsArchived bool
	UpdatedAt  time.Time
	Status     choice `graphql:"status: fieldValueByName(name: \"Status\")"`
	Priority   choice `graphql:"priority: fieldValueByName(name: $priority)"`
}

// priorityVariable is what card needs. GitHub finds a field only by its exact name.
func priorityVariable(spelled string) githubv4.String {
	return githubv4.String(cmp.Or(spelled, "Priority"))
}

type choice struct {
	named         `graphql:"... on ProjectV2ItemFieldSingleSelectValue"`
	choiceOnIssue `graphql:"... on ProjectV2ItemIssueFieldValue"`
}

type choiceOnIssue struct {
	IssueFieldValue struct {
		named `graphql:"... on IssueFieldSingleSelectValue"`
	}
}

func (c choice) name() string { return cmp.Or(c.Name, c.IssueFieldValue.Name) }

func (c *Client) ref(repo repoName, number int) job.Ref {
	return job.Ref{Repo: job.ParseRepo(c.transport.host, repo.NameWithOwner), Number: number}
}

func (c *Client) item(s issueState, on card) job.Item {
	return job.Item{
		Ref: c.ref(s.Repository, s.Number), ID: s.ID, Title: s.Title, Open: !s.Closed,
		Card: on.ID, Archived: on.IsArchived, Status: on.Status.name(), Priority: on.Priority.name(),
		Labels:   convert(s.Labels.Nodes, func(l named) string { return l.Name }),
		Blockers: s.IssueDependenciesSummary.BlockedBy,
		ParentID: s.ParentID.ID, Children: s.SubIssuesSummary.Total, OpenChildren: s.SubIssuesSummary.Total - s.SubIssuesSummary.Completed,
		UpdatedAt: s.UpdatedAt, CardUpdatedAt: on.UpdatedAt, Comments: s.CommentCount.TotalCount,
		Pulls: slices.DeleteFunc(convert(s.Pulls.Nodes, pullState.convert), func(p job.PullState) bool { return p.ID == "" }),
	}
}

func (p pullState) convert() job.PullState {
	return job.PullState{
		ID: p.ID, Number: p.Number, Open: p.State == "OPEN", Merged: p.State == "MERGED", Head: p.HeadRefOid,
		Conflicts: p.Mergeable == "CONFLICTING", Untested: p.State == "OPEN" && p.Mergeable == "UNKNOWN",
		CheckCounts: p.checkCounts(), Branch: p.HeadRefName, Fork: p.IsCrossRepository, Author: p.Author.login(),
		UpdatedAt: p.UpdatedAt, Posts: p.CommentCount.TotalCount + p.ReviewCount.TotalCount,
	}
}

func (p pullState) checkCounts() string {
	counts := []string{p.Rollup.State}
	for _, c := range slices.Concat(p.Counted.Contexts.CheckRunCountsByState, p.Counted.Contexts.StatusContextCountsByState) {
		if c.Count > 0 {
			counts = append(counts, c.State+strconv.Itoa(c.Count))
		}
	}
	return strings.Join(counts, " ")
}
