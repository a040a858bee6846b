package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hb/internal/job"
	"hb/internal/sim/hub"
)

// partAgent gives each part a file of its own.
const partAgent = `echo "session $HB_REASON" >> "$OUT/steps"
if [ $HB_PERSONA = backend ]; then echo $HB_REASON >> part-$HB_ISSUE; fi
echo '{"outcome": "done", "summary": "Did it."}'`

// readyEpic has a chain of parts, numbered from 2, whose pull requests are ready and have consent.
func readyEpic(t *testing.T, parts int) *trial {
	t.Helper()
	board := "repo: acme/shop\nfields: {Status: [Todo, In Progress, In Review, Done]}\nissues:\n  - {title: Epic, status: Todo}\n"
	for i := range parts {
		board += fmt.Sprintf("  - {title: Part %d, labels: [backend], status: Todo, parent: '1', blocked_by: [%s]}\n", i+2, strings.Repeat(strconv.Itoa(i+1), min(i, 1)))
	}
	tr := newTrialOn(t, board, "verify: 'true'\nlimits: {issue: {failures: 100, sessions: 100}}\n", partAgent)
	tr.settle("0", false)
	tr.act("advance", "1m")
	tr.act("comment", "1", "/hb merge")
	return tr
}

// wantLanded checks that each part was merged once, in order, and that none needed another session.
func (tr *trial) wantLanded(parts int) {
	tr.t.Helper()
	var want string
	for i := range parts {
		want += fmt.Sprintf("Part %d (#%d)\n", i+2, i+2+parts)
	}
	if _, got, _ := strings.Cut(tr.git("log", "--reverse", "--format=%s", "main"), "\n"); got != want {
		tr.t.Errorf("main has\n%swant\n%s%s", got, want, tr.shown())
	}
	if sessions := tr.steps("session "); len(sessions) != parts+1 || !strings.HasPrefix(tr.shown(), "#1 closed") {
		tr.t.Errorf("the sessions were %q, and the board is\n%s", sessions, tr.shown())
	}
	tr.wantNothingLeft()
}

// Every stride-th moment before or after a write kills the beat, so the runs together kill it all along the way.
func TestCrashWhileLanding(t *testing.T) {
	t.Parallel()
	const parts, stride = 2, 16
	for first := range thorough(stride, 1) {
		t.Run(strconv.Itoa(first), func(t *testing.T) {
			t.Parallel()
			tr := readyEpic(t, parts)
			var mu sync.Mutex
			var beat *trialBeat
			moment, kills := 0, 0
			tr.hub.OnWrite(func(w hub.Write) {
				mu.Lock()
				defer mu.Unlock()
				if moment++; moment%stride == first {
					_ = beat.Process.Kill()
					w.Drop()
					kills++
				}
			})
			for round := 0; round < 40 && !strings.HasPrefix(tr.shown(), "#1 closed"); round++ {
				mu.Lock()
				beat = tr.start("0")
				mu.Unlock()
				if _, state := beat.end(); state == "idle" {
					tr.act("advance", "11m")
				}
				tr.eventually("the beat's processes have ended", tr.quiet)
			}
			tr.hub.OnWrite(nil)
			tr.settle("0", false)
			tr.wantLanded(parts)
			if kills < 3 {
				t.Errorf("only %d beats were killed", kills)
			}
		})
	}
}

func TestLostRepliesToMerges(t *testing.T) {
	t.Parallel()
	tr := readyEpic(t, 2)
	var replies atomic.Int32
	tr.hub.OnWrite(func(w hub.Write) {
		if w.Name == "merge-async" && w.After && replies.Add(1)%2 == 1 {
			w.Drop()
		}
	})
	tr.settle("0", true)
	tr.wantLanded(2)
	if replies.Load() < 3 {
		t.Errorf("there were only %d replies", replies.Load())
	}
}

func TestRaceLandsEachPartOnce(t *testing.T) {
	slow(t)
	t.Parallel()
	tr := readyEpic(t, 3)
	for round := 0; round < 20 && tr.race(8); round++ {
	}
	tr.wantLanded(3)
}

func TestPushInTheSecondOfTheMerge(t *testing.T) {
	t.Parallel()
	tr := readyEpic(t, 1)
	push := sync.OnceFunc(func() { tr.act("push", "hb/issue-2", "late", "x") })
	tr.hub.OnWrite(func(w hub.Write) {
		if w.Name == "merge-async" {
			push()
		}
	})
	for range 2 {
		tr.settle("0", false)
		tr.act("advance", "6m")
	}
	if !strings.Contains(tr.git("ls-tree", "hb/issue-2"), "late") || !strings.Contains(tr.shown(), "pull open") {
		t.Errorf("want an open pull request with the late commit:\n%s", tr.shown())
	}
}

func TestRaceLandsOneOfTwoThatClash(t *testing.T) {
	slow(t)
	t.Parallel()
	const board = "{repo: acme/shop, fields: {Status: [Todo, In Progress, In Review, Done]}, issues: [{count: 2, title: Task, labels: [backend], status: Todo}]}"
	tr := newTrialOn(t, board, "verify: sleep 0.3; test $(ls part-* | wc -l) -lt 2\n", partAgent)
	tr.settle("0", false)
	tr.act("advance", "1m")
	tr.act("comment", "3", "/hb merge")
	tr.act("comment", "4", "/hb merge")
	for round := 0; round < 5 && len(tr.steps("session ")) == 2; round++ {
		tr.race(2)
	}
	if sessions := tr.steps("session "); strings.Count(tr.shown(), "pull merged") != 1 || !slices.Contains(sessions, string(job.Clash)) {
		t.Errorf("want one merged and one sent back; the sessions were %q\n%s", sessions, tr.shown())
	}
}
