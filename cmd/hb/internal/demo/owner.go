package demo

import (
	"fmt"
	"slices"
	"strings"

	"hb/internal/job"
	"hb/internal/sim/hub"
)

const (
	answer = "Go with your suggestion."
	remark = "Say that they never expire."
	// faultyPart is the pull request of the demo's own board that the owner and CI find fault with.
	faultyPart = "Add a gift card page"
)

// move is something that the owner or CI does on GitHub.
type move struct {
	who, words string
	act        []string
}

// respond is the owner, who answers, approves, reviews and merges.
func (t *tour) respond(did printed) error {
	state, issue := t.State(), fmt.Sprint(did.Issue)
	pull, _ := pullOf(did, state)
	number := fmt.Sprint(pull.Number)
	switch {
	case did.Outcome == job.Blocked:
		return t.playNext(did, move{"you", fmt.Sprintf("reply %q, which wakes the issue.", answer), []string{"comment", issue, answer}})
	case did.Outcome == job.Plan && t.isPart(did):
		return t.playNext(did, move{"you", "reply `/hb approve`, and leave the rest to the night.", []string{"comment", issue, "/hb approve"}})
	case did.Outcome == job.Plan:
		return t.playNext(did, move{"you", "reply `/hb approve`.", []string{"comment", issue, "/hb approve"}})
	case did.Outcome == job.Ready && isParent(did, state):
		return t.landParts(did, state)
	case pull.Title == faultyPart && did.Commits > 0 && len(pull.Reviews) > 0:
		return t.playNext(did,
			move{"CI", "fails on #" + number + ".", []string{"check", number, "lint", "failure", "web/gift.html has no <title>"}},
			move{"CI", "passes on #" + number + ".", []string{"check", number, "lint", "success"}})
	case pull.State == "open" && t.isWithPeople(did) && !t.isPart(did):
		if err := t.playNext(did, move{"you", "merge #" + number + ".", []string{"merge", number}}); err != nil {
			t.say("           GitHub refuses: %v\n", err) // such as a conflict, which wakes the issue
		}
	}
	return nil
}

// landParts is the morning, when a parent says that its parts are ready.
func (t *tour) landParts(did printed, state hub.State) error {
	issue := fmt.Sprint(did.Issue)
	if i := slices.IndexFunc(state.Pulls, func(p hub.PullState) bool { return p.Title == faultyPart }); i >= 0 {
		number := fmt.Sprint(state.Pulls[i].Number)
		review := move{"you", "review #" + number + " in the morning: " + remark, []string{"review", number, "comment", remark}}
		if !t.said[review.key(did)] {
			return t.play(did, review)
		}
	}
	return t.play(did, move{"you", "say `/hb merge` on #" + issue + ".", []string{"comment", issue, "/hb merge"}})
}

func (m move) key(did printed) string { return did.Repo + " " + strings.Join(m.act, " ") }

// playNext plays the first of the moves that is still to come.
func (t *tour) playNext(did printed, moves ...move) error {
	for _, m := range moves {
		if !t.said[m.key(did)] {
			return t.play(did, m)
		}
	}
	return nil
}

func (t *tour) play(did printed, m move) error {
	t.said[m.key(did)] = true
	t.say("  %7s  %s\n", m.who, m.words)
	_, err := t.hub.Act(User, append([]string{"in", did.Repo}, m.act...)...)
	return err
}
