package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"hb/heartbeat"
	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/job"
)

func newStopCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stop [ISSUE]",
		Short: "End a running session, save its work and report it",
		Long: `End a session on this machine, and wait until its work is pushed and reported.

The issue then waits for your reply. Other issues go on; "hb pause" holds them all.`,
		Example: `  hb stop      # the one that is running
  hb stop 42`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runStop(cmd.Context(), a, args, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the session as JSON")
	return cmd
}

func runStop(ctx context.Context, a *app, args []string, asJSON bool) error {
	stop := heartbeat.Stop
	m, teamErr := a.offlineMachine(ctx)
	var err error
	if teamErr != nil {
		stop = stopWithoutTeam
		m, err = a.teamlessMachine(ctx)
	}
	if err != nil {
		return err
	}
	ref, err := optionalIssue(m, args)
	if err != nil {
		return err
	}
	s, err := status.Stoppable(m, ref)
	if err != nil {
		return err
	}
	if err := connect(m); err != nil {
		return err
	}
	name := m.Config.IssueName(s.Repo, s.Issue)
	fmt.Fprintf(a.stderr, "Stopping %s and saving its work…\n", name)
	s, err = stop(ctx, m, s)
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("the session is still being stopped; `hb sessions` shows when it has ended")
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(s)
	case s.State != status.Ended:
		a.printf("%s is stopped, but its beat ended early. The next beat saves and reports its work, once this is mended:\n", name)
		a.printf("%s\n", teamErr)
		return nil
	}
	printJob(a, s.Entry)
	switch s.Outcome {
	case job.Stopped:
		a.printf("Reply on the issue, or remove its %s label, and hb carries on.\n", m.Config.Labels.Blocked)
	case job.Attached:
	default:
		a.printf("It came to that outcome before it could be stopped. `hb status` shows what %s waits for.\n", name)
	}
	return nil
}

// stopWithoutTeam is heartbeat.Stop while the personas do not load. A running beat has its own
// copy of them. The job of one that has died is left to the next, which heeds the request too.
func stopWithoutTeam(ctx context.Context, m *machine.Machine, s status.Session) (status.Session, error) {
	if err := status.AskToStop(m, s); err != nil {
		return s, err
	}
	return status.Follow(ctx, m, s, func(job.Event) error { return nil })
}
