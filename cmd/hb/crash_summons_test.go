package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"hb/internal/sim/hub"
)

// A summons is answered once, with one pull request, wherever its beat is killed and whichever machine carries on.
func TestCrashDuringASummons(t *testing.T) {
	t.Parallel()
	const moments = 12 // before and after three pushes, the reaction, the pull request and the answer
	for moment := thorough(1, 10); moment <= moments; moment += thorough(1, 10) {
		for _, next := range []string{"a", "b"} {
			t.Run(fmt.Sprint(moment, next), func(t *testing.T) {
				t.Parallel()
				tr := newTrial(t, "")
				tr.settle("a", false)
				tr.settle("b", false)
				tr.act("open", "Help", "/hb backend do it")
				victim := make(chan *trialBeat, 1)
				var seen atomic.Int32
				tr.hub.OnWrite(func(w hub.Write) {
					if int(seen.Add(1)) == moment {
						_ = (<-victim).Process.Kill()
						w.Drop()
					}
				})
				b := tr.start("a")
				victim <- b
				if code, _ := b.end(); code != -1 {
					t.Fatalf("the beat was not killed: exit code %d\n%s", code, &b.stderr)
				}
				tr.eventually("the killed beat's processes have ended", tr.quiet)
				tr.act("advance", "11m")
				tr.settle(next, false)
				state := tr.hub.State()
				tr.settle("a", false)
				for _, s := range []hub.State{state, tr.hub.State()} {
					if answers := s.Issues[0].Comments; len(answers) != 1 || !strings.Contains(answers[0].Body, ": done") || len(s.Pulls) != 1 {
						t.Fatalf("got %d pull requests, and the answers %+v", len(s.Pulls), answers)
					}
				}
			})
		}
	}
}
