package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

type check struct {
	Run struct {
		DatabaseID                                           int64
		Name, Status, Conclusion, DetailsURL, Title, Summary string
		CheckSuite                                           struct {
			WorkflowRun struct {
				Event    string
				Workflow named
			}
		}
	} `graphql:"... on CheckRun"`
	Status struct {
		Context, State, Description, TargetURL string
		CreatedAt                              time.Time
	} `graphql:"... on StatusContext"`
}

func stateOf(word string) job.CheckState {
	switch strings.ToUpper(word) {
	case "SUCCESS", "NEUTRAL":
		return job.CheckPassed
	case "FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE":
		return job.CheckFailed
	case "SKIPPED":
		return job.CheckSkipped
	case "CANCELLED", "STALE":
		return job.CheckCancelled
	}
	return job.CheckRunning
}

func (c check) convert() job.Check {
	if s := c.Status; s.Context != "" {
		return job.Check{ID: s.CreatedAt.Format(time.RFC3339), Name: s.Context, Job: s.Context, State: stateOf(s.State), URL: s.TargetURL, Summary: s.Description}
	}
	r, workflow := c.Run, c.Run.CheckSuite.WorkflowRun.Workflow.Name
	return job.Check{
		ID: strconv.FormatInt(r.DatabaseID, 10), Name: checkName(workflow, r.Name), Job: r.Name, State: stateOf(r.Conclusion),
		URL: r.DetailsURL, Summary: strings.TrimSpace(r.Title + "\n" + r.Summary), JobID: r.DatabaseID, MayRerun: workflow != "",
	}
}

func checkName(workflow, name string) string {
	if workflow == "" {
		return name
	}
	return workflow + " / " + name
}

// unlisted names the one check that stands for all, for a token that may read only their combined state.
const unlisted = "the checks, which this token may not list"

// checks keeps the newest run of each check. GitHub lists the superseded ones too.
func (p fullPull) checks() []job.Check {
	runs := slices.Clone(p.StatusCheckRollup.Contexts.Nodes)
	if len(runs) == 0 && p.Rollup.State != "" {
		return []job.Check{{Name: unlisted, State: stateOf(p.Rollup.State), MayRerun: true}}
	}
	slices.SortStableFunc(runs, func(a, b check) int { return cmp.Compare(a.Run.DatabaseID, b.Run.DatabaseID) })
	var checks []job.Check
	places := map[[2]string]int{} // by name and event
	for _, run := range runs {
		converted := run.convert()
		key := [2]string{converted.Name, run.Run.CheckSuite.WorkflowRun.Event}
		if i, seen := places[key]; seen {
			checks[i] = converted
			continue
		}
		places[key] = len(checks)
		checks = append(checks, converted)
	}
	return checks
}

// FailedChecks lists a pull request's. For a token that may not list checks, it asks GitHub Actions for its failed jobs.
func (c *Client) FailedChecks(ctx context.Context, repo job.Repo, pull *job.Pull) ([]job.Check, error) {
	c, failed := c.For(repo.Owner), pull.ChecksIn(job.CheckFailed)
	if len(failed) != 1 || failed[0].Name != unlisted {
		return failed, nil
	}
	runs, err := c.failedRuns(ctx, repo, pull.Head)
	var jobs []job.Check
	for _, run := range runs {
		var reply struct {
			Jobs []struct {
				ID               int64
				Name, Conclusion string
				URL              string `json:"html_url"`
			}
		}
		err = cmp.Or(err, c.restJSON(ctx, &call{}, http.MethodGet, fmt.Sprintf("/repos/%s/actions/runs/%d/jobs?per_page=100", repo, run.ID), &reply))
		for _, j := range reply.Jobs {
			if stateOf(j.Conclusion) == job.CheckFailed {
				jobs = append(jobs, job.Check{Name: checkName(run.Name, j.Name), Job: j.Name, State: job.CheckFailed, URL: j.URL, JobID: j.ID})
			}
		}
	}
	if len(jobs) == 0 {
		jobs = failed
	}
	return jobs, unlessRefused(err)
}

// unlessRefused drops the error of something that hb can do without.
func unlessRefused(err error) error {
	if Is(err, NotFound, Refused) {
		return nil
	}
	return err
}

type workflowRun struct {
	ID                      int64
	Name, Event, Conclusion string
	Attempt                 int `json:"run_attempt"`
}

// failedRuns lists the workflows whose newest run on a commit has failed.
func (c *Client) failedRuns(ctx context.Context, repo job.Repo, commit string) ([]workflowRun, error) {
	var reply struct {
		Runs []workflowRun `json:"workflow_runs"` // newest first
	}
	err := c.restJSON(ctx, &call{}, http.MethodGet, fmt.Sprintf("/repos/%s/actions/runs?per_page=100&head_sha=%s", repo, url.QueryEscape(commit)), &reply)
	var failed []workflowRun
	for i, run := range reply.Runs {
		superseded := slices.ContainsFunc(reply.Runs[:i], func(newer workflowRun) bool { return newer.Name == run.Name && newer.Event == run.Event })
		if !superseded && stateOf(run.Conclusion) == job.CheckFailed {
			failed = append(failed, run)
		}
	}
	return failed, err
}

// Rerun runs a commit's failed jobs again where the token may, unless that has been done before.
func (c *Client) Rerun(ctx context.Context, repo job.Repo, commit string) error {
	runs, err := c.failedRuns(ctx, repo, commit)
	for _, run := range runs {
		if run.Attempt > 1 {
			continue
		}
		_, err := c.restBytes(ctx, &call{write: true}, http.MethodPost, fmt.Sprintf("/repos/%s/actions/runs/%d/rerun-failed-jobs", repo, run.ID))
		if err := unlessRefused(err); err != nil {
			return err
		}
	}
	return unlessRefused(err)
}

// CheckLog returns a failed check's log, or nothing if the check is
// no Actions job, the log has expired or the token may not read it.
func (c *Client) CheckLog(ctx context.Context, repo job.Repo, check job.Check) (string, error) {
	if check.JobID == 0 {
		return "", nil
	}
	log, err := c.For(repo.Owner).get(ctx, fmt.Sprintf("/repos/%s/actions/jobs/%d/logs", repo, check.JobID))
	if err != nil {
		return "", unlessRefused(err)
	}
	return string(log), nil
}

// ExpectedChecks reads what the base's rules and its head say about the checks that a pull request will get.
func (c *Client) ExpectedChecks(ctx context.Context, repo job.Repo, pull job.Pull) (expected job.ExpectedChecks, err error) {
	var q struct {
		Node struct {
			Pull struct {
				BaseRef struct {
					Target struct {
						Commit struct{ StatusCheckRollup struct{ State string } } `graphql:"... on Commit"`
					}
				}
			} `graphql:"... on PullRequest"`
		} `graphql:"node(id: $id)"`
	}
	if err := c.query(ctx, &q, vars{"id": githubv4.ID(pull.ID)}); unlessRefused(err) != nil {
		return expected, err
	}
	expected.OnBase = q.Node.Pull.BaseRef.Target.Commit.StatusCheckRollup.State != ""
	rules, err := c.Rules(ctx, repo, pull.Base)
	expected.Required = rules.Checks
	return expected, err
}
