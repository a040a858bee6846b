package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// OpenPull is an open pull request at a glance.
type OpenPull struct {
	Repo     string    `json:"repo"`
	Number   int       `json:"number"`
	Title    string    `json:"title"`
	URL      string    `json:"url"`
	Author   string    `json:"author"`
	Branch   string    `json:"branch"`
	Draft    bool      `json:"draft"`
	Conflict bool      `json:"conflict"`
	Checks   string    `json:"checks"` // passing, failing, pending, none or unknown
	Review   string    `json:"review"` // approved, changes_requested, review_required or none
	Updated  time.Time `json:"updated"`
}

// UnreadRepo is a repository whose pull requests are missing, in whole or in part.
type UnreadRepo struct {
	Repo string `json:"repo"`
	Why  string `json:"why"`
	Err  error  `json:"-"`
}

type openPull struct {
	Number                                             int
	Title, URL, HeadRefName, Mergeable, ReviewDecision string
	IsDraft                                            bool
	UpdatedAt                                          time.Time
	Author                                             struct{ Login string }
	StatusCheckRollup                                  struct{ State string }
	Verdicts                                           nodes[struct{ State string }] `graphql:"latestOpinionatedReviews(first: 20, writersOnly: true)"`
}

// convert calls a missing state of the checks by the name given.
func (p openPull) convert(repo job.Repo, missing string) OpenPull {
	review := p.ReviewDecision
	for _, state := range []string{"CHANGES_REQUESTED", "APPROVED"} { // there may be no decision where no rule asks for reviews
		if review == "" && slices.Contains(p.Verdicts.Nodes, struct{ State string }{state}) {
			review = state
		}
	}
	checks := map[string]string{"SUCCESS": "passing", "FAILURE": "failing", "ERROR": "failing", "PENDING": "pending", "EXPECTED": "pending"}
	return OpenPull{
		Repo: repo.String(), Number: p.Number, Title: p.Title, URL: p.URL, Author: cmp.Or(p.Author.Login, "ghost"), Branch: p.HeadRefName,
		Draft: p.IsDraft, Conflict: p.Mergeable == "CONFLICTING", Updated: p.UpdatedAt,
		Checks: cmp.Or(checks[p.StatusCheckRollup.State], missing), Review: cmp.Or(strings.ToLower(review), "none"),
	}
}

// pullsReading is how far one repository has been read.
type pullsReading struct {
	job.Repo
	after *githubv4.String
	id    string
	page  pageOf[openPull]
}

// OpenPulls lists the open pull requests of repos. A request reads a page of each of ten of them.
func (c *Client) OpenPulls(ctx context.Context, repos []job.Repo) (pulls []OpenPull, unread []UnreadRepo) {
	todo := convert(repos, func(repo job.Repo) *pullsReading { return &pullsReading{Repo: repo} })
	for len(todo) > 0 {
		some := todo[:min(len(todo), 10)]
		todo = todo[len(some):]
		err := c.readPulls(ctx, some)
		for _, r := range some {
			failure, missing := err, "unknown"
			switch notFound := Is(err, NotFound); {
			case notFound && r.id == "":
				failure = &Error{Kind: NotFound, Message: "there is no such repository that this token can see; check its name in the config, and the token's access"}
			case notFound, err == nil:
				failure, missing = nil, "none"
			}
			for _, p := range r.page.Nodes {
				if p.Number != 0 {
					pulls = append(pulls, p.convert(r.Repo, missing))
				}
			}
			if failure != nil && !slices.ContainsFunc(unread, func(u UnreadRepo) bool { return r.Is(u.Repo) }) {
				unread = append(unread, UnreadRepo{Repo: r.String(), Why: failure.Error(), Err: failure})
			}
			if next := r.page.next(); next != "" {
				todo = append(todo, &pullsReading{Repo: r.Repo, after: new(githubv4.String(next))})
			}
		}
	}
	return pulls, unread
}

// readPulls goes by age, so that a push between two pages moves nothing.
func (c *Client) readPulls(ctx context.Context, readings []*pullsReading) error {
	var fields []field
	v := vars{}
	for i, r := range readings {
		n := strconv.Itoa(i)
		v["owner"+n], v["name"+n], v["after"+n] = githubv4.String(r.Owner), githubv4.String(r.Name), r.after
		fields = append(fields, field{expr: fmt.Sprintf("r%s: repository(owner: $owner%[1]s, name: $name%[1]s)", n), fields: []field{
			{expr: "id", into: &r.id},
			{expr: "pullRequests(states: OPEN, first: 50, after: $after" + n + ", orderBy: {field: CREATED_AT, direction: ASC})", into: &r.page},
		}})
	}
	return c.queryFields(ctx, fields, v)
}
