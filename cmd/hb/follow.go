package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/job"
)

func newFollowCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "follow [ISSUE|RUN]",
		Short: "Watch a running session, or read a past one",
		Long: `Watch a running session until it ends, or read a past one.

Ctrl-C ends the watching, and the session goes on.`,
		Example: `  hb follow                          # the running session, or else the latest
  hb follow 42
  hb follow 20270104-093000-k3x7qa   # a run that hb sessions lists`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := runFollow(cmd.Context(), a, args, asJSON); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each event")
	return cmd
}

func runFollow(ctx context.Context, a *app, args []string, asJSON bool) error {
	m, err := a.teamlessMachine(ctx)
	if err != nil {
		return err
	}
	s, err := namedSession(m, args)
	if err != nil {
		return err
	}
	if !asJSON {
		a.printf("%s#%d %s → %s\n", s.Repo, s.Issue, s.Title, s.Persona)
	}
	s, err = status.Follow(ctx, m, s, func(e job.Event) error {
		if asJSON {
			return a.printJSON(e)
		}
		printEvent(a.stdout, e)
		return nil
	})
	switch {
	case err != nil:
		return err
	case s.State != status.Ended:
		return fmt.Errorf("the beat of run %s ended early; the next `hb beat` saves its work and reports it", s.Run)
	case !asJSON:
		printJob(a, s.Entry)
	}
	return nil
}

func namedSession(m *machine.Machine, args []string) (status.Session, error) {
	if len(args) > 0 && regexp.MustCompile(`^\s*\d{8}-[\w-]+\s*$`).MatchString(args[0]) {
		return status.SessionOfRun(m, strings.ToLower(strings.TrimSpace(args[0])))
	}
	ref, err := optionalIssue(m, args)
	if err != nil {
		return status.Session{}, err
	}
	return status.LatestSession(m, ref)
}
