package hub

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// logPath stands for the storage that GitHub redirects to, which takes no token.
const logPath = "/_logs/"

func (c *restCall) jobLog() reply {
	id, _ := strconv.Atoi(c.params[0])
	if c.jobLogs[id] == "" {
		return restNotFound()
	}
	return reply{status: http.StatusFound, header: http.Header{"Location": {logPath + c.params[0]}}}
}

func (h *Hub) downloadLog(id string) reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.weather.logsDown {
		return textReply(http.StatusServiceUnavailable, "The server is busy.\n")
	}
	if n, _ := strconv.Atoi(id); h.jobLogs[n] != "" {
		return textReply(http.StatusOK, h.jobLogs[n])
	}
	return restNotFound()
}

// listRuns answers with one page, newest first.
func (c *restCall) listRuns() reply {
	query := c.request.URL.Query()
	allows := func(name, value string) bool { return query.Get(name) == "" || query.Get(name) == value }
	runs := where(c.in.runs, func(run *workflowRun) bool {
		return allows("head_sha", run.on.commit.oid) && allows("branch", run.on.branch) && allows("event", run.on.event)
	})
	return jsonReply(http.StatusOK, values{"total_count": len(runs), "workflow_runs": mapped(directed(runs, "DESC"), restRun)})
}

func restRun(run *workflowRun) values {
	status, conclusion := run.outcome()
	return values{
		"id": run.serial, "name": run.workflow, "event": run.on.event, "head_branch": run.on.branch, "head_sha": run.on.commit.oid,
		"status": status, "conclusion": orNull(conclusion), "run_attempt": run.attempt, "created_at": run.createdAt, "html_url": run.url(),
	}
}

// outcome sums up the jobs, in REST's lower case.
func (run *workflowRun) outcome() (status, conclusion string) {
	states := mapped(run.jobs(), func(k *check) string { return k.state })
	only := func(state string) bool { return len(without(states, state)) == 0 }
	switch {
	case only("QUEUED"):
		return "queued", ""
	case !allFinished(run.jobs()):
		return "in_progress", ""
	case slices.Contains(states, "FAILURE") || slices.Contains(states, "TIMED_OUT"):
		return "completed", "failure"
	case slices.Contains(states, "CANCELLED"):
		return "completed", "cancelled"
	case only("SKIPPED"):
		return "completed", "skipped"
	}
	return "completed", "success"
}

// namedRun is nil if the path names no run.
func (c *restCall) namedRun() *workflowRun {
	return find(c.in.runs, func(run *workflowRun) bool { return strconv.Itoa(run.serial) == c.params[0] })
}

func (c *restCall) listJobs() reply {
	run := c.namedRun()
	if run == nil {
		return restNotFound()
	}
	jobs := mapped(run.jobs(), func(k *check) values {
		return values{
			"id": k.serial, "run_id": run.serial, "run_attempt": run.attempt, "workflow_name": run.workflow, "name": k.name,
			"status": strings.ToLower(k.status()), "conclusion": orNull(strings.ToLower(k.conclusion())),
			"head_sha": k.commit.oid, "started_at": k.at, "completed_at": k.onceFinished(k.at), "html_url": k.url,
		}
	})
	return jsonReply(http.StatusOK, values{"total_count": len(jobs), "jobs": jobs})
}

func (c *restCall) rerunFailedJobs() reply {
	run := c.namedRun()
	if run == nil {
		return restNotFound()
	}
	if err := c.rerunFailed(run); err != nil {
		return restError(err, http.StatusForbidden)
	}
	return jsonReply(http.StatusCreated, values{})
}
