package hub

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	maxAttempts = 51 // the first, and 50 re-runs
	rerunPeriod = 30 * 24 * time.Hour
)

// check is a check run or a commit status. Checks belong to a commit, so a push starts with none.
type check struct {
	identity
	kind      string // CheckRun or StatusContext
	name, url string
	state     string // QUEUED, PENDING or a conclusion
	at        time.Time
	commit    commit
	run       *workflowRun // nil unless it is a job of Actions
}

// workflowRun is one run of an Actions workflow. Its jobs are checks.
type workflowRun struct {
	identity
	workflow  string
	on        checked
	attempt   int
	createdAt time.Time
}

// checked is the head of a pull request or of a branch.
type checked struct {
	commit commit
	branch string
	event  string // pull_request or push
}

func (k *check) typename() string     { return k.kind }
func (*workflowRun) typename() string { return "WorkflowRun" }

func (k *check) finished() bool { return k.state != "QUEUED" && k.state != "PENDING" }

func (k *check) passed() bool {
	return k.state == "SUCCESS" || k.state == "SKIPPED" || k.state == "NEUTRAL"
}

func (k *check) failed() bool { return k.finished() && !k.passed() }

func (k *check) status() string {
	switch k.state {
	case "QUEUED":
		return "QUEUED"
	case "PENDING":
		return "IN_PROGRESS"
	}
	return "COMPLETED"
}

// conclusion is empty until the check has finished.
func (k *check) conclusion() string {
	if !k.finished() {
		return ""
	}
	return k.state
}

func (k *check) workflow() string {
	if k.run == nil {
		return ""
	}
	return k.run.workflow
}

func (k *check) summary() string { return k.name + ": " + strings.ToLower(k.state) }

// checks are oldest first, and include the superseded ones.
func (at commit) checks() []*check { return at.repo.checks[at.oid] }

// superseded reports whether a newer check has the same name and workflow.
func (k *check) superseded() bool {
	return slices.ContainsFunc(k.commit.checks(), func(other *check) bool {
		return other.serial > k.serial && other.name == k.name && other.workflow() == k.workflow()
	})
}

func (at commit) latestChecks() []*check {
	return where(at.checks(), func(k *check) bool { return !k.superseded() })
}

// combinedState counts a cancelled check as a failure.
func combinedState(checks []*check) string {
	switch {
	case slices.ContainsFunc(checks, (*check).failed):
		return "FAILURE"
	case !allFinished(checks):
		return "PENDING"
	}
	return "SUCCESS"
}

func allFinished(checks []*check) bool { return len(where(checks, (*check).finished)) == len(checks) }

func (run *workflowRun) jobs() []*check {
	return where(run.on.commit.checks(), func(k *check) bool { return k.run == run })
}

func (run *workflowRun) url() string {
	return fmt.Sprintf("%s%s/actions/runs/%d", webURL, run.on.commit.repo.nameWithOwner, run.serial)
}

// putCheck adds k to its commit, in place of old unless that is nil.
func (h *Hub) putCheck(k check, old *check) *check {
	r, others := k.commit.repo, without(k.commit.checks(), old)
	k.identity, k.at = h.identify("CR"), h.now()
	for _, other := range others {
		if other.name == k.name && !k.at.After(other.at) { // clients tell the newest by when it started
			k.at = other.at.Add(time.Second)
		}
	}
	k.url = fmt.Sprintf("%s%s/runs/%d", webURL, r.nameWithOwner, k.serial)
	if k.run != nil {
		k.url = fmt.Sprintf("%s/job/%d", k.run.url(), k.serial)
	}
	r.checks[k.commit.oid] = append(others, &k)
	return &k
}

// setCheck replaces the newest check of that name, and takes its place in its run.
func (h *Hub) setCheck(at commit, kind, name, state string) *check {
	k := check{kind: kind, name: name, state: state, commit: at}
	old := findLast(at.checks(), func(old *check) bool { return old.name == name })
	if old != nil && old.kind == kind {
		k.run = old.run
	}
	return h.putCheck(k, old)
}

// reportJob sets a job in the workflow's newest run. If the job has finished
// there, a new run starts, and the old job stays on the commit.
func (h *Hub) reportJob(on checked, workflow, name, state string) *check {
	run := findLast(on.commit.repo.runs, func(run *workflowRun) bool { return run.on == on && run.workflow == workflow })
	var job *check
	if run != nil {
		job = find(run.jobs(), func(k *check) bool { return k.name == name })
	}
	if job != nil && !job.finished() {
		job.state = state
		return job
	}
	if run == nil || job != nil {
		run = h.startRun(on, workflow)
	}
	return h.putCheck(check{kind: "CheckRun", name: name, state: state, commit: on.commit, run: run}, nil)
}

func (h *Hub) startRun(on checked, workflow string) *workflowRun {
	run := &workflowRun{identity: h.identify("WFR"), workflow: workflow, on: on, attempt: 1, createdAt: h.now()}
	on.commit.repo.runs = append(on.commit.repo.runs, run)
	return run
}

// rerunFailed puts a pending job, with a new id, in place of each one that failed.
func (c *call) rerunFailed(run *workflowRun) error {
	if c.by.kind == "Bot" && !c.apps.writeActions {
		return c.forbidden("RerunWorkflow")
	}
	if err := c.need(run.on.commit.repo, write, "RerunWorkflow"); err != nil {
		return err
	}
	failed := where(run.jobs(), (*check).failed)
	switch {
	case !allFinished(run.jobs()):
		return unprocessable("This workflow is already running")
	case c.now().Sub(run.createdAt) > rerunPeriod:
		return unprocessable("Unable to retry this workflow run because it was created over a month ago")
	case len(failed) == 0 || run.attempt >= maxAttempts:
		return unprocessable("This workflow run cannot be retried")
	}
	run.attempt++
	for _, old := range failed {
		again := *old
		again.state = "PENDING"
		c.putCheck(again, old)
	}
	return nil
}
