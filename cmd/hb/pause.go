package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hb/heartbeat/pause"
)

func newPauseCommand(a *app) *cobra.Command {
	var length time.Duration
	var json bool
	cmd := &cobra.Command{
		Use:   "pause [REASON]",
		Short: "Start no more work on this machine",
		Long: `Start no more work on this machine, for this repository's config.

A session that is running goes on to its end, and finished work is still reported.`,
		Example: `  hb pause
  hb pause --for 2h "release in progress"`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("for") && length <= 0 {
				return usagef("--for must be a length of time, such as 2h")
			}
			why := strings.Join(args, " ")
			if _, err := time.ParseDuration(why); err == nil && length == 0 {
				return usagef("the argument is the reason for the pause; for its length, write `hb pause --for %s`", why)
			}
			return runPause(cmd.Context(), a, why, length, json)
		},
	}
	cmd.Flags().DurationVar(&length, "for", 0, "end the pause after this `time`, such as 2h (default: until hb unpause)")
	cmd.Flags().BoolVar(&json, "json", false, "print JSON")
	return cmd
}

func runPause(ctx context.Context, a *app, why string, length time.Duration, json bool) error {
	m, err := a.teamlessMachine(ctx)
	if err != nil {
		return err
	}
	p, err := m.Pauses().Set(ctx, pause.ByOperator(why, length), 0)
	if err != nil {
		return err
	}
	if json {
		return a.printJSON(p)
	}
	a.printf("No more work starts here: %s\n", p)
	return nil
}

func newUnpauseCommand(a *app) *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:     "unpause",
		Short:   "End every pause on this machine, hb's own too",
		Example: `  hb unpause`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := a.teamlessMachine(cmd.Context())
			if err != nil {
				return err
			}
			ended, _ := m.Pauses().Active() // a damaged file goes too
			if err := m.Pauses().Lift(); err != nil {
				return err
			}
			if json {
				return a.printJSON(append([]pause.Pause{}, ended...))
			}
			for _, p := range ended {
				a.printf("Ended the pause: %s\n", p.Why)
			}
			if len(ended) == 0 {
				a.printf("hb was not paused.\n")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&json, "json", false, "print the ended pauses as JSON")
	return cmd
}
