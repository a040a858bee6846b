package main

import (
	"strconv"
	"strings"
	"testing"
)

func TestFaultsLeaveTheSameBoard(t *testing.T) {
	slow(t)
	t.Parallel()
	for _, clean := range cleanRuns(t)[:thorough(2, 1)] {
		for seed := range thorough(3, 1) {
			t.Run(clean.name+"/"+strconv.Itoa(seed), func(t *testing.T) {
				t.Parallel()
				tr := newTrial(t, "", clean.body)
				tr.act("lag", "on")
				tr.act("faults", strconv.Itoa(seed), "0.3")
				tr.settle("a", true)
				tr.act("lag", "off") // the index catches up, and shows the sub-issues
				tr.settle("a", true)
				tr.wantBoard(clean.board)
				tr.wantNoRerun()
				tr.wantNothingLeft()
			})
		}
	}
}

func TestFaultsLongLimitStopsRequests(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", "Small.")
	b, letGo := tr.holdSession()
	tr.act("quota", "0")
	letGo()
	if code, _ := b.end(); code != 75 || !strings.Contains(b.stderr.String(), "rate limit") {
		t.Fatalf("exit code %d\n%s", code, &b.stderr)
	}
	before := tr.hub.State().Counts
	if code, state := tr.start("a").end(); code != 0 || state != "paused" || tr.hub.State().Counts != before {
		t.Errorf("the next beat was %q with exit code %d, and took the counts from %v to %v", state, code, before, tr.hub.State().Counts)
	}
	tr.act("advance", "61m")
	tr.must(tr.hb("a", "unpause").Run())
	tr.settle("a", false)
	tr.wantWorkedOnce(1)
}

func TestFaultsLockedOrDeletedIssue(t *testing.T) {
	slow(t)
	t.Parallel()
	for _, verb := range []string{"lock", "delete"} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, "", "Small.", "Small.")
			tr.act("lag", "on")
			b, letGo := tr.holdSession()
			tr.act(verb, "1")
			letGo()
			b.end()
			tr.settle("a", false)
			if board := tr.shown(); !strings.Contains(board, `#2 open "In Review" labels=backend comments=1`) || strings.Contains(board, "agent-working") {
				t.Errorf("the board is\n%s", board)
			}
			if verb == "lock" {
				tr.act("unlock", "1")
				tr.act("advance", "6m")
				tr.settle("a", false)
				tr.wantWorkedOnce(2)
			}
			tr.wantNothingLeft()
		})
	}
}
