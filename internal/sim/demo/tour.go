package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"hb/heartbeat/job"
	"hb/internal/redact"
	"hb/internal/sim/hub"
)

const (
	mostBeats = 12 // a real agent costs money, and a board may be long
	mostRows  = 15
	answer    = "Go with your suggestion."
)

// tour tells what the beats did from what the simulator shows, so it cannot claim more.
type tour struct {
	*Playground
	out      io.Writer
	answered bool
	report   string // the first that came with a pull request
	reported int
}

// Tour runs beats until there is nothing to do, answers the first question, and tells the story to out.
func (p *Playground) Tour(ctx context.Context, out io.Writer) error {
	t := &tour{Playground: p, out: out}
	t.say("These are real beats, with real git, against a simulated GitHub.\n%s\n", p.Agent())
	t.board("The board before")
	t.say("\nEach `hb beat` takes the top issue, does one job and exits\n\n")
	idle := false
	for n := 1; n <= mostBeats && !idle; n++ {
		var err error
		if idle, err = t.beat(ctx, n); err != nil {
			return err
		}
	}
	if !idle {
		t.say("  The demo stops after %d beats.\n", mostBeats)
	}
	if t.report != "" {
		t.say("\nEvery session leaves a report. This one is on #%d\n\n", t.reported)
		for line := range strings.Lines(strings.TrimSpace(t.report) + "\n") {
			t.say("  %s\n", strings.TrimSpace("│ "+line))
		}
	}
	t.board("The board after")
	t.say("\nNext: `hb demo --serve --dir DIR` to drive it yourself, or `hb init` in your repository.\n")
	return nil
}

// Agent says who does the work.
func (p *Playground) Agent() string {
	switch {
	case p.Harness != "":
		return "The agent is your own " + p.Harness + ", on your account. A session can take minutes."
	case p.Unconfined:
		return "The agent is a script: no token, no model, no cost.\nThis machine has no working sandbox, so it is switched off, for that script only."
	}
	return "The agent is a script: no token, no model, no cost."
}

func (t *tour) say(format string, args ...any) {
	fmt.Fprint(t.out, redact.Plain(fmt.Sprintf(format, args...)))
}

func (t *tour) board(title string) {
	state := t.State()
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, is := range state.Issues[:min(len(state.Issues), mostRows)] {
		fmt.Fprintf(w, "  #%d\t%s\t%s\t%s\t%s\n", is.Number, strings.Join(strings.Fields(is.Title), " "), is.Status, is.Priority, strings.Join(is.Labels, ", "))
	}
	_ = w.Flush() // into memory
	t.say("\n%s\n\n", title)
	for line := range strings.Lines(table.String()) {
		t.say("%s\n", strings.TrimRight(line, " \n"))
	}
	if more := len(state.Issues) - mostRows; more > 0 {
		t.say("  and %d more\n", more)
	}
}

// beat runs one, and reports whether it found nothing to do.
func (t *tour) beat(ctx context.Context, n int) (idle bool, err error) {
	before := t.State()
	out, err := t.hb(ctx, "beat", "--json")
	if err != nil {
		return false, err
	}
	var did struct {
		State, Persona string
		Issue          int
		Outcome        job.Outcome
	}
	if err := json.Unmarshal(out, &did); err != nil {
		return false, fmt.Errorf("reading what `hb beat` printed: %w", err)
	}
	after := t.State()
	if did.State != "worked" {
		t.say("  beat %d  is %s: no agent runs, and it costs %s.\n", n, did.State, requests(after.Requests-before.Requests))
		return true, nil
	}

	is := changed(before, after, did.Issue)
	_, report := job.Unmark(lastComment(is))
	t.say("  beat %d  #%d %s", n, is.Number, did.Persona)
	switch {
	case len(after.Pulls) > len(before.Pulls):
		pull := after.Pulls[slices.IndexFunc(after.Pulls, func(p hub.PullState) bool {
			return !slices.ContainsFunc(before.Pulls, func(q hub.PullState) bool { return p.Repo == q.Repo && p.Number == q.Number })
		})]
		t.say(" commits, and hb opens pull request #%d: %s\n", pull.Number, pull.Title)
		if t.report == "" {
			t.report, t.reported = report, is.Number
		}
	case did.Outcome == job.Route:
		t.say(" reads it and routes it to %s.\n", added(before, is))
	case did.Outcome == job.Done:
		t.say(" answers in a comment, and the card goes to %s.\n", is.Status)
	case did.Outcome == job.Blocked && !t.answered:
		_, question, _ := strings.Cut(report, "**Question**\n\n")
		question, _, _ = strings.Cut(question, "\n")
		t.say(" is blocked, and asks: %s\n     you  reply %q, which wakes the issue.\n", question, answer)
		t.answered = true
		_, err = t.hub.Act(user, "comment", fmt.Sprintf("%s#%d", is.Repo, is.Number), answer)
	default:
		t.say(" reports %q.\n", did.Outcome)
	}
	return false, err
}

// changed finds the issue that a beat worked on. Several repositories may have its number.
func changed(before, after hub.State, number int) (found hub.IssueState) {
	for _, is := range after.Issues {
		if is.Number != number {
			continue
		}
		found = is
		if !slices.ContainsFunc(before.Issues, func(old hub.IssueState) bool {
			return old.Repo == is.Repo && old.Number == number && len(old.Comments) == len(is.Comments)
		}) {
			break
		}
	}
	return found
}

// added lists the labels that the issue did not have before.
func added(before hub.State, is hub.IssueState) string {
	labels := slices.Clone(is.Labels)
	for _, old := range before.Issues {
		if old.Repo == is.Repo && old.Number == is.Number {
			labels = slices.DeleteFunc(labels, func(label string) bool { return slices.Contains(old.Labels, label) })
		}
	}
	return strings.Join(labels, ", ")
}

func lastComment(is hub.IssueState) string {
	if len(is.Comments) == 0 {
		return ""
	}
	return is.Comments[len(is.Comments)-1].Body
}

func requests(n int) string {
	if n == 1 {
		return "1 API request"
	}
	return fmt.Sprintf("%d API requests", n)
}
