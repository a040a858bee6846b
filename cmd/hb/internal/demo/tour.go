package demo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"hb/internal/job"
	"hb/internal/redact"
)

const (
	mostBeats = 30 // a real agent costs money, and a board may be long
	mostRows  = 15
)

// tour tells what the beats did from what the simulator shows, so it cannot claim more.
type tour struct {
	*Playground
	out      io.Writer
	said     map[string]bool // what the owner has done, so as to do nothing twice
	worked   map[string]bool // the issues that have had a job
	report   string          // the first that came with a pull request
	reported int
}

// Tour runs beats until there is nothing to do, plays the owner, and tells the story to out.
func (p *Playground) Tour(ctx context.Context, out io.Writer) error {
	t := &tour{Playground: p, out: out, said: map[string]bool{}, worked: map[string]bool{}}
	t.say("These are real beats, with real git, against a simulated GitHub.\n%s\n", p.Agent())
	t.board("The board before")
	t.say("\nEach `hb beat` takes the top issue, does one job and exits\n\n")
	idle := false
	for n := 1; n <= mostBeats && !idle; n++ {
		var err error
		idle, err = t.beat(ctx, n)
		if err != nil {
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
		fmt.Fprintf(w, "  #%d\t%s\t%s\t%s\t%s\n", is.Number, job.OneLine(is.Title), is.Status, is.Priority, strings.Join(is.Labels, ", "))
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
