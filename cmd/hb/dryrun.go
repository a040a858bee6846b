package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"hb/heartbeat"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/heartbeat/status"
	"hb/internal/harness"
	"hb/internal/job"
)

type dryRunJSON struct {
	State heartbeat.State `json:"state"`
	*nextJSON
	Paused     string        `json:"paused,omitempty"`
	Unfinished []status.Line `json:"unfinished,omitempty"`
	Queue      []status.Line `json:"queue"`
	Skipped    []status.Line `json:"skipped"`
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

func runDryRun(ctx context.Context, a *app, m *machine.Machine, only source.Only, opts beatOptions) error {
	p, err := heartbeat.DryRun(ctx, m, only, opts.prompt)
	if err != nil {
		return err
	}
	out := dryRunJSON{State: heartbeat.Previewed, Paused: p.Paused, Unfinished: p.Unfinished, Queue: []status.Line{}, Skipped: []status.Line{}}
	if n := p.Next; n != nil {
		out.nextJSON = &nextJSON{
			Repo: n.Job.Ref.Repo.String(), Issue: n.Job.Ref.Number, Title: n.Job.Title, Reason: n.Job.Reason, Persona: n.Job.Persona, Harness: n.Job.Harness,
			Model: n.Job.Model, Access: n.Job.Access, Branch: n.Job.Branch,
			Limits: limitsJSON{n.Limits.Time.Seconds(), n.Limits.Silence.Seconds(), n.Limits.Turns, n.Limits.USD, n.Limits.Tokens},
		}
		if opts.prompt {
			out.Prompt = n.Prompt
		}
	}
	for _, line := range p.Overview.Items {
		switch {
		case line.Why != "":
			out.Skipped = append(out.Skipped, line)
		case line.Chore != "" || out.nextJSON == nil || line.Repo != out.Repo || line.Issue != out.Issue:
			out.Queue = append(out.Queue, line)
		}
	}

	switch {
	case opts.json:
		return a.printJSON(out)
	case opts.prompt && p.Next != nil:
		a.printf("%s", out.Prompt)
		return nil
	case out.Paused != "":
		a.printf("Paused: %s\n\n", out.Paused)
	}
	for _, line := range p.Unfinished {
		a.printf("The beat would first finish %s, which a dead beat has left. That may change what follows.\n\n", m.Config.IssueName(line.Repo, line.Issue))
	}
	printNext(a, m, p.Next)
	printLines(a, m, "Queue", out.Queue, p.Overview.More)
	printLines(a, m, "Skipped", out.Skipped, false)
	return nil
}

func printNext(a *app, m *machine.Machine, n *heartbeat.Next) {
	if n == nil {
		a.printf("No session would run.\n")
		return
	}
	info, _ := harness.Describe(n.Job.Harness)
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
		{"Next", fmt.Sprintf("%s %s (%s)", m.Config.IssueName(n.Job.Ref.Repo.String(), n.Job.Ref.Number), n.Job.Title, n.Job.Reason)},
		{"Persona", fmt.Sprintf("%s, with %s access", n.Job.Persona, n.Job.Access)},
		{"Harness", n.Job.Harness + ", " + cmp.Or(n.Job.Model, "its default model")},
		{"Limits", strings.Join(limits, ", ")},
		{"Branch", n.Job.Branch},
	})
}

// short writes 45m0s as 45m.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// printLines prints a section of items, if there are any.
func printLines(a *app, m *machine.Machine, heading string, lines []status.Line, more bool) {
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
		case l.Why == "" && l.Source != journal.Source(job.BoardJob):
			last = l.Persona + " (" + string(l.Source) + ")"
		case l.Why == "":
			last = job.OneLine(l.Persona + " " + l.Priority)
		case l.Standing == job.Waiting && time.Until(l.Until) > time.Second:
			last += "; next try at " + l.Until.Local().Format("15:04")
		}
		rows = append(rows, []string{"", m.Config.IssueName(l.Repo, l.Issue), clip(l.Title, 48), last})
	}
	a.printf("\n%s\n", heading)
	a.printTable(rows)
	if more || len(lines) > most {
		a.printf("  and more\n")
	}
}
