package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hb/heartbeat"
	"hb/internal/job"
	"hb/internal/redact"
)

func newAttachCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "attach ISSUE",
		Short: "Open an issue's session in the agent's own interface, and keep your changes",
		Long: `Open an issue's last session on this machine in the agent's own interface, in
its workspace and its sandbox. For the command harness, that is a shell.

No beat takes the issue meanwhile. When you leave, your changes are committed and
pushed to its branch. The card, and what the issue waits for, stay as they were.`,
		Example: `  hb attach 42
  hb stop 42 && hb attach 42   # take over from a running agent`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runAttach(cmd.Context(), a, args[0]) },
	}
}

func runAttach(ctx context.Context, a *app, issue string) error {
	m, err := a.offlineMachine(ctx)
	if err != nil {
		return err
	}
	ref, err := configuredIssue(m.Config, issue)
	if err != nil {
		return err
	}
	if err := connect(m); err != nil {
		return err
	}
	e, err := heartbeat.Attach(ctx, m, ref, func(j job.Job) {
		then := "When you leave, your changes are pushed to " + j.Branch + "."
		if j.Access != job.Write {
			then = "Its workspace is read-only."
		}
		fmt.Fprintln(a.stderr, redact.Plain(fmt.Sprintf("Opening %s's session on %s. %s", j.Persona, j.Ref, then)))
	})
	if e == nil {
		return err
	}
	if e.Summary != "" {
		a.printf("%s: %s\n", ref, e.Summary)
	}
	if e.Branch != "" {
		a.printf("Pushed %s to %s.\n", job.Plural(e.Commits, "commit"), e.Branch)
	} else {
		a.printf("Nothing was pushed.\n")
	}
	return err
}
