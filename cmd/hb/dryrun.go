package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"hb/heartbeat"
	"hb/heartbeat/harness"
	"hb/heartbeat/job"
)

type dryRunJSON struct {
	State heartbeat.State `json:"state"`
	*nextJSON
	Paused  string           `json:"paused,omitempty"`
	Queue   []heartbeat.Line `json:"queue"`
	Skipped []heartbeat.Line `json:"skipped"`
}

type nextJSON struct {
	Repo    string     `json:"repo"`
	Issue   int        `json:"issue"`
	Title   string     `json:"title"`
	Reason  job.Reason `json:"reason"`
	Persona string     `json:"persona"`
	Harness string     `json:"harness"`
	Model   string     `json:"model,omitempty"`
	Access  job.Access `json:"access"`
	Branch  string     `json:"branch"`
	Limits  limitsJSON `json:"limits"`
	Prompt  string     `json:"prompt,omitempty"`
}

type limitsJSON struct {
	Seconds float64 `json:"seconds"`
	Silence float64 `json:"silence_seconds"`
	Turns   int     `json:"turns"`
	USD     float64 `json:"usd"`
	Tokens  int64   `json:"tokens"`
}

func runDryRun(ctx context.Context, a *app, r *heartbeat.Runner, opts beatOptions) error {
	o, err := r.DryRun(ctx)
	if err != nil {
		return err
	}
	out := dryRunJSON{State: heartbeat.DryRun, Queue: []heartbeat.Line{}, Skipped: []heartbeat.Line{}}
	if p, halted, _ := r.Halt(); halted { // DryRun has read the same file
		out.Paused = p.String()
	}
	if n := o.Next; n != nil {
		out.nextJSON = &nextJSON{
			Repo: n.Ref.Repo.String(), Issue: n.Ref.Number, Title: n.Title, Reason: n.Reason, Persona: n.Persona, Harness: n.Harness,
			Model: n.Model, Access: n.Access, Branch: n.Branch,
			Limits: limitsJSON{n.Limits.Time.Seconds(), n.Limits.Silence.Seconds(), n.Limits.Turns, n.Limits.USD, n.Limits.Tokens},
		}
		if opts.prompt {
			out.Prompt = n.Prompt
		}
	}
	for _, line := range o.Items {
		switch {
		case line.Why != "":
			out.Skipped = append(out.Skipped, line)
		case out.nextJSON == nil || line.Repo != out.Repo || line.Issue != out.Issue:
			out.Queue = append(out.Queue, line)
		}
	}

	switch {
	case opts.json:
		return a.printJSON(out)
	case opts.prompt && o.Next != nil:
		a.printf("%s", out.Prompt)
		return nil
	case out.Paused != "":
		a.printf("Paused: %s\n\n", out.Paused)
	}
	printNext(a, r, o.Next)
	printLines(a, r, "Queue", out.Queue, o.More)
	printLines(a, r, "Skipped", out.Skipped, false)
	return nil
}

func printNext(a *app, r *heartbeat.Runner, n *heartbeat.Next) {
	if n == nil {
		a.printf("No session would run.\n")
		return
	}
	info, _ := harness.Describe(n.Harness)
	limits := []string{short(n.Limits.Time)}
	for _, limit := range []struct {
		enforced bool
		text     string
	}{
		{info.Silence, short(n.Limits.Silence) + " of silence"}, {info.Turns, job.Plural(n.Limits.Turns, "turn")},
		{info.USD, fmt.Sprintf("$%.2f", n.Limits.USD)}, {info.Tokens, fmt.Sprint(n.Limits.Tokens, " tokens")},
	} {
		if limit.enforced {
			limits = append(limits, limit.text)
		}
	}
	a.printTable([][]string{
		{"Next", fmt.Sprintf("%s %s (%s)", r.IssueName(n.Ref.Repo.String(), n.Ref.Number), n.Title, n.Reason)},
		{"Persona", fmt.Sprintf("%s, with %s access", n.Persona, n.Access)},
		{"Harness", n.Harness + ", " + cmp.Or(n.Model, "its default model")},
		{"Limits", strings.Join(limits, ", ")},
		{"Branch", n.Branch},
	})
}

// short writes 45m0s as 45m.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// printLines prints a section of items, if there are any.
func printLines(a *app, r *heartbeat.Runner, heading string, lines []heartbeat.Line, more bool) {
	const most = 25
	if len(lines) == 0 {
		return
	}
	var rows [][]string
	for _, l := range lines[:min(len(lines), most)] {
		last := l.Why
		switch {
		case l.Chore != "":
			last = l.Chore.Words()
		case l.Why == "" && l.Source != job.FromBoard:
			last = l.Persona + " (" + string(l.Source) + ")"
		case l.Why == "":
			last = job.OneLine(l.Persona + " " + l.Priority)
		case l.Standing == job.Waiting && time.Until(l.Until) > time.Second:
			last += "; next try at " + l.Until.Local().Format("15:04")
		}
		rows = append(rows, []string{"", r.IssueName(l.Repo, l.Issue), clip(l.Title, 48), last})
	}
	a.printf("\n%s\n", heading)
	a.printTable(rows)
	if more || len(lines) > most {
		a.printf("  and more\n")
	}
}
