package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/job"
)

type fullPull struct {
	pullState
	ID                string
	URL               string
	IsCrossRepository bool
	Comments          nodes[comment] `graphql:"comments(last: 100)"`
	Reviews           nodes[review]  `graphql:"reviews(last: 50)"`
	ReviewThreads     nodes[thread]  `graphql:"reviewThreads(last: 50)"`
	StatusCheckRollup struct {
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
	IsResolved bool
	Path       string
	Line       int
	Comments   nodes[struct {
		comment
		DiffHunk string
		State    string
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
	pull := &job.Pull{PullState: p.pullState.convert(), ID: p.ID, URL: p.URL, Comments: convert(p.Comments.Nodes, comment.convert)}
	for _, r := range p.Reviews.Nodes {
		if r.SubmittedAt != nil && r.State != "DISMISSED" { // the token's owner sees their own drafts
			post := r.convert()
			post.At = *r.SubmittedAt
			pull.Reviews = append(pull.Reviews, job.Review{Post: post, Approves: r.State == "APPROVED", Inline: r.Comments.TotalCount})
		}
	}
	for _, t := range p.ReviewThreads.Nodes {
		open := job.Thread{Path: t.Path, Line: t.Line}
		for _, c := range t.Comments.Nodes {
			if c.State != "PENDING" {
				open.Hunk, open.Posts = c.DiffHunk, append(open.Posts, c.convert())
			}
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

// CheckLog returns the end of a failed check's log, or nothing if the check is
// no Actions job, the log has expired or the token may not read it.
func (c *Client) CheckLog(ctx context.Context, repo job.Repo, check job.Check) (string, error) {
	if check.JobID == 0 {
		return "", nil
	}
	log, err := c.get(ctx, fmt.Sprintf("/repos/%s/actions/jobs/%d/logs", repo, check.JobID))
	if Is(err, NotFound, Refused) {
		return "", nil
	}
	return string(log), err
}
