package main

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/serve"
)

func newServeCommand(a *app) *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep running beats: on the schedule, on webhooks, and while there is work",
		Long: `Keep running beats: on the schedule, on webhooks, and while there is work.

It runs up to "slots" beats at once, follows changes to the config, and shows the inbox,
the queue and the history on a page that only this machine can open.
Ctrl-C or SIGTERM stops the running sessions, and ends hb once their work is saved and reported.`,
		Example: `  hb serve
  hb serve now   # from another terminal
  hb serve page  # log in to its page`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runServe(cmd.Context(), a, json) },
	}
	cmd.Flags().BoolVar(&json, "json", false, "log one JSON object for each event")
	cmd.AddCommand(&cobra.Command{
		Use:     "now",
		Short:   "Have the running hb serve start a beat as soon as a slot is free",
		Example: `  hb serve now`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := a.offlineMachine(cmd.Context())
			if err != nil {
				return err
			}
			return serve.Wake(m)
		},
	}, newServePageCommand(a))
	return cmd
}

func newServePageCommand(a *app) *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:     "page",
		Short:   "Print an address that logs one browser in to the page",
		Example: `  xdg-open "$(hb serve page)"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := a.offlineMachine(cmd.Context())
			if err != nil {
				return err
			}
			doors, err := serve.FindPage(m)
			if err == nil && json {
				return a.printJSON(doors)
			} else if err == nil {
				a.printf("%s\n", doors.Login)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&json, "json", false, "print JSON, with the API's address and the token's file")
	return cmd
}

func runServe(ctx context.Context, a *app, json bool) error {
	runtime.SetDefaultGOMAXPROCS() // it serves several clients
	self, err := os.Executable()
	if err != nil {
		return err
	}
	beat := []string{self, "beat", "--json"}
	if a.configDir != "" {
		beat = append(beat, "--config", a.configDir)
	}
	if a.verbose {
		beat = append(beat, "--verbose")
	}
	server := serve.New(a.offlineMachine, beat, serve.EventLog(a.stdout, json))
	server.Diagnostics = a.stderr
	server.Connect, server.Attended = connect, isTerminal(a.stdout)
	return server.Run(ctx)
}
