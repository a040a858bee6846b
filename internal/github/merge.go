package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
	"hb/internal/retry"
)

// Rules are what a branch's rulesets ask of a pull request. Classic branch protection is not among them.
type Rules struct {
	Checks       []string
	Approvals    int
	DismissStale bool
	LastPush     bool     // someone other than its pusher must approve the last push
	Forbidden    []string // merge methods
}

// Rules are zero if the token or the plan has none to show.
func (c *Client) Rules(ctx context.Context, repo job.Repo, branch string) (Rules, error) {
	var listed []struct {
		Type       string
		Parameters struct {
			Checks       []struct{ Context string } `json:"required_status_checks"`
			Approvals    int                        `json:"required_approving_review_count"`
			DismissStale bool                       `json:"dismiss_stale_reviews_on_push"`
			LastPush     bool                       `json:"require_last_push_approval"`
			Methods      []string                   `json:"allowed_merge_methods"`
		}
	}
	err := c.For(repo.Owner).restJSON(ctx, &call{}, http.MethodGet, fmt.Sprintf("/repos/%s/rules/branches/%s?per_page=100", repo, url.PathEscape(branch)), &listed)
	var rules Rules
	for _, rule := range listed {
		p := rule.Parameters
		for _, required := range p.Checks {
			rules.Checks = append(rules.Checks, required.Context)
		}
		for _, method := range []string{"squash", "merge", "rebase"} {
			if len(p.Methods) > 0 && !slices.Contains(p.Methods, method) || method == "merge" && rule.Type == "required_linear_history" {
				rules.Forbidden = append(rules.Forbidden, method)
			}
		}
		rules.Approvals = max(rules.Approvals, p.Approvals)
		rules.DismissStale = rules.DismissStale || p.DismissStale
		rules.LastPush = rules.LastPush || p.LastPush
	}
	return rules, unlessRefused(err)
}

// Merge asks for the merge of exactly the pull request's head, by way of the merge queue if there is one, and waits
// for the outcome. Unlike GitHub's older calls, this one never lets an administrator's token past a rule. It is safe to repeat.
func (c *Client) Merge(ctx context.Context, repo job.Repo, pull job.Pull, method string) (job.MergeAttempt, error) {
	request := struct {
		Head    string `json:"sha"`
		Method  string `json:"merge_method"`
		Action  string `json:"merge_action"`
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
	}{pull.Head, method, "default", fmt.Sprintf("%s (#%d)", pull.Title, pull.Number), pull.Message()}
	sent, _ := json.Marshal(request) // strings always encode
	var reply struct {
		Status  job.MergeStatus
		Details struct{ UUID, Message string }
	}
	path := fmt.Sprintf("/repos/%s/pulls/%d/merge-async", repo, pull.Number)
	put := &call{write: true, sent: sent, expects: []int{http.StatusBadRequest, http.StatusConflict}}
	err := c.restJSON(ctx, put, http.MethodPut, path, &reply)
	poll := path + "/" + url.PathEscape(reply.Details.UUID)
	for wait := 50 * time.Millisecond; err == nil && reply.Status == job.MergePending && wait < 30*time.Second; wait *= 2 {
		retry.Sleep(ctx, wait)
		err = c.restJSON(ctx, &call{}, http.MethodGet, poll, &reply)
	}
	switch {
	case Is(err, Refused, NotFound):
		return job.MergeAttempt{Status: job.MergeRefused, Detail: err.Error()}, nil
	case err == nil && reply.Status == "":
		reply.Status = job.MergeRefused
	}
	return job.MergeAttempt{Status: reply.Status, Detail: reply.Details.Message}, err
}

// Dequeue takes a pull request out of the merge queue.
func (c *Client) Dequeue(ctx context.Context, pull string) error {
	var b batch
	b.add("dequeuePullRequest", githubv4.DequeuePullRequestInput{ID: pull})
	return c.send(ctx, b)
}

// EditComment replaces the text of a comment on an issue.
func (c *Client) EditComment(ctx context.Context, id, body string) error {
	var b batch
	b.add("updateIssueComment", githubv4.UpdateIssueCommentInput{ID: id, Body: githubv4.String(body)})
	return c.send(ctx, b)
}

// AsUser is the client of the person who runs hb, even where hb itself acts as an App.
func (c *Client) AsUser() *Client { return c.all.user }
