package main

import (
	"time"

	"github.com/spf13/cobra"

	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/job"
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
			m, err := a.teamlessMachine(cmd.Context())
			if err != nil {
				return err
			}
			sessions, err := status.Sessions(m, last)
			switch {
			case asJSON && err == nil:
				return a.printJSON(sessions)
			case asJSON:
			case len(sessions) > 0:
				printSessions(a, m, sessions)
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

func printSessions(a *app, m *machine.Machine, sessions []status.Session) {
	rows := [][]string{{"RUN", "ISSUE", "PERSONA", "HARNESS", "OUTCOME", "TIME", "COST", "ATTACH", "TITLE"}}
	for _, s := range sessions {
		outcome, cost, attach := string(s.Outcome), s.Cost(), "-"
		if s.State != status.Ended {
			outcome = string(s.State)
		}
		if s.USD == nil && (s.State != status.Ended || s.Outcome == job.Attached) {
			cost = "-"
		}
		if s.Attachable {
			attach = "yes"
		}
		took := short(time.Duration(s.Seconds) * time.Second)
		rows = append(rows, []string{s.Run, m.Config.IssueName(s.Repo, s.Issue), s.Persona, s.Harness, outcome, took, cost, attach, clip(s.Title, 32)})
	}
	a.printTable(rows)
}

// optionalIssue is the issue that args name, or the zero Ref if they are empty.
func optionalIssue(m *machine.Machine, args []string) (job.Ref, error) {
	if len(args) == 0 {
		return job.Ref{}, nil
	}
	return configuredIssue(m.Config, args[0])
}
