package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/schedule"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/config"
	"hb/internal/job"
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
	if opts.history {
		return printHistory(ctx, a, opts)
	}
	m, err := a.offlineMachine(ctx)
	if err != nil {
		return err
	}
	if src, err := config.Locate(ctx, ".", a.configDir); err == nil {
		printSourceNotes(a, src)
	}
	if err := connect(m); err != nil {
		return err
	}
	// What this machine knows is worth showing when GitHub does not answer.
	standings, err := status.ReadStandings(ctx, m)
	pulse, pulseErr := schedule.PulseOf(m)
	all, err := statusJSON{standings, pulse}, errors.Join(err, pulseErr)
	if err != nil && (opts.json || !machine.IsOutage(err)) {
		return err
	}
	if opts.json {
		return a.printJSON(all)
	}

	rows := [][]string{{"Project", all.Project}, {"Last 24h", spendText(&all.Day)}, {"Triage", spendText(all.Triage)}, {"State", all.StateDir}}
	rows = append(rows, pulseRows(all.Schedule)...)
	for _, p := range all.Pauses {
		rows = append(rows, []string{"Paused", p.String()})
	}
	queued := "Queued"
	for _, limit := range all.Limited {
		rows = append(rows, []string{"Stopped", limit.String()})
		if !limit.Triage {
			queued = "Queued, for when work resumes"
		}
	}
	a.printTable(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	printLines(a, m, "Running", all.Running, false)
	printLines(a, m, "Blocked", all.Blocked, false)
	printLines(a, m, "Waiting", all.Waiting, false)
	printLines(a, m, queued, all.Queued, all.MoreQueued)
	if err == nil && len(all.Running)+len(all.Blocked)+len(all.Waiting)+len(all.Queued) == 0 {
		a.printf("\nNothing is queued. `hb beat --dry-run` says why.\n")
	}
	return err
}

type statusJSON struct {
	status.Standings
	Schedule *schedule.Pulse `json:"schedule"`
}

// spendText sets a day's spend beside its limits.
func spendText(s *status.Spend) string {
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

func printHistory(ctx context.Context, a *app, opts statusOptions) error {
	m, err := a.teamlessMachine(ctx)
	if err != nil {
		return err
	}
	entries, err := status.History(m, opts.last, func(journal.Entry) bool { return true })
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
		rows = append(rows, []string{e.Time.Local().Format("Jan 2 15:04"), m.Config.IssueName(e.Repo, e.Issue), string(e.Outcome), e.Persona, took, cost, clip(e.Title, 48)})
	}
	a.printTable(rows)
	return nil
}
