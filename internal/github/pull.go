package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
)

type fullPull struct {
	pullState
	URL, Title, Body         string
	IsCrossRepository        bool
	IsDraft                  bool
	HeadRefName, BaseRefName string
	Comments                 nodes[comment] `graphql:"comments(last: 100)"`
	Reviews                  nodes[review]  `graphql:"reviews(last: 50)"`
	ReviewThreads            nodes[thread]  `graphql:"reviewThreads(last: 50)"`
	StatusCheckRollup        struct {
		Contexts nodes[check] `graphql:"contexts(first: 100)"`
	}
}

type review struct {
	comment
	State       string
	SubmittedAt *time.Time
	Comments    count
}

type thread struct {
	ID         string
	IsResolved bool
	Path       string
	Line       int
	Comments   nodes[struct {
		comment
		DiffHunk          string
		State             string
		PullRequestReview struct{ ID string }
	}] `graphql:"comments(last: 20)"`
}

type check struct {
	Run struct {
		DatabaseID                                   int64
		Name, Conclusion, DetailsURL, Title, Summary string
	} `graphql:"... on CheckRun"`
	Status struct{ Context, State, Description, TargetURL string } `graphql:"... on StatusContext"`
}

func (p fullPull) convert() *job.Pull {
	pull := &job.Pull{
		PullState: p.pullState.convert(), URL: p.URL, Title: p.Title, Body: p.Body, Comments: convert(p.Comments.Nodes, comment.convert),
		Branch: p.HeadRefName, Base: p.BaseRefName, Fork: p.IsCrossRepository, Draft: p.IsDraft,
	}
	for _, r := range p.Reviews.Nodes {
		pull.Drafting = pull.Drafting || r.State == "PENDING" // only its author is shown one
		if r.SubmittedAt != nil && r.State != "DISMISSED" {
			post := r.convert()
			post.At = *r.SubmittedAt
			pull.Reviews = append(pull.Reviews, job.Review{Post: post, Approves: r.State == "APPROVED", Inline: r.Comments.TotalCount})
		}
	}
	for _, t := range p.ReviewThreads.Nodes {
		open := job.Thread{Path: t.Path, Line: t.Line}
		for _, c := range t.Comments.Nodes {
			if c.State == "PENDING" {
				continue
			}
			post := c.convert()
			if i := slices.IndexFunc(pull.Reviews, func(r job.Review) bool { return r.ID == c.PullRequestReview.ID }); i >= 0 {
				post.Thread, post.At = t.ID, pull.Reviews[i].At // until then it was a draft
				pull.Reviews[i].Remarks = append(pull.Reviews[i].Remarks, post)
			}
			open.Hunk, open.Posts = c.DiffHunk, append(open.Posts, post)
		}
		if !t.IsResolved && len(open.Posts) > 0 {
			pull.Threads = append(pull.Threads, open)
		}
	}
	for _, c := range p.StatusCheckRollup.Contexts.Nodes {
		if !slices.Contains([]string{"FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"}, cmp.Or(c.Run.Conclusion, c.Status.State)) {
			continue
		}
		pull.Failures = append(pull.Failures, job.Check{
			Name: c.Run.Name + c.Status.Context, URL: c.Run.DetailsURL + c.Status.TargetURL, JobID: c.Run.DatabaseID,
			Summary: strings.TrimSpace(c.Run.Title + "\n" + c.Run.Summary + c.Status.Description),
		})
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

// CheckLog returns the end of a failed check's log, or nothing if the check is
// no Actions job, the log has expired or the token may not read it.
func (c *Client) CheckLog(ctx context.Context, repo job.Repo, check job.Check) (string, error) {
	c = c.For(repo.Owner)
	if check.JobID == 0 {
		return "", nil
	}
	log, err := c.get(ctx, fmt.Sprintf("/repos/%s/actions/jobs/%d/logs", repo, check.JobID))
	if Is(err, NotFound, Refused) {
		return "", nil
	}
	return string(log), err
}
