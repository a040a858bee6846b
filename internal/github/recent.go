package github

import (
	"fmt"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// Recent is a page of a repository's issues or pull requests, the latest
// changed first. Unlike search, these lists do not lag.
type Recent struct {
	Repo  job.Repo
	Pulls bool
	Size  int
	After string
	Label string // whose age is wanted too
}

// RecentPage answers a Recent, which it moves on to the next page. After is empty on the last.
type RecentPage struct {
	Recent
	Name     string // of the repository as it is now; empty if the token cannot see it
	Changes  []job.Activity
	Labelled time.Time // when the label was made; zero if there is none
}

type changedIssue struct {
	Number               int
	Title                string
	CreatedAt, UpdatedAt time.Time
	Comments             count
}

type changedPull struct {
	changedIssue
	Reviews                   count
	HeadRefName               string
	Closed, IsCrossRepository bool
}

type pageOf[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

func (p pageOf[T]) next() string {
	if p.PageInfo.HasNextPage {
		return p.PageInfo.EndCursor
	}
	return ""
}

// field is the nth Recent as a part of a request, and the function that reads its answer afterwards.
func (r Recent) field(n int, v vars) (field, func() RecentPage) {
	var (
		issues pageOf[changedIssue]
		pulls  pageOf[changedPull]
		label  struct{ CreatedAt time.Time }
		name   string
	)
	variable := func(name, value string) string {
		name = fmt.Sprint("recent", name, n)
		v[name] = githubv4.String(value)
		return "$" + name
	}
	args := fmt.Sprintf("(first: %d, orderBy: {field: UPDATED_AT, direction: DESC}", r.Size)
	if r.After != "" {
		args += ", after: " + variable("After", r.After)
	}
	fields := []field{{expr: "issues" + args + ")", into: &issues}, {expr: "nameWithOwner", into: &name}}
	if r.Pulls {
		fields[0] = field{expr: "pullRequests" + args + ")", into: &pulls}
	}
	if r.Label != "" {
		fields = append(fields, field{expr: "label(name: " + variable("Label", r.Label) + ")", into: &label})
	}
	expr := fmt.Sprintf("recent%d: repository(owner: %s, name: %s)", n, variable("Owner", r.Repo.Owner), variable("Name", r.Repo.Name))
	return field{expr: expr, fields: fields}, func() RecentPage {
		r.After = issues.next() + pulls.next()
		return RecentPage{r, name, append(convert(issues.Nodes, changedIssue.convert), convert(pulls.Nodes, changedPull.convert)...), label.CreatedAt}
	}
}

func (c changedIssue) convert() job.Activity {
	return job.Activity{Number: c.Number, Title: c.Title, Created: c.CreatedAt, Updated: c.UpdatedAt, Posts: c.Comments.TotalCount}
}

func (c changedPull) convert() job.Activity {
	a := c.changedIssue.convert()
	a.IsPull = true
	a.Posts += c.Reviews.TotalCount
	if !c.Closed && !c.IsCrossRepository {
		a.Branch = c.HeadRefName
	}
	return a
}
