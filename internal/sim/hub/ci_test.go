package hub

import (
	"fmt"
	"strconv"
	"testing"
)

const contexts = "contexts(first:9){nodes{...on CheckRun{name status conclusion checkSuite{workflowRun{event workflow{name}}}}}}"

func TestCheckStates(t *testing.T) {
	w := start(t, shop)
	pr := w.propose("fix")
	for state, want := range map[string][]string{
		"queued":    {"state:PENDING", "status:QUEUED,conclusion:null"},
		"pending":   {"state:PENDING", "status:IN_PROGRESS,conclusion:null"},
		"skipped":   {"state:SUCCESS", "conclusion:SKIPPED"},
		"neutral":   {"state:SUCCESS", "conclusion:NEUTRAL"},
		"cancelled": {"state:FAILURE", "conclusion:CANCELLED"},
		"timed_out": {"state:FAILURE", "status:COMPLETED,conclusion:TIMED_OUT,checkSuite:{workflowRun:null}"},
	} {
		w.act("check", pr, "test", state)
		w.expect(inPull(pr, "statusCheckRollup{state "+contexts+"}"), want...)
	}
	if checks := w.pullState(pr).Checks; len(checks) != 1 {
		t.Errorf("the verb check left %+v", checks)
	}
}

func TestSupersededJobsStay(t *testing.T) {
	w := start(t, shop)
	pr := w.propose("fix")
	if w.act("job", pr, "CI", "test", "queued") != w.act("job", pr, "CI", "test", "failure") {
		t.Error("a job changed its id when it finished")
	}
	w.act("job", pr, "CI", "test", "success")
	w.expect(inPull(pr, "statusCheckRollup{state}"), "state:SUCCESS")
	w.expect(inPull(pr, "statusCheckRollup{"+contexts+" state}"), "state:FAILURE", "conclusion:FAILURE", "conclusion:SUCCESS", "{event:pull_request,workflow:{name:CI}}")
	if checks := w.pullState(pr).Checks; !checks[0].Superseded || checks[1].Superseded || checks[0].Run == checks[1].Run {
		t.Errorf("checks are %+v", checks)
	}

	w.act("job", "main", "CI", "test", "failure")
	w.expect(inRepo("defaultBranchRef{target{...on Commit{statusCheckRollup{state "+contexts+"}}}}"), "state:FAILURE", "event:push")
	w.contains(w.rest("GET", "actions/runs?head_sha="+w.pullState(pr).HeadCommit, ""), "total_count:2")
}

func TestRerun(t *testing.T) {
	w := start(t, shop+"private: true\n")
	w.act("permission", "helper[bot]", "write")
	app, pr := w.as("helper[bot]"), w.propose("fix")
	w.act("job", pr, "CI", "lint", "pending")
	failed := w.act("job", pr, "CI", "test", "failure", "FAIL")
	run := "actions/runs/" + strconv.Itoa(w.State().Runs[0].ID)
	rerun := run + "/rerun-failed-jobs"
	w.contains(w.rest("POST", rerun, ""), "403", "already running")
	w.act("job", pr, "CI", "lint", "success")
	w.contains(app.rest("GET", "actions/runs", ""), "conclusion:failure", "status:completed", "name:CI")
	w.contains(app.rest("GET", run+"/jobs", ""), "total_count:2", "id:"+failed)
	w.contains(app.rest("POST", rerun, ""), "403", "not accessible by integration")
	w.contains(w.as("outsider").rest("POST", rerun, ""), "403")
	w.contains(w.as("stranger").rest("GET", run+"/jobs", ""), "404")

	w.act("app-actions", "write")
	var seen []string
	w.OnWrite(func(write Write) { seen = append(seen, write.Name) })
	w.contains(app.rest("POST", rerun, ""), "201")
	w.contains(fmt.Sprint(seen), "[rerun-failed-jobs rerun-failed-jobs]")
	if got := w.State().Runs[0]; got.Reruns != 1 || len(got.Jobs) != 2 || got.Jobs[0].State != "success" || got.Jobs[1].State != "pending" {
		t.Errorf("after the re-run: %+v", got)
	}
	w.act("job", pr, "CI", "test", "failure")
	w.act("advance", "744h")
	w.contains(w.rest("POST", rerun, ""), "403", "over a month ago")
}
