package github

import (
	"context"
	"slices"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// Reading names an issue and what to read with it.
type Reading struct {
	Ref      job.Ref
	IsPull   bool
	Project  string // the id of the Project whose card is wanted. Without one, the token needs no access to Projects
	Priority string // how the Project spells that field
	Stacked  bool   // its siblings, even if none of them blocks it
	Parts    bool   // how its sub-issues stand, even if all are closed
	Branch   string // whose pull request is wanted
	// Since asks for all comments back to then, not just the last hundred.
	Since time.Time
	// TrustSelf trusts the token's own account whatever its access.
	TrustSelf bool
}

// ReadingOf reads all that a job needs of an issue with this record.
func ReadingOf(ref job.Ref, board job.Board, rec job.Record) Reading {
	return Reading{
		Ref: ref, Project: board.ID, Priority: board.Priority.Name,
		Parts: rec.Phase == job.PhaseSplit, Stacked: rec.Proposal != nil || rec.Stack != nil,
		Branch: rec.Branch(ref.Number), Since: rec.Since(),
	}
}

// mostCommentPages bounds how far back comments are read.
const mostCommentPages = 30

// lastPage is the newest part of a connection.
type lastPage[T any] struct {
	TotalCount int
	Nodes      []T
	PageInfo   struct {
		HasPreviousPage bool
		StartCursor     string
	}
}

type linked struct {
	ID         string
	Number     int
	Title      string
	Closed     bool
	Repository struct {
		repoName
		IsPrivate bool
	}
	text
}

type fullIssue struct {
	issueState
	text
	Locked    bool
	Assignees nodes[struct{ Login string }] `graphql:"assignees(first: 10)"`
	Comments  lastPage[comment]             `graphql:"comments(last: 100)"`
	History   nodes[timelineItem]           `graphql:"history: timelineItems(last: 100, itemTypes: [LABELED_EVENT, UNLABELED_EVENT, ASSIGNED_EVENT, REOPENED_EVENT, CLOSED_EVENT])"`
	// Apart from the history, so that an outsider cannot bury a new title under other events.
	Renames nodes[timelineItem] `graphql:"renames: timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT])"`
	Parent  *struct {
		linked
		Parent *struct {
			Parent *struct{ Parent *struct{ ID string } }
		}
	}
	SubIssues nodes[linked] `graphql:"subIssues(first: 100)"`
	BlockedBy nodes[linked] `graphql:"blockedBy(first: 50)"`
}

// home is what every read asks of the repository.
type home struct {
	ID                                                                    string
	IsPrivate, SquashMergeAllowed, MergeCommitAllowed, RebaseMergeAllowed bool
	ViewerPermission                                                      string
	DefaultBranchRef                                                      named
	Labels                                                                nodes[job.Option] `graphql:"labels(first: 100)"`
}

func (h home) convert() job.Home {
	var methods []string
	for method, allowed := range map[string]bool{"squash": h.SquashMergeAllowed, "merge": h.MergeCommitAllowed, "rebase": h.RebaseMergeAllowed} {
		if allowed {
			methods = append(methods, method)
		}
	}
	slices.Sort(methods)
	return job.Home{MergeMethods: methods, ID: h.ID, DefaultBranch: h.DefaultBranchRef.Name, Labels: h.Labels.Nodes}
}

// Issue reads an issue as it is now, and settles whose text in it is trusted.
func (c *Client) Issue(ctx context.Context, r Reading) (job.Issue, error) {
	c = c.For(r.Ref.Repo.Owner)
	if r.IsPull {
		return c.pullAsIssue(ctx, r.Ref)
	}
	var (
		viewer string
		repo   home
		full   fullIssue
		board  onBoard
		pulls  nodes[fullPull]
	)
	v := issueVars(r.Ref)
	v["branch"] = githubv4.String(r.Branch)
	issue := []field{{expr: "issue(number: $number)", into: &full}}
	if r.Project != "" {
		v["priority"] = priorityVariable(r.Priority)
		issue = append(issue, field{expr: "board: issue(number: $number)", into: &board})
	}
	err := c.queryFields(ctx, []field{
		{expr: "viewer", fields: []field{{expr: "login", into: &viewer}}},
		{expr: "home: repository(owner: $owner, name: $name)", into: &repo},
		{expr: "repository(owner: $owner, name: $name)", fields: append(issue,
			field{expr: "pullRequests(headRefName: $branch, first: 3, orderBy: {field: CREATED_AT, direction: DESC})", into: &pulls})},
	}, v)
	if err != nil && (full.ID == "" || !Is(err, NotFound)) {
		return job.Issue{}, err
	}
	is := c.convertIssue(full, board, r.Project, repo.IsPrivate)
	is.Ref = r.Ref // as the config spells it
	is.Home = repo.convert()
	// A fork's branch can have the same name.
	if i := slices.IndexFunc(pulls.Nodes, func(p fullPull) bool { return !p.IsCrossRepository }); i >= 0 {
		if err := c.complete(ctx, &pulls.Nodes[i]); err != nil {
			return is, err
		}
		is.Pull = pulls.Nodes[i].convert()
	}
	earlier, err := c.earlierComments(ctx, r, full.Comments)
	if err != nil {
		return is, err
	}
	is.Posts, is.Unread = convert(earlier, comment.convert), max(0, full.Comments.TotalCount-len(earlier))
	if err := c.readRelatives(ctx, r, &is); err != nil {
		return is, err
	}
	if r.TrustSelf {
		repo.ViewerPermission = "WRITE"
	}
	return is, c.vetIssue(ctx, &is, access{viewer, repo.ViewerPermission})
}

func issueVars(ref job.Ref) vars {
	v := repoVars(ref.Repo)
	v["number"] = githubv4.Int(ref.Number)
	return v
}

func (c *Client) earlierComments(ctx context.Context, r Reading, page lastPage[comment]) ([]comment, error) {
	all := page.Nodes
	for n := 1; n < mostCommentPages && page.PageInfo.HasPreviousPage && !r.Since.IsZero() && len(all) > 0 && !all[0].CreatedAt.Before(r.Since); n++ {
		var q struct {
			Repository struct {
				Issue struct {
					Comments lastPage[comment] `graphql:"comments(last: 100, before: $before)"`
				} `graphql:"issue(number: $number)"`
			} `graphql:"repository(owner: $owner, name: $name)"`
		}
		v := issueVars(r.Ref)
		v["before"] = githubv4.String(page.PageInfo.StartCursor)
		if err := c.query(ctx, &q, v); err != nil {
			return nil, err
		}
		page = q.Repository.Issue.Comments
		all = slices.Concat(page.Nodes, all)
	}
	return all, nil
}

func (c *Client) convertIssue(full fullIssue, board onBoard, project string, private bool) job.Issue {
	on := board.cardIn(project)
	link := func(l linked) job.Linked {
		if l.Repository.IsPrivate && !private { // the job's report is public
			l.Title, l.Body = "", ""
		}
		return job.Linked{Ref: c.ref(l.Repository.repoName, l.Number), ID: l.ID, Title: l.Title, Open: !l.Closed, Body: l.post(l.ID)}
	}
	links := func(list nodes[linked]) []job.Linked { // one that the token may not see is null
		return slices.DeleteFunc(convert(list.Nodes, link), func(l job.Linked) bool { return l.ID == "" })
	}
	is := job.Issue{
		Item: c.item(full.issueState, on), URL: full.URL, Locked: full.Locked, Body: full.post(full.ID),
		Assignees: convert(full.Assignees.Nodes, func(u struct{ Login string }) string { return u.Login }),
		SubIssues: links(full.SubIssues), BlockedBy: links(full.BlockedBy),
	}
	if parent := full.Parent; parent != nil {
		is.Parent, is.Depth = new(link(parent.linked)), 1
		if second := parent.Parent; second != nil {
			is.Depth++
			if third := second.Parent; third != nil {
				is.Depth++
				if third.Parent != nil {
					is.Depth++
				}
			}
		}
	}
	is.History = slices.Concat(convert(full.Renames.Nodes, timelineItem.convert), convert(full.History.Nodes, timelineItem.convert), board.movesIn(project))
	slices.SortStableFunc(is.History, func(a, b job.Change) int { return a.At.Compare(b.At) })
	return is
}

func (c *Client) vetIssue(ctx context.Context, is *job.Issue, self access) error {
	posts := append(pointers(is.Posts), &is.Body)
	if is.Parent != nil {
		posts = append(posts, &is.Parent.Body)
	}
	for _, links := range [][]job.Linked{is.SubIssues, is.BlockedBy} {
		for i := range links {
			posts = append(posts, &links[i].Body)
		}
	}
	var reviews []*job.Post
	if pull := is.Pull; pull != nil {
		posts = append(posts, pointers(pull.Comments)...)
		for i := range pull.Reviews {
			reviews = append(append(reviews, &pull.Reviews[i].Post), pointers(pull.Reviews[i].Remarks)...)
		}
		for _, thread := range pull.Threads {
			reviews = append(reviews, pointers(thread.Posts)...)
		}
	}
	authors := make([]job.Post, len(is.Pulls))
	for i, p := range is.Pulls {
		if p.Open && p.Fork {
			authors[i].Author = p.Author
		}
	}
	err := c.vet(ctx, is.Repo, self, slices.Concat(posts, reviews, pointers(authors)), is.History)
	for i, p := range is.Pulls {
		is.Pulls[i].Trusted = !p.Fork || authors[i].Trusted // only a writer can make a branch in the repository
	}
	for _, p := range reviews {
		p.TrustedBot = !p.Trusted && job.HasName(c.all.trustedBots, p.Author) && (p.Edited.IsZero() || p.Editor == p.Author)
	}
	is.Home.Viewer = self.viewer
	return err
}
