package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hb/internal/job"
	"hb/internal/sim/hub"
)

// printed is one line of `hb beat --json`.
type printed struct {
	State, Repo, Persona, Summary string
	Issue, Commits                int
	Outcome                       job.Outcome
}

// beat runs one, lets the owner respond, and reports whether neither had anything to do.
func (t *tour) beat(ctx context.Context, n int) (idle bool, err error) {
	before := t.State()
	out, err := t.hb(ctx, "beat", "--json")
	if err != nil {
		return false, err
	}
	after, name := t.State(), fmt.Sprintf("beat %d", n)
	for line := range bytes.Lines(out) {
		var did printed
		if err := json.Unmarshal(line, &did); err != nil {
			return false, fmt.Errorf("reading what `hb beat` printed: %w", err)
		}
		if did.State != "worked" {
			requests := after.Requests - before.Requests
			t.say("  %7s  is %s: no agent runs, and it costs %s.\n", name, did.State, job.Plural(requests, "API request"))
			return did.State != "idle" || requests == 1, nil // otherwise it has only read what a workflow changed
		}
		t.say("  %7s  #%d %s\n", name, did.Issue, t.deed(did, before, after))
		if err := t.respond(did); err != nil {
			return false, err
		}
		name = ""
	}
	return false, nil
}

func (t *tour) deed(did printed, before, after hub.State) string {
	is := issueOf(did, after)
	_, hadPull := pullOf(did, before)
	pull, hasPull := pullOf(did, after)
	who := did.Persona + " "
	switch {
	case did.Outcome == job.Merged || did.Outcome == job.Ready:
		return "goes to " + is.Status + "."
	case did.Outcome == job.Reviewed && t.isWithPeople(did):
		return fmt.Sprintf("%sreads #%d, and hb hands it to you.", who, pull.Number)
	case did.Outcome == job.Reviewed:
		return fmt.Sprintf("%sreads #%d: %s", who, pull.Number, did.Summary)
	case hasPull && !hadPull:
		if t.report == "" {
			_, t.report = job.Unmark(is.Comments[len(is.Comments)-1].Body)
			t.reported = is.Number
		}
		kind := "pull request"
		if pull.Draft {
			kind = "draft " + kind
		}
		return fmt.Sprintf("%scommits, and hb opens %s #%d: %s", who, kind, pull.Number, pull.Title)
	case hasPull && did.Commits > 0:
		return fmt.Sprintf("%supdates #%d: %s", who, pull.Number, did.Summary)
	case did.Outcome == job.Route:
		labels := slices.DeleteFunc(is.Labels, func(label string) bool { return slices.Contains(issueOf(did, before).Labels, label) })
		return who + "reads it and routes it to " + strings.Join(labels, ", ") + "."
	case did.Outcome == job.Split:
		return who + "splits it into " + job.Plural(len(after.Issues)-len(before.Issues), "sub-issue") + "."
	case did.Outcome == job.Done:
		return who + "answers: " + did.Summary
	case did.Outcome == job.Escalate:
		return who + "escalates: " + did.Summary
	case did.Outcome == job.Blocked:
		return who + "is blocked, and asks: " + did.Summary
	case did.Outcome == job.Plan:
		return who + "posts a plan, and waits."
	}
	return fmt.Sprintf("%sreports %q.", who, did.Outcome)
}

// respond is the owner, who answers, approves, reviews and merges.
func (t *tour) respond(did printed) (err error) {
	// once reports whether the thing was still to do.
	once := func(who, words string, act ...string) bool {
		key := did.Repo + " " + strings.Join(act, " ")
		if t.said[key] {
			return false
		}
		t.said[key] = true
		t.say("  %7s  %s\n", who, words)
		_, err = t.hub.Act(User, append([]string{"in", did.Repo}, act...)...)
		return true
	}
	const answer, remark = "Go with your suggestion.", "Say that they never expire."
	issue := fmt.Sprint(did.Issue)
	pull, _ := pullOf(did, t.State())
	number := fmt.Sprint(pull.Number)
	switch {
	case did.Outcome == job.Blocked:
		once("you", fmt.Sprintf("reply %q, which wakes the issue.", answer), "comment", issue, answer)
	case did.Outcome == job.Plan:
		once("you", "reply `/hb approve`.", "comment", issue, "/hb approve")
	case pull.State != "open" || !t.isWithPeople(did):
	case pull.Title == "Add a gift card page" && (once("you", "review #"+number+": "+remark, "review", number, "comment", remark) ||
		once("CI", "fails on #"+number+".", "check", number, "lint", "failure", "web/gift.html has no <title>")):
	default:
		once("you", "merge #"+number+".", "merge", number)
		if err != nil {
			t.say("           GitHub refuses: %v\n", err) // such as a conflict, which wakes the issue
		}
		return nil
	}
	return err
}

// isWithPeople reports whether the job has left its pull request for people to review.
func (t *tour) isWithPeople(did printed) bool {
	if t.hasReviewer() {
		return issueOf(did, t.State()).Status == "In Review"
	}
	return did.Outcome == job.Done || did.Outcome == job.Ready
}

func issueOf(did printed, state hub.State) hub.IssueState {
	return state.Issues[slices.IndexFunc(state.Issues, func(is hub.IssueState) bool { return is.Repo == did.Repo && is.Number == did.Issue })]
}

func pullOf(did printed, state hub.State) (hub.PullState, bool) {
	for _, p := range state.Pulls {
		if p.Repo == did.Repo && p.Head == (job.Record{}).Branch(did.Issue) {
			return p, true
		}
	}
	return hub.PullState{}, false
}
