package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hb/internal/sim/hub"
)

// cleanRun is what a first beat does when nothing goes wrong, and the board once all is at rest.
type cleanRun struct {
	name, body string
	moments    []string // before and after each write
	took       time.Duration
	board      string
}

func cleanRuns(t *testing.T) []cleanRun {
	runs := []cleanRun{{name: "pull", body: "Small."}, {name: "split", body: "Too large."}}
	for i := range runs {
		run := &runs[i]
		tr := newTrial(t, "", run.body)
		moments := make(chan string, 100)
		tr.hub.OnWrite(func(w hub.Write) {
			name, _, _ := strings.Cut(w.Name, ",")
			moments <- map[bool]string{false: "before_", true: "after_"}[w.After] + name
		})
		began := time.Now()
		tr.start("a").end()
		run.took = time.Since(began)
		for tr.hub.OnWrite(nil); len(moments) > 0; {
			run.moments = append(run.moments, <-moments)
		}
		tr.settle("a", false)
		run.board = tr.shown()
		if !strings.Contains(run.board, "pull open") || strings.Contains(run.board, "Second parent=1 blocked_by=[2]") != (run.name == "split") {
			t.Fatalf("a clean %s left\n%s", run.name, run.board)
		}
	}
	return runs
}

// survive finishes the work of machine a's killed beat, there or first on a machine with empty state.
func (tr *trial) survive(clean cleanRun, elsewhere bool) {
	tr.t.Helper()
	tr.eventually("the killed beat's processes have ended", tr.quiet)
	if elsewhere {
		pushed := tr.git("for-each-ref", "refs/heads/hb") != "" || strings.Contains(tr.records(), `"outcome":`)
		tr.act("advance", "11m")
		tr.settle("b", false)
		tr.wantBoard(clean.board)
		if pushed {
			tr.wantNoRerun()
		}
	}
	tr.settle("a", false)
	tr.wantBoard(clean.board)
	tr.wantNothingLeft()
	if !elsewhere {
		tr.wantNoRerun()
	}
}

func TestCrashAtEveryWrite(t *testing.T) {
	t.Parallel()
	round := 0
	for _, clean := range cleanRuns(t) {
		for n, moment := range clean.moments {
			for _, where := range []string{"here", "elsewhere"} {
				round++
				if round%thorough(1, 37) != 0 {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%d_%s", clean.name, where, n, moment), func(t *testing.T) {
					t.Parallel()
					tr := newTrial(t, "", clean.body)
					victim := make(chan *trialBeat, 1)
					var seen atomic.Int32
					tr.hub.OnWrite(func(w hub.Write) {
						if int(seen.Add(1)) == n+1 {
							_ = (<-victim).Process.Kill()
							w.Drop()
						}
					})
					b := tr.start("a")
					victim <- b
					if code, _ := b.end(); code != -1 {
						t.Fatalf("the beat was not killed: exit code %d\n%s", code, &b.stderr)
					}
					tr.survive(clean, where == "elsewhere")
				})
			}
		}
	}
}

// TestCrashAtRandom kills a beat at a seeded fraction of a clean beat's time. HB_TEST_KILLS sets how often.
func TestCrashAtRandom(t *testing.T) {
	slow(t)
	t.Parallel()
	kills, err := strconv.Atoi(os.Getenv("HB_TEST_KILLS"))
	if err != nil {
		kills = 50
	}
	runs := cleanRuns(t)
	var late, failed atomic.Int32
	t.Cleanup(func() {
		fmt.Printf("random kills: %d rounds, %d failed, %d more beats ended before their kill\n", kills, failed.Load(), late.Load())
	})
	for seed := range kills {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			defer func() {
				if t.Failed() {
					failed.Add(1)
				}
			}()
			dice := rand.New(rand.NewPCG(uint64(seed), 0))
			clean, elsewhere := runs[dice.IntN(4)/3], dice.IntN(4) == 0
			for took := clean.took; ; late.Add(1) {
				tr := newTrial(t, "", clean.body)
				b, began := tr.start("a"), time.Now()
				kill := time.AfterFunc(time.Duration(dice.Float64()*float64(took)), func() { _ = b.Process.Kill() })
				code, _ := b.end()
				kill.Stop()
				if code == -1 {
					tr.survive(clean, elsewhere)
					return
				}
				took = time.Since(began)
				if code != 0 {
					t.Fatalf("exit code %d\n%s", code, &b.stderr)
				}
			}
		})
	}
}

// A lease that a recovery renews must be timed by GitHub's clock, like any other.
func TestCrashOnAMachineWithAWrongClock(t *testing.T) {
	slow(t)
	t.Parallel()
	tr := newTrial(t, "", "Small.")
	tr.act("advance", "-3h")
	b, letGo := tr.holdSession()
	tr.must(b.Process.Kill())
	b.end()
	letGo()
	victim := make(chan *trialBeat, 1)
	tr.hub.OnWrite(func(w hub.Write) {
		if w.After {
			tr.hub.OnWrite(nil)
			_ = (<-victim).Process.Kill()
		}
	})
	b = tr.start("a")
	victim <- b
	b.end()
	tr.act("advance", "11m")
	tr.settle("b", false)
	if board := tr.shown(); !strings.Contains(board, "pull open") {
		t.Errorf("the lease outlived its term:\n%s", board)
	}
	tr.settle("a", false)
	tr.wantNothingLeft()
}
