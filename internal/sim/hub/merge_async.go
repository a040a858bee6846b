package hub

import (
	"cmp"
	"net/http"
	"time"
)

const asyncResultsLast = 24 * time.Hour

// asyncMerges are the requests to merge-async. Like a Project's workflows, they
// run when time has passed. A poll also lets them, after it has answered pending.
type asyncMerges struct {
	list []*asyncMerge
	held bool
}

type asyncMerge struct {
	uuid    string
	pr      *issue
	by      *account
	at      time.Time
	request mergeRequest
	action  string // default, direct_merge or merge_queue
	status  string // pending, merged, enqueued or failed
	problem string
}

// mergeAsync checks neither the head nor the rules: a 202 proves nothing.
func (c *restCall) mergeAsync(pr *issue) reply {
	if err := cmp.Or(c.need(pr.repo, write, "MergePullRequest"), c.current(pr)); err != nil {
		return restError(err, http.StatusBadRequest)
	}
	m := &asyncMerge{pr: pr, by: c.by, at: c.now(), request: c.mergeRequest(), action: c.body.textOr("merge_action", "default")}
	m.request.bypass = c.body.flag("bypass_rules")
	m.request.expectedHead = cmp.Or(m.request.expectedHead, pr.pull.headOid)
	if err := cmp.Or(checkMethods(m.request.method), oneOf("merge_action", m.action, "default", "direct_merge", "merge_queue")); err != nil {
		return messageReply(http.StatusUnprocessableEntity, err.Error())
	}
	pending := find(c.asyncMerges.list, func(other *asyncMerge) bool { return other.pr == pr && other.status == "pending" })
	switch {
	case pr.state == "MERGED":
		m.status = "merged"
		return m.reply(http.StatusOK)
	case pr.queueEntry() != nil:
		m.status = "enqueued"
		return m.reply(http.StatusOK)
	case !pr.open() || pr.pull.draft:
		m.status, m.problem = "failed", "Pull request is closed or is a draft."
		return m.reply(http.StatusBadRequest)
	case pending != nil:
		return pending.reply(http.StatusConflict)
	}
	m.uuid, m.status = c.newUUID(), "pending"
	c.asyncMerges.list = append(c.asyncMerges.list, m)
	return m.reply(http.StatusAccepted)
}

func (c *restCall) pollMerge(pr *issue) reply {
	m := find(c.asyncMerges.list, func(m *asyncMerge) bool { return m.pr == pr && m.uuid == c.params[1] })
	if m == nil || c.now().Sub(m.at) > asyncResultsLast {
		return restNotFound()
	}
	answer := m.reply(http.StatusOK)
	c.runAsyncMerges(true)
	return answer
}

func (m *asyncMerge) reply(code int) reply {
	details := map[string]values{
		"pending": {
			"message": "Merge request is in progress.", "uuid": m.uuid,
			"merge_method": m.request.method, "merge_action": m.action, "expected_head_sha": m.request.expectedHead,
		},
		"merged":   {"message": "Pull request was merged.", "sha": m.pr.pull.mergeOid},
		"enqueued": {"message": "Pull request was added to the merge queue."},
		"failed":   {"message": m.problem},
	}
	return jsonReply(code, values{"status": m.status, "details": details[m.status]})
}

// runAsyncMerges runs those that are due. timePassed makes all of them due.
func (h *Hub) runAsyncMerges(timePassed bool) {
	for _, m := range h.asyncMerges.list {
		due := timePassed || h.automations.realTime && h.now().Sub(m.at) >= lateness
		if due && m.status == "pending" && !h.asyncMerges.held {
			m.run(&call{Hub: h, by: m.by})
		}
	}
}

func (m *asyncMerge) run(c *call) {
	var err error
	if m.action == "merge_queue" || m.action == "default" && m.pr.rules().Queue != "" {
		m.status = "enqueued" // for good, even once it has landed
		err = c.enqueue(m.pr, m.request.expectedHead)
	} else {
		m.status = "merged"
		err = c.merge(m.pr, m.request)
	}
	if err != nil {
		m.status, m.problem = "failed", err.Error()
	}
}
