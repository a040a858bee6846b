package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"hb/heartbeat"
	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/internal/schedule"
)

type statusOptions struct {
	history, json bool
	last          int
}

func newStatusCommand(a *app) *cobra.Command {
	var opts statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is running, queued, waiting and blocked, and what has been spent",
		Example: `  hb status
  hb status --history --last 50`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.last < 1 {
				return usagef("--last must be 1 or more")
			}
			opts.history = opts.history || cmd.Flags().Changed("last")
			return runStatus(cmd.Context(), a, opts)
		},
	}
	cmd.Flags().BoolVar(&opts.history, "history", false, "list this machine's past jobs instead, newest first")
	cmd.Flags().IntVar(&opts.last, "last", 20, "list `N` past jobs")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runStatus(ctx context.Context, a *app, opts statusOptions) error {
	r, err := a.offlineRunner(ctx)
	if err != nil {
		return err
	}
	if opts.history {
		return printHistory(a, r, opts)
	}
	if src, err := config.Locate(ctx, ".", a.configDir); err == nil {
		printSourceNotes(a, src)
	}
	if err := connect(r); err != nil {
		return err
	}
	// What this machine knows is worth showing when GitHub does not answer.
	status, err := r.Standings(ctx)
	if err != nil && (opts.json || !heartbeat.Passing(err)) {
		return err
	}
	if opts.json {
		return a.printJSON(status)
	}

	rows := [][]string{{"Project", status.Project}, {"Last 24h", spendText(&status.Day)}, {"Triage", spendText(status.Triage)}, {"State", status.StateDir}}
	rows = append(rows, pulseRows(status.Schedule)...)
	for _, p := range status.Pauses {
		rows = append(rows, []string{"Paused", p.String()})
	}
	a.printTable(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	printLines(a, r, "Running", status.Running, false)
	printLines(a, r, "Blocked", status.Blocked, false)
	printLines(a, r, "Waiting", status.Waiting, false)
	printLines(a, r, "Queued", status.Queued, status.MoreQueued)
	if err == nil && len(status.Running)+len(status.Blocked)+len(status.Waiting)+len(status.Queued) == 0 {
		a.printf("\nNothing is queued. `hb beat --dry-run` says why.\n")
	}
	return err
}

// spendText sets a day's spend beside its limits.
func spendText(s *heartbeat.Spend) string {
	if s == nil {
		return ""
	}
	text := fmt.Sprintf("%d of %d sessions, %s of %s", s.Sessions, s.MostSessions, s.Cost(), job.Dollars(s.MostUSD))
	if s.Unknown > 0 {
		text += fmt.Sprintf(" (%s of unknown cost)", job.Plural(s.Unknown, "session"))
	}
	return text
}

// pulseRows says when the next beat comes, and what is wrong with the schedule.
func pulseRows(p *schedule.Pulse) [][]string {
	if p == nil {
		return nil
	}
	const clock = "Mon Jan 2 15:04"
	next, by, remedy := "none: `hb serve` has died; start it again", string(p.Kind), "was the machine off or asleep? If not, see `hb schedule show`"
	if p.Kind == schedule.Serve {
		by, remedy = "hb serve", "see the output of `hb serve`"
	}
	if p.Next != nil {
		next = fmt.Sprintf("%s, in %s (%s, %s)", p.Next.Local().Format(clock), short(time.Until(*p.Next).Truncate(time.Minute)+time.Minute), by, p.Spec)
	}
	rows := [][]string{{"Next beat", next}}
	if p.Last != nil {
		rows = append(rows, []string{"Last beat", p.Last.Local().Format(clock)})
	}
	if p.LastError != "" {
		rows = append(rows, []string{"Failed", p.LastError})
	}
	if missed := job.Plural(p.Missed, "beat"); p.Missed > 0 {
		if p.Missed == schedule.MostMissed {
			missed += " or more"
		}
		rows = append(rows, []string{"Missed", missed + "; " + remedy})
	}
	if p.Outdated {
		rows = append(rows, []string{"Outdated", "the config has another schedule; run `hb schedule install`"})
	}
	return rows
}

func printHistory(a *app, r *heartbeat.Runner, opts statusOptions) error {
	entries, err := r.History(opts.last, func(journal.Entry) bool { return true })
	switch {
	case err != nil:
		return err
	case opts.json:
		return a.printJSON(entries)
	case len(entries) == 0:
		a.printf("No job has run on this machine yet. `hb beat` runs one.\n")
		return nil
	}
	rows := [][]string{{"WHEN", "ISSUE", "OUTCOME", "PERSONA", "TIME", "COST", "TITLE"}}
	for _, e := range entries {
		took, cost := short(time.Duration(e.Seconds)*time.Second), e.Cost()
		if e.Persona == "" {
			took, cost = "", ""
		}
		rows = append(rows, []string{e.Time.Local().Format("Jan 2 15:04"), r.IssueName(e.Repo, e.Issue), string(e.Outcome), e.Persona, took, cost, clip(e.Title, 48)})
	}
	a.printTable(rows)
	return nil
}
