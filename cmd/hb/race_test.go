package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"hb/internal/sim/hub"
)

// race starts a beat on each machine at once, and reports whether any of them had a job.
func (tr *trial) race(machines int) (worked bool) {
	tr.t.Helper()
	var beats []*trialBeat
	for machine := range machines {
		beats = append(beats, tr.start(strconv.Itoa(machine)))
	}
	for _, b := range beats {
		code, state := b.end()
		worked = worked || state == "worked"
		if code != 0 {
			tr.t.Errorf("exit code %d\n%s", code, &b.stderr)
		}
	}
	return worked
}

// wantWorkedOnce checks that n issues have had one session, one report and one pull request each.
func (tr *trial) wantWorkedOnce(n int) {
	tr.t.Helper()
	starts, board := tr.steps("start "), tr.shown()
	if len(starts) != n || len(slices.Compact(slices.Sorted(slices.Values(starts)))) != n || strings.Count(board, "pull open") != n ||
		strings.Count(board, `"In Review" labels=backend comments=1`) != n || strings.Contains(board, "agent-working") {
		tr.t.Errorf("want %d issues worked once each; sessions: %q\n%s", n, starts, board)
	}
	tr.wantNothingLeft()
}

func TestRaceWorksEachIssueOnce(t *testing.T) {
	t.Parallel()
	n := thorough(20, 4)
	tr := newTrial(t, "", slices.Repeat([]string{"Small."}, n)...)
	for round := 0; round <= n && tr.race(n); round++ {
	}
	tr.wantWorkedOnce(n)
}

func TestRaceKeepsToTheDay(t *testing.T) {
	slow(t)
	t.Parallel()
	n, most := thorough(10, 4), thorough(3, 2)
	tr := newTrial(t, fmt.Sprintf("limits: {day: {sessions: %d}}\n", most), slices.Repeat([]string{"Small."}, n)...)
	tr.race(n)
	// Racers that see each other all give way. What they then saw must not use up the day.
	for range most {
		tr.start("0").end()
	}
	tr.race(n)
	tr.wantWorkedOnce(most)
}

// holdSession starts a beat on machine a whose agent commits, then waits until letGo is called.
func (tr *trial) holdSession() (b *trialBeat, letGo func()) {
	tr.t.Helper()
	tr.must(os.WriteFile(tr.out("hold"), nil, 0o644))
	b = tr.start("a")
	tr.eventually("the agent has committed", func() bool {
		_, err := os.Stat(tr.out("held"))
		return err == nil
	})
	return b, func() { tr.must(os.Remove(tr.out("held"))) }
}

func TestRaceWithFrozenHolder(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", "Small.")
	frozen, letGo := tr.holdSession()
	tr.must(frozen.Process.Signal(syscall.SIGSTOP))
	tr.act("advance", "11m")
	tr.settle("b", false)
	refs := func() string { return tr.git("rev-parse", "hb/issue-1", "refs/hb/issues/1") }
	board, before := tr.shown(), refs()

	letGo()
	tr.must(frozen.Process.Signal(syscall.SIGCONT))
	if code, _ := frozen.end(); code != 0 || !strings.Contains(frozen.stdout.String(), `"outcome":"superseded"`) {
		t.Errorf("exit code %d\n%s%s", code, &frozen.stdout, &frozen.stderr)
	}
	if refs() != before {
		t.Error("the woken holder moved the branch or the record")
	}
	tr.wantBoard(board)
	tr.wantNothingLeft()
}

func TestRaceLeaseIsRenewed(t *testing.T) {
	slow(t)
	t.Parallel()
	const lease = 6 * time.Second
	tr := newTrial(t, fmt.Sprintf("limits: {lease: %s}\n", lease), "Small.")
	holder, letGo := tr.holdSession()
	time.Sleep(lease + time.Second)
	if code, state := tr.start("b").end(); code != 0 || state != "idle" {
		t.Errorf("another machine's beat was %q, with exit code %d", state, code)
	}
	letGo()
	holder.end()
	tr.wantWorkedOnce(1)
}

func TestRaceWithdrawnSessionFreesTheDay(t *testing.T) {
	slow(t)
	t.Parallel()
	tr := newTrial(t, "limits: {day: {sessions: 1}}\n", "Small.", "Small.")
	leased, goOn := make(chan bool), make(chan bool)
	tr.hub.OnWrite(func(w hub.Write) {
		if w.After {
			tr.hub.OnWrite(nil)
			close(leased)
			<-goOn
		}
	})
	first := tr.start("a")
	<-leased
	_, state := tr.start("b").end()
	tr.act("close", "1")
	tr.act("close", "2")
	close(goOn)
	first.end()
	if state != "paused" || len(tr.steps("start ")) > 0 {
		t.Fatalf("the second beat was %q; sessions: %q", state, tr.steps("start "))
	}
	tr.act("reopen", "2")
	tr.act("move", "2", "Todo")
	tr.start("b").end()
	tr.wantWorkedOnce(1)
}
