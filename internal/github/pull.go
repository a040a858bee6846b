package github

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

type fullPull struct {
	pullState
	URL, Title, Body                              string
	IsDraft                                       bool
	BaseRefName, MergeStateStatus, ReviewDecision string
	IsInMergeQueue, IsMergeQueueEnabled           bool
	Comments                                      lastPage[comment] `graphql:"comments(last: 100)"`
	Reviews                                       lastPage[review]  `graphql:"reviews(last: 100)"`
	ReviewThreads                                 lastPage[thread]  `graphql:"reviewThreads(last: 30)"` // each costs a hundredth of a point
	StatusCheckRollup                             struct {
		Contexts lastPage[check] `graphql:"contexts(last: 100)"`
	}
}

type review struct {
	comment
	State       string
	SubmittedAt *time.Time
	Commit      struct{ Oid string }
	Comments    count
}

type thread struct {
	ID                            string
	IsResolved                    bool
	Path                          string
	StartLine, Line, OriginalLine int // Line is null once the code has changed
	Comments                      lastPage[struct {
		comment
		DiffHunk          string
		State             string
		PullRequestReview struct{ ID string }
	}] `graphql:"comments(last: 50)"`
}

// complete reads what the first request has left out of a long discussion.
func (c *Client) complete(ctx context.Context, p *fullPull) error {
	return cmp.Or(
		readEarlier(ctx, c, p.ID, &p.Comments, "comments"),
		readEarlier(ctx, c, p.ID, &p.Reviews, "reviews"),
		readEarlier(ctx, c, p.ID, &p.ReviewThreads, "reviewThreads"),
		readEarlier(ctx, c, p.ID, &p.StatusCheckRollup.Contexts, "statusCheckRollup", "contexts"),
	)
}

// readEarlier pages back through the connection at a path in a pull request.
func readEarlier[T any](ctx context.Context, c *Client, pull string, list *lastPage[T], path ...string) error {
	const mostPages = 10
	for n := 0; n < mostPages && list.PageInfo.HasPreviousPage; n++ {
		var page lastPage[T]
		selection := field{expr: path[len(path)-1] + "(last: 100, before: $before)", into: &page}
		for _, name := range slices.Backward(append([]string{"node(id: $id)", "... on PullRequest"}, path[:len(path)-1]...)) {
			selection = field{expr: name, fields: []field{selection}}
		}
		if err := c.queryFields(ctx, []field{selection}, vars{"id": githubv4.ID(pull), "before": githubv4.String(list.PageInfo.StartCursor)}); err != nil {
			return err
		}
		list.Nodes, list.PageInfo = slices.Concat(page.Nodes, list.Nodes), page.PageInfo
	}
	return nil
}

func (p fullPull) convert() *job.Pull {
	pull := &job.Pull{
		PullState: p.pullState.convert(), URL: p.URL, Title: p.Title, Body: p.Body, Comments: convert(p.Comments.Nodes, comment.convert),
		Base: p.BaseRefName, Draft: p.IsDraft, Checks: p.checks(),
		MergeState: p.MergeStateStatus, Queued: p.IsInMergeQueue, HasQueue: p.IsMergeQueueEnabled, Decision: p.ReviewDecision,
	}
	for _, r := range p.Reviews.Nodes {
		pull.Drafting = pull.Drafting || r.State == "PENDING" // only its author is shown one
		if r.SubmittedAt != nil && r.State != "DISMISSED" {
			post := r.convert()
			post.At = *r.SubmittedAt
			pull.Reviews = append(pull.Reviews, job.Review{Post: post, Commit: r.Commit.Oid, Approves: r.State == "APPROVED", Objects: r.State == "CHANGES_REQUESTED", Inline: r.Comments.TotalCount})
		}
	}
	for _, t := range p.ReviewThreads.Nodes {
		discussion := job.Thread{ID: t.ID, Path: t.Path, StartLine: t.StartLine, Line: cmp.Or(t.Line, t.OriginalLine), Resolved: t.IsResolved, Unread: t.Comments.TotalCount - len(t.Comments.Nodes)}
		for _, c := range t.Comments.Nodes {
			if c.State == "PENDING" {
				continue
			}
			post := c.convert()
			if i := slices.IndexFunc(pull.Reviews, func(r job.Review) bool { return r.ID == c.PullRequestReview.ID }); i >= 0 {
				post.Thread, post.At = t.ID, pull.Reviews[i].At // until then it was a draft
				pull.Reviews[i].Remarks = append(pull.Reviews[i].Remarks, post)
			}
			discussion.Hunk, discussion.Posts = c.DiffHunk, append(discussion.Posts, post)
		}
		if len(discussion.Posts) > 0 {
			pull.Threads = append(pull.Threads, discussion)
		}
	}
	return pull
}

// pullAsIssue reads a pull request as an issue of its own, whose discussion is all in Pull.
func (c *Client) pullAsIssue(ctx context.Context, ref job.Ref) (job.Issue, error) {
	var q struct {
		Viewer     struct{ Login string }
		Repository struct {
			home
			Pull struct {
				fullPull
				text
				Locked  bool
				Labels  nodes[named] `graphql:"labels(first: 100)"`
				Commits nodes[struct {
					Commit struct{ CommittedDate time.Time }
				}] `graphql:"commits(last: 1)"`
				Renames nodes[struct {
					Renamed event `graphql:"... on RenamedTitleEvent"`
				}] `graphql:"timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT])"`
			} `graphql:"pullRequest(number: $number)"`
		} `graphql:"repository(owner: $owner, name: $name)"`
	}
	if err := c.query(ctx, &q, issueVars(ref)); err != nil && (q.Repository.Pull.ID == "" || !Is(err, NotFound)) {
		return job.Issue{}, err
	}
	p := q.Repository.Pull
	if err := c.complete(ctx, &p.fullPull); err != nil {
		return job.Issue{}, err
	}
	is := job.Issue{Locked: p.Locked, Body: p.post(p.ID), Pull: p.convert(), Home: q.Repository.convert()}
	is.URL, is.Item = is.Pull.URL, job.Item{
		Ref: ref, ID: p.ID, IsPull: true, Title: p.Title, Open: is.Pull.Open, UpdatedAt: p.UpdatedAt, Labels: convert(p.Labels.Nodes, func(l named) string { return l.Name }),
	}
	for _, n := range p.Commits.Nodes {
		is.Pull.Committed = n.Commit.CommittedDate
	}
	for _, n := range p.Renames.Nodes {
		is.History = append(is.History, job.Change{Kind: job.Renamed, Actor: n.Renamed.Actor.login(), At: n.Renamed.CreatedAt})
	}
	return is, c.vetIssue(ctx, &is, access{q.Viewer.Login, q.Repository.ViewerPermission})
}
