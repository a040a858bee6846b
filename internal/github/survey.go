package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// Survey asks, in one request, for everything that could be a job.
type Survey struct {
	Owner   string // of the Project
	Project int    // zero for none
	// Priority is how the Project spells that field. If the Board in the answer spells it otherwise, the items have none.
	Priority string
	Recent   []Recent
	Filter   Filter
	Lanes    []Lane
	Cards    []string // read by id, whatever their column
	Pulls    []string // pull requests to read by id
	Strays   bool     // look for issues that have the filter's label and are not on the board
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

type stray struct {
	issueState `graphql:"... on Issue"`
}

type itemPage struct {
	pageOf[boardItem]
	TotalCount int
}

type boardField struct {
	singleSelect `graphql:"... on ProjectV2SingleSelectField"`
}

type singleSelect struct {
	selectOptions
	Name       string
	IssueField struct {
		selectOptions `graphql:"... on IssueFieldSingleSelect"`
	}
}

type selectOptions struct {
	ID      string
	Options []job.Option
}

// findField finds a field in any spelling. One that shows an organisation's issue field has no options of its own.
func findField(fields []boardField, name string) job.Field {
	i := slices.IndexFunc(fields, func(f boardField) bool { return job.SameName(strings.TrimSpace(f.Name), name) })
	if i < 0 {
		return job.Field{}
	}
	f := fields[i]
	if f.IssueField.ID != "" {
		return job.Field{ID: f.IssueField.ID, Name: f.Name, Options: f.IssueField.Options, OnIssue: true}
	}
	return job.Field{ID: f.ID, Name: f.Name, Options: f.Options}
}

// Survey reads the board. The index behind it can lag by hours, so an item's
// presence proves little and its absence nothing.
func (c *Client) Survey(ctx context.Context, s Survey) (Surveyed, error) {
	var (
		out         Surveyed
		boardFields nodes[boardField]
		pages       = make([]itemPage, len(s.Lanes))
		cards       []struct {
			boardItem `graphql:"... on ProjectV2Item"`
		}
		pulls []struct {
			pullState `graphql:"... on PullRequest"`
		}
		strays []nodes[stray]
	)
	v := vars{"owner": githubv4.String(s.Owner), "project": githubv4.Int(s.Project)}
	project := []field{
		{expr: "id", into: &out.Board.ID}, {expr: "title", into: &out.Board.Title}, {expr: "url", into: &out.Board.URL},
		{expr: "fields(first: 100)", into: &boardFields},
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
	if len(s.Lanes)+len(s.Cards) > 0 {
		v["priority"] = priorityVariable(s.Priority)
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
	queries := s.strayQueries()
	strays = make([]nodes[stray], len(queries))
	for i, query := range queries {
		name := fmt.Sprint("strays", i)
		v[name] = githubv4.String(query)
		fields = append(fields, field{expr: name + ": search(query: $" + name + ", type: ISSUE_ADVANCED, first: 5)", into: &strays[i]})
	}
	if len(fields) == 0 {
		return out, nil
	}
	// A deleted card is NOT_FOUND beside the rest.
	if err := c.queryPlain(ctx, fields, v); err != nil && !Is(err, NotFound) {
		return out, err
	}

	out.Board.Status, out.Board.Priority = findField(boardFields.Nodes, "Status"), findField(boardFields.Nodes, "Priority")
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
	for _, page := range strays {
		for _, n := range page.Nodes {
			if n.ID != "" {
				out.Strays = append(out.Strays, c.item(n.issueState, card{}))
			}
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

func (s Survey) strayQueries() (queries []string) {
	const mostRepos = 6 // GitHub takes five operators
	if !s.Strays {
		return nil
	}
	for repos := range slices.Chunk(s.Filter.Repos, mostRepos) {
		within := "(repo:" + strings.Join(convert(repos, job.Repo.String), " OR repo:") + ")"
		queries = append(queries, join([]string{"is:issue is:open", term("label", s.Filter.Label), term("assignee", s.Filter.Assignee), fmt.Sprintf("-project:%s/%d", s.Owner, s.Project), within}))
	}
	return queries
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
