package github

import (
	"context"
	"slices"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// relative is a sub-issue, as far as its place in a stack goes.
type relative struct {
	ID         string
	Number     int
	Closed     bool
	Repository repoName
	BlockedBy  nodes[struct {
		ID     string
		Closed bool
	}] `graphql:"blockedBy(first: 50)"`
	Pulls nodes[struct {
		HeadRefName               string
		Merged, IsCrossRepository bool
	}] `graphql:"closedByPullRequestsReferences(last: 5, includeClosedPrs: true)"`
}

// readRelatives reads an issue's siblings and sub-issues more closely, where its work depends on theirs.
func (c *Client) readRelatives(ctx context.Context, r Reading, is *job.Issue) (err error) {
	if r.Project == "" {
		return nil
	}
	if is.HasParentHere() && (is.Blockers > 0 || r.Stacked) {
		is.Siblings, err = c.children(ctx, is.Repo, is.Parent.ID)
	}
	if err != nil || is.OpenChildren == 0 && !r.Parts {
		return err
	}
	parts, err := c.children(ctx, is.Repo, is.ID)
	for _, part := range parts {
		if i := slices.IndexFunc(is.SubIssues, func(l job.Linked) bool { return l.ID == part.ID }); i >= 0 {
			is.SubIssues[i].After, is.SubIssues[i].Outside, is.SubIssues[i].Merged = part.After, part.Outside, part.Merged
		}
	}
	if err != nil {
		return err
	}
	return c.readColumns(ctx, r.Project, is.SubIssues)
}

// children lists an issue's sub-issues in one repository.
func (c *Client) children(ctx context.Context, repo job.Repo, parent string) ([]job.Linked, error) {
	var q struct {
		Node struct {
			Issue struct {
				SubIssues nodes[relative] `graphql:"subIssues(first: 100)"`
			} `graphql:"... on Issue"`
		} `graphql:"node(id: $id)"`
	}
	if err := c.query(ctx, &q, vars{"id": githubv4.ID(parent)}); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(q.Node.Issue.SubIssues.Nodes, func(r relative) bool { return !repo.Is(r.Repository.NameWithOwner) })
	numbers := map[string]int{}
	for _, r := range found {
		numbers[r.ID] = r.Number
	}
	return convert(found, func(r relative) job.Linked {
		l := job.Linked{Ref: job.Ref{Repo: repo, Number: r.Number}, ID: r.ID, Open: !r.Closed}
		for _, blocker := range r.BlockedBy.Nodes {
			if number, isSibling := numbers[blocker.ID]; isSibling {
				l.After = append(l.After, number)
			} else if !blocker.Closed {
				l.Outside++
			}
		}
		slices.Sort(l.After)
		for _, p := range r.Pulls.Nodes {
			if p.Merged && !p.IsCrossRepository {
				l.Merged = append(l.Merged, p.HeadRefName)
			}
		}
		return l
	}), nil
}

// readColumns sets the Status and AutomatedStatus of the open sub-issues.
func (c *Client) readColumns(ctx context.Context, project string, parts []job.Linked) error {
	var open []*job.Linked
	for i := range parts {
		if parts[i].Open {
			open = append(open, &parts[i])
		}
	}
	if len(open) == 0 {
		return nil
	}
	var q struct {
		Nodes []struct {
			Issue onBoard `graphql:"... on Issue"`
		} `graphql:"nodes(ids: $ids)"`
	}
	v := vars{"ids": ids(convert(open, func(l *job.Linked) string { return l.ID })), "priority": priorityVariable("")}
	if err := c.query(ctx, &q, v); err != nil && !Is(err, NotFound) {
		return err
	}
	for i, n := range q.Nodes {
		on := n.Issue.cardIn(project)
		if on.IsArchived {
			continue
		}
		open[i].Status = on.Status.name()
		move, _ := job.Issue{History: n.Issue.movesIn(project)}.LastMove()
		if move.Automated && job.SameName(move.Name, open[i].Status) {
			open[i].AutomatedStatus = move.Name
		}
	}
	return nil
}
