package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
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

func (p printed) issue() string { return fmt.Sprintf("%s#%d", p.Repo, p.Issue) }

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
		t.worked[did.issue()] = true
		if did.Outcome == job.Noted || t.isPart(did) && (did.Outcome == job.Landing || did.Outcome == job.Checking) {
			continue // hb's own bookkeeping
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
	pullBefore, hadPull := pullOf(did, before)
	pull, hasPull := pullOf(did, after)
	who := did.Persona + " "
	switch {
	case did.Outcome == job.Checking && isParent(did, after):
		return "hb merges its parts on trial, to see that they fit."
	case did.Outcome == job.Checking:
		return fmt.Sprintf("hb looks at the checks of #%d.", pull.Number)
	case did.Outcome == job.Ready && isParent(did, after):
		return "hb tells you that its parts are ready."
	case did.Outcome == job.Merged && isParent(did, after):
		return "has no open parts left."
	case did.Outcome == job.Landing:
		return "hb takes your word for its ready parts, and lands them in order."
	case did.Outcome == job.Updated:
		return fmt.Sprintf("hb brings #%d up to date, with no agent.", pull.Number)
	case did.Outcome == job.Merged && pullBefore.State == "open":
		return fmt.Sprintf("hb merges #%d, and the issue goes to %s.", pull.Number, is.Status)
	case did.Outcome == job.Merged || did.Outcome == job.Ready:
		return "goes to " + is.Status + "."
	case did.Outcome == job.Reviewed && t.isWithPeople(did) && t.isPart(did):
		return fmt.Sprintf("%sreads #%d, which now waits for the other parts.", who, pull.Number)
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
		return fmt.Sprintf("%scommits, and hb opens %s #%d%s: %s", who, kind, pull.Number, stackedOn(pull), pull.Title)
	case hasPull && did.Commits > 0:
		return fmt.Sprintf("%supdates #%d: %s", who, pull.Number, did.Summary)
	case did.Outcome == job.Route:
		labels := slices.DeleteFunc(is.Labels, func(label string) bool { return slices.Contains(issueOf(did, before).Labels, label) })
		return who + "reads it and routes it to " + strings.Join(labels, ", ") + "."
	case did.Outcome == job.Split:
		return who + "splits it into " + job.Plural(len(after.Issues)-len(before.Issues), "sub-issue") + "."
	case did.Outcome == job.Done && is.State == "closed" && isParent(did, after):
		return who + "answers, and hb closes the parent: " + did.Summary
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

// isWithPeople reports whether the job has left its pull request for people to review.
func (t *tour) isWithPeople(did printed) bool {
	if t.hasReviewer() {
		return issueOf(did, t.State()).Status == "In Review"
	}
	return did.Outcome == job.Done || did.Outcome == job.Ready
}

// isPart reports whether hb looks after the issue's parent, where one word lands all the parts.
func (t *tour) isPart(did printed) bool {
	return t.worked[did.Repo+"#"+issueOf(did, t.State()).Parent]
}

func isParent(did printed, state hub.State) bool {
	return slices.ContainsFunc(state.Issues, func(is hub.IssueState) bool { return is.Repo == did.Repo && is.Parent == fmt.Sprint(did.Issue) })
}

// stackedOn repeats what a pull request says that it is built on.
func stackedOn(pull hub.PullState) string {
	if below := regexp.MustCompile(`Built on (#\d+(, #\d+)*)`).FindStringSubmatch(pull.Body); below != nil {
		return ", stacked on " + below[1]
	}
	return ""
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
