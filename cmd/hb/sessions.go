package main

import (
	"time"

	"github.com/spf13/cobra"

	"hb/heartbeat"
	"hb/heartbeat/job"
)

func newSessionsCommand(a *app) *cobra.Command {
	var asJSON bool
	var last int
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List the running and recent sessions on this machine",
		Example: `  hb sessions
  hb sessions --last 100 --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if last < 0 {
				return usagef("--last must be 0 or more")
			}
			r, err := a.offlineRunner(cmd.Context())
			if err != nil {
				return err
			}
			sessions, err := r.Sessions(last)
			switch {
			case asJSON && err == nil:
				return a.printJSON(sessions)
			case asJSON:
			case len(sessions) > 0:
				printSessions(a, r, sessions)
			case err == nil:
				a.printf("There are no sessions to list. `hb beat` starts one.\n")
			}
			return err
		},
	}
	cmd.Flags().IntVar(&last, "last", 20, "list `N` sessions that have ended")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printSessions(a *app, r *heartbeat.Runner, sessions []heartbeat.Session) {
	rows := [][]string{{"RUN", "ISSUE", "PERSONA", "HARNESS", "OUTCOME", "TIME", "COST", "ATTACH", "TITLE"}}
	for _, s := range sessions {
		outcome, cost, attach := string(s.Outcome), s.Cost(), "-"
		if s.Phase != heartbeat.Ended {
			outcome = string(s.Phase)
		}
		if s.USD == nil && (s.Phase != heartbeat.Ended || s.Outcome == job.Attached) {
			cost = "-"
		}
		if s.Attachable {
			attach = "yes"
		}
		took := short(time.Duration(s.Seconds) * time.Second)
		rows = append(rows, []string{s.Run, r.IssueName(s.Repo, s.Issue), s.Persona, s.Harness, outcome, took, cost, attach, clip(s.Title, 32)})
	}
	a.printTable(rows)
}

// optionalIssue is the issue that args name, or the zero Ref if they are empty.
func optionalIssue(r *heartbeat.Runner, args []string) (job.Ref, error) {
	if len(args) == 0 {
		return job.Ref{}, nil
	}
	return configuredIssue(r.Config, args[0])
}
