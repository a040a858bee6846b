package main

import (
	"errors"
	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"strings"

	"github.com/spf13/cobra"
)

func newPrsCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "prs",
		Short: "List the repositories' open pull requests, with their checks and reviews",
		Example: `  hb prs
  hb prs --json | jq -r '.pulls[] | select(.checks == "failing") | .url'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := a.teamlessMachine(cmd.Context())
			if err == nil {
				err = connect(m)
			}
			if err != nil {
				return err
			}
			all, err := status.ReadPulls(cmd.Context(), m)
			switch {
			case asJSON:
				return errors.Join(err, a.printJSON(all))
			case len(all.Pulls) > 0:
				printPulls(a, m, all)
			case err == nil:
				a.printf("There are no open pull requests.\n")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printPulls(a *app, m *machine.Machine, all status.Pulls) {
	rows := [][]string{{"PULL", "STATE", "CHECKS", "REVIEW", "AUTHOR", "TITLE"}}
	for _, p := range all.Pulls {
		state := "open"
		if p.Draft {
			state = "draft"
		}
		if p.Conflict {
			state += ", conflict"
		}
		rows = append(rows, []string{m.Config.IssueName(p.Repo, p.Number), state, p.Checks, strings.ReplaceAll(p.Review, "_", " "), p.Author, clip(p.Title, 60)})
	}
	a.printTable(rows)
}
