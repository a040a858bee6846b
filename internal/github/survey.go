package github

import (
	"context"
	"fmt"
	"strings"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// Survey asks, in one request, for everything that could be a job.
type Survey struct {
	Owner   string // of the Project
	Project int    // zero for none
	Recent  []Recent
	Filter  Filter
	Lanes   []Lane
	Cards   []string // read by id, whatever their column
	Pulls   []string // pull requests to read by id
	Strays  bool     // look for issues that have the filter's label and are not on the board
}

// Filter narrows every lane. GitHub may ignore it without a word, so the caller checks again.
type Filter struct {
	Repos           []job.Repo
	Label, Assignee string
}

// Lane is a page of the items in some columns, in board order.
type Lane struct {
	Columns  []string // none: every item, unfiltered
	OpenOnly bool
	Priority *string // "" for items without one
	Size     int
	After    string
}

// Page answers a Lane. Drafts, pull requests and redacted items are left out.
type Page struct {
	Items []job.Item
	Total int
	Next  string // empty on the last page
}

// Surveyed answers a Survey. Board is zero if there is no such Project.
type Surveyed struct {
	Board  job.Board
	Pages  []Page
	Cards  []job.Item
	Pulls  map[string]job.PullState // by id
	Strays []job.Item
	Recent []RecentPage
}

type boardItem struct {
	card
	Content struct {
		Typename   string `graphql:"__typename" json:"__typename"`
		issueState `graphql:"... on Issue"`
	}
}

type followedPull struct {
	ID string
	pullState
}

type itemPage struct {
	pageOf[boardItem]
	TotalCount int
}

type selectField struct {
	singleSelect `graphql:"... on ProjectV2SingleSelectField"`
}

type singleSelect struct {
	ID           string
	IsIssueField bool
	Options      []job.Option
}

func (f singleSelect) convert() job.Field {
	return job.Field{ID: f.ID, Options: f.Options, OnIssue: f.IsIssueField}
}

// Survey reads the board. The index behind it can lag by hours, so an item's
// presence proves little and its absence nothing.
func (c *Client) Survey(ctx context.Context, s Survey) (Surveyed, error) {
	var (
		out              Surveyed
		status, priority selectField
		pages            = make([]itemPage, len(s.Lanes))
		cards            []struct {
			boardItem `graphql:"... on ProjectV2Item"`
		}
		pulls []struct {
			followedPull `graphql:"... on PullRequest"`
		}
		strays nodes[struct {
			issueState `graphql:"... on Issue"`
		}]
	)
	v := vars{"owner": githubv4.String(s.Owner), "project": githubv4.Int(s.Project)}
	project := []field{
		{expr: "id", into: &out.Board.ID}, {expr: "title", into: &out.Board.Title}, {expr: "url", into: &out.Board.URL},
		{expr: `status: field(name: "Status")`, into: &status}, {expr: `priority: field(name: "Priority")`, into: &priority},
	}
	for i, lane := range s.Lanes {
		args := fmt.Sprint("first: ", lane.Size)
		if len(lane.Columns) > 0 {
			args += fmt.Sprint(", query: $query", i)
			v[fmt.Sprint("query", i)] = githubv4.String(s.Filter.query(lane))
		}
		if lane.After != "" {
			args += fmt.Sprint(", after: $after", i)
			v[fmt.Sprint("after", i)] = githubv4.String(lane.After)
		}
		project = append(project, field{expr: fmt.Sprintf("lane%d: items(%s)", i, args), into: &pages[i]})
	}
	fields := []field{{expr: "repositoryOwner(login: $owner)", fields: []field{
		{expr: "... on ProjectV2Owner", fields: []field{{expr: "projectV2(number: $project)", fields: project}}},
	}}}
	if s.Project == 0 {
		fields, v = nil, vars{}
	}
	var recent []func() RecentPage
	for i, r := range s.Recent {
		f, answer := r.field(i, v)
		fields, recent = append(fields, f), append(recent, answer)
	}
	if len(s.Cards) > 0 {
		v["cards"] = ids(s.Cards)
		fields = append(fields, field{expr: "nodes(ids: $cards)", into: &cards})
	}
	if len(s.Pulls) > 0 {
		v["pulls"] = ids(s.Pulls)
		fields = append(fields, field{expr: "followed: nodes(ids: $pulls)", into: &pulls})
	}
	if s.Strays {
		v["strays"] = githubv4.String(s.strayQuery())
		fields = append(fields, field{expr: "search(query: $strays, type: ISSUE, first: 5)", into: &strays})
	}
	if len(fields) == 0 {
		return out, nil
	}
	// A Project with no Priority, or a deleted card, is NOT_FOUND beside the rest.
	if err := c.queryPlain(ctx, fields, v); err != nil && !Is(err, NotFound) {
		return out, err
	}

	out.Board.Status, out.Board.Priority = status.convert(), priority.convert()
	for _, p := range pages {
		page := Page{Items: make([]job.Item, 0, len(p.Nodes)), Total: p.TotalCount, Next: p.next()}
		for _, n := range p.Nodes {
			page.Items = c.appendIssue(page.Items, n)
		}
		out.Pages = append(out.Pages, page)
	}
	for _, answer := range recent {
		out.Recent = append(out.Recent, answer())
	}
	out.Cards = make([]job.Item, 0, len(cards))
	for _, n := range cards {
		out.Cards = c.appendIssue(out.Cards, n.boardItem)
	}
	out.Pulls = make(map[string]job.PullState, len(pulls))
	for _, n := range pulls {
		if n.ID != "" {
			out.Pulls[n.ID] = n.convert()
		}
	}
	for _, n := range strays.Nodes {
		if n.ID != "" {
			out.Strays = append(out.Strays, c.item(n.issueState, card{}))
		}
	}
	return out, nil
}

func (c *Client) appendIssue(items []job.Item, n boardItem) []job.Item {
	if n.Content.Typename != "Issue" {
		return items
	}
	return append(items, c.item(n.Content.issueState, n.card))
}

func (f Filter) query(lane Lane) string {
	terms := []string{"is:issue", term("status", lane.Columns...), term("repo", convert(f.Repos, job.Repo.String)...), term("label", f.Label), term("assignee", f.Assignee)}
	if lane.OpenOnly {
		terms = append(terms, "is:open")
	}
	if lane.Priority != nil && *lane.Priority == "" {
		terms = append(terms, "no:priority")
	} else if lane.Priority != nil {
		terms = append(terms, term("priority", *lane.Priority))
	}
	return join(terms)
}

func (s Survey) strayQuery() string {
	terms := []string{"is:issue is:open", term("label", s.Filter.Label), term("assignee", s.Filter.Assignee), fmt.Sprintf("-project:%s/%d", s.Owner, s.Project)}
	for _, repo := range s.Filter.Repos {
		terms = append(terms, "repo:"+repo.String())
	}
	return join(terms)
}

// term matches any of values. The syntax has no escapes, so a value that would
// need one leaves the filter wider instead.
func term(key string, values ...string) string {
	for _, value := range values {
		if value == "" || strings.ContainsAny(value, "\"\\*\n") {
			return ""
		}
	}
	return key + `:"` + strings.Join(values, `","`) + `"`
}

func join(terms []string) string {
	var query string
	for _, t := range terms {
		if t != "" {
			query += " " + t
		}
	}
	return query[1:]
}
