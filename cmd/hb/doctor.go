package main

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/settings"
	"hb/cmd/hb/internal/setup"
)

func newDoctorCommand(a *app) *cobra.Command {
	var asJSON, hereOnly, notify, run bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check all that a beat needs, and say how to fix what is wrong",
		Long: `Check all that a beat needs, in this shell and in the scheduler's bare environment.

It calls no model. Its one write is a test ref beside the records, which it removes.`,
		Example: `  hb doctor
  hb doctor --run                  # also run setup and verify in the sandbox
  hb doctor --notify               # also send a test notification
  hb doctor --no-scheduler --json  # under Actions or Kubernetes`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			m, err := a.offlineMachine(ctx)
			if err != nil {
				return err
			}
			d := setup.Doctor(ctx, m, setup.DoctorOptions{Connect: func() error { return connect(m) }, Notify: notify, Run: run})
			if !hereOnly {
				d.Repeat(ctx, m, "doctor", "--json", "--no-scheduler", "--config="+a.configDir, "--notify="+strconv.FormatBool(notify))
			}
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case asJSON:
				err = a.printJSON(d)
			default:
				printChecks(a, d.Checks)
				if err := a.offer(ctx, d.Needs); err != nil {
					return err
				}
			}
			if !d.OK {
				return errors.New("some checks failed; apply their fixes, and run `hb doctor` again")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&hereOnly, "no-scheduler", false, "do not check again in the scheduler's environment")
	cmd.Flags().BoolVar(&notify, "notify", false, "send a test notification from each environment")
	cmd.Flags().BoolVar(&run, "run", false, "run setup and verify on the base branch in the sandbox, and say what they lack")
	return cmd
}

// offer asks a person at the terminal whether to allow each thing that setup or verify lacked.
func (a *app) offer(ctx context.Context, needs []setup.Need) error {
	for _, need := range needs {
		yes, err := a.asker(ctx, false).Confirm("Allow " + need.What + " in every session?")
		if err != nil {
			return err
		}
		if !yes {
			continue
		}
		_, caveats, err := settings.Set(ctx, a.configDir, need.Key, need.Value)
		if err != nil {
			return err
		}
		a.printf("%s\n", strings.Join(append([]string{need.Key + " is now " + need.Value}, caveats...), "\n"))
	}
	return nil
}

func printChecks(a *app, checks []setup.Check) {
	for i, c := range checks {
		if c.Scheduled && !checks[i-1].Scheduled {
			a.printf("\nIn the scheduler's bare environment:\n")
		}
		status, text := string(c.Status), c.Detail
		if c.Status == setup.Fail {
			status = "FAIL"
		}
		if c.Fix != "" {
			text += "\nfix: " + c.Fix
		}
		a.printf("%-4s  %-10s  %s\n", status, c.Name, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 18)))
	}
}
