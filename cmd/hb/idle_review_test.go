package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"hb/internal/job"
)

// Pull requests that wait cost nothing, whatever they wait for.
func TestIdleWithPullRequestsInEveryPhase(t *testing.T) {
	slow(t)
	t.Parallel()
	const pulls = 30
	const agent = `case $HB_REASON in
feedback) echo '{"outcome": "blocked", "summary": "Unclear.", "question": "Which?"}' ;;
*) echo $HB_ISSUE > work-$HB_ISSUE; echo '{"outcome": "done", "summary": "Did it."}' ;;
esac`
	board := fmt.Sprintf(`{repo: acme/shop, fields: {Status: [Todo, In Progress, In Review, Done]},
files: {.github/workflows/ci.yml: "on: pull_request"}, issues: [{title: Task, labels: [backend], status: Todo, count: %d}]}`, pulls)
	tr := newTrialOn(t, board, "review: ceo\nlimits: {day: {sessions: 100}}\n", agent)
	work := func() {
		if out, err := tr.hb("a", "beat", "--max", "100").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	work()

	phases := []job.Phase{job.PhaseChecking, job.PhaseReady, job.PhaseAsking, job.PhaseLeft}
	want := map[job.Phase]int{}
	for i, p := range tr.hub.State().Pulls {
		phase, number := phases[i%len(phases)], strconv.Itoa(p.Number)
		want[phase]++
		state := "success"
		switch phase {
		case job.PhaseChecking:
			state = "pending"
		case job.PhaseAsking:
			tr.act("comment", number, "Use the other one.")
		case job.PhaseLeft:
			tr.act("comment", strings.TrimPrefix(p.Head, "hb/issue-"), "/hb leave")
		default:
		}
		tr.act("job", number, "CI", "test", state)
	}
	work()
	tr.settle("a", false)
	records := tr.records()
	for _, phase := range phases {
		if got := strings.Count(records, fmt.Sprintf(`"phase":%q`, phase)); got != want[phase] || got < pulls/len(phases) {
			t.Fatalf("%d issues are %s, want %d:\n%s", got, phase, want[phase], tr.shown())
		}
	}

	// The second and third are what a schedule would run, while the checks still have time.
	for _, wait := range []string{"0s", "5m", "5m"} {
		tr.act("advance", wait)
		before, gitBefore := tr.hub.Traffic()
		code, state := tr.start("a").end()
		after, gitAfter := tr.hub.Traffic()
		requests, points := after.Requests-before.Requests, after.Points-before.Points
		if code != 0 || state != "idle" || requests != 1 || points > 3 || gitAfter != gitBefore {
			t.Errorf("after %s: exit code %d, %s, %d requests, %d points and %d requests by git", wait, code, state, requests, points, gitAfter-gitBefore)
		}
	}
}
