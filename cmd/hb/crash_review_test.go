package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"hb/internal/sim/hub"
)

// reviewAgent writes a fault, finds it as the reviewer, mends it, and answers every open thread.
const reviewAgent = `prompt=$(cat)
echo "session $HB_REASON" >> "$OUT/steps"
case $HB_REASON in
review) if grep -q wrong work; then more=', "points": [{"severity": "major", "file": "work", "line": 1, "comment": "It is wrong."}]'; fi ;;
new) echo wrong > work ;;
*)
	echo $HB_REASON > work
	thread=$(printf '%s\n' "$prompt" | sed -n 's/^### Unresolved thread \([^ ]*\).*/\1/p')
	more=", \"replies\": [{\"thread\": \"$thread\", \"text\": \"Changed for $HB_REASON.\", \"fixed\": true}]" ;;
esac
echo "{\"outcome\": \"done\", \"summary\": \"Did $HB_REASON.\", \"usd\": 0.25$more}"
`

// A reviewLoop takes one issue from a draft, past the reviewer and a person's review, back to people.
//
// A stage of it begins with each session, and with each thing that a person or CI does.
// What follows a kill stays in its stage, so one loop can be killed once in every stage.
type reviewLoop struct {
	*trial
	killAt   int      // the moment of each stage, from 1; 0 for none
	machines []string // they take turns after a kill

	mu      sync.Mutex
	beat    *trialBeat
	acts    int
	moments map[[2]int]int // how often each stage was before or after a write
	kills   int
}

func runReviewLoop(t *testing.T, killAt int, machines ...string) *reviewLoop {
	const board = `{repo: acme/shop, users: {mate: write}, fields: {Status: [Todo, In Progress, In Review, Done]},
files: {.github/workflows/ci.yml: "on: pull_request"}, issues: [{title: Task, labels: [backend], status: Todo}]}`
	const config = "review: ceo\nlimits: {issue: {failures: 10, sessions: 20, usd: 100}}\n" // room for the kills
	l := &reviewLoop{trial: newTrialOn(t, board, config, reviewAgent), killAt: killAt, machines: machines, moments: map[[2]int]int{}}
	l.hub.OnWrite(l.onWrite)
	l.rest()
	l.actAs("owner", "job", "2", "CI", "test", "success")
	l.actAs("mate", "review", "2", "changes", "Nearly.", "work", "1", "Another word, please.")
	l.actAs("owner", "job", "2", "CI", "test", "success")
	l.hub.OnWrite(nil)
	for _, machine := range machines {
		l.settle(machine, false)
	}
	l.wantNothingLeft()
	return l
}

func (l *reviewLoop) onWrite(w hub.Write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	stage := [2]int{len(l.steps("session ")), l.acts}
	l.moments[stage]++
	if l.moments[stage] == l.killAt {
		_ = l.beat.Process.Kill()
		w.Drop()
	}
}

func (l *reviewLoop) actAs(login string, words ...string) {
	_, err := l.hub.Act(login, words...)
	l.must(err)
	l.mu.Lock()
	l.acts++
	l.mu.Unlock()
	l.rest()
}

// rest beats until hb has nothing to do.
func (l *reviewLoop) rest() {
	for range 20 {
		l.mu.Lock()
		b := l.start(l.machines[l.kills%len(l.machines)])
		l.beat = b
		l.mu.Unlock()
		switch code, state := b.end(); {
		case code == -1:
			l.kills++
			l.eventually("the killed beat's processes have ended", l.quiet)
			if len(l.machines) > 1 {
				l.act("advance", "11m")
			}
		case code != 0:
			l.t.Fatalf("exit code %d\n%s%s", code, &b.stdout, &b.stderr)
		case state == "idle":
			return
		}
	}
	l.t.Fatalf("it never came to rest:\n%s", l.told("2"))
}

// told is all that GitHub shows of an issue or a pull request, without what differs from run to run.
func (l *reviewLoop) told(number string) string {
	var text strings.Builder
	show(&text, l.hub.State(), l.board.Repo, []string{number})
	return steady(regexp.MustCompile(`<!--.*?-->`).ReplaceAllString(text.String(), ""))
}

// Wherever the review loop is killed, it doubles no review, reply, comment or session, and ends in the same state.
func TestCrashDuringAReview(t *testing.T) {
	t.Parallel()
	clean := runReviewLoop(t, 0, "a")
	sessions := []string{"new", "review", "mend", "review", "feedback", "review"}
	for text, want := range map[string]int{
		"It is wrong.": 1, "Changed for mend.": 1, "Changed for feedback.": 1, "Did review.": 3, "Ready for review": 2, "requested: mate": 1, "draft": 0,
	} {
		if got := strings.Count(clean.told("2"), text); got != want {
			t.Fatalf("a clean loop shows %q %d times, want %d:\n%s", text, got, want, clean.told("2"))
		}
	}
	stages := slices.Collect(maps.Values(clean.moments))
	try := func(name string, moment int, machines ...string) {
		t.Run(fmt.Sprintf("%s/%d", name, moment), func(t *testing.T) {
			t.Parallel()
			l := runReviewLoop(t, moment, machines...)
			reached := slices.DeleteFunc(slices.Clone(stages), func(moments int) bool { return moments < moment })
			if l.kills != len(reached) {
				t.Errorf("killed %d beats, want %d", l.kills, len(reached))
			}
			if got := l.steps("session "); !slices.Equal(got, sessions) {
				t.Errorf("the sessions were %q, want %q", got, sessions)
			}
			got, want := l.told("1")+l.told("2"), clean.told("1")+clean.told("2")
			if len(machines) > 1 { // another machine counts a dead lease as a session, even if no agent had started
				tally := regexp.MustCompile(`Heartbeat \d+|so far: [^<]*`)
				got, want = tally.ReplaceAllString(got, "_"), tally.ReplaceAllString(want, "_")
			}
			if got != want {
				t.Errorf("GitHub shows\n%s\n\nwant\n%s", got, want)
			}
		})
	}
	const sample = 4
	for moment := thorough(1, sample); moment <= thorough(slices.Max(stages), sample); moment++ {
		try("here", moment, "a")
		if moment%4 == 0 && thorough(true, false) { // after every second write, to save time
			try("elsewhere", moment, "a", "b")
		}
	}
}
