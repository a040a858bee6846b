package main

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/demo"
	"hb/internal/environ"
)

func newDemoAsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "as LOGIN COMMAND...",
		Short: "Run gh or git as someone else in the playground",
		Long: `Run gh or git as someone else in the playground.

On the demo's own board, teammate can write to the repository. A login that the
board does not list under users is an outsider, who can only read and comment.`,
		Example: `  hb demo as teammate gh pr review 8 --approve
  hb demo as outsider gh issue comment 1 --body 'Any news?'`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return runDemoAs(cmd.Context(), args[0], args[1:]) },
	}
	cmd.Flags().SetInterspersed(false) // later flags are the command's own
	return cmd
}

// runDemoAs becomes the command, which so keeps the terminal and its exit code.
func runDemoAs(ctx context.Context, login string, command []string) error {
	identity, err := demo.Identity(ctx, login)
	if err != nil {
		return err
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return usagef("%s is not on the PATH; write the login and then a command, such as `hb demo as teammate gh pr list`", command[0])
	}
	env := environ.List(append(os.Environ(), identity...))
	return syscall.Exec(program, command, env.Compact())
}

func newDemoCICommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "ci PR|BRANCH NAME STATE [LOG]",
		Short: "Report a check in the playground",
		Long: `Report a check in the playground, on the head of a pull request or a branch.

STATE is success, failure, pending, queued, cancelled, skipped, neutral or
timed_out. When a check fails, hb shows the agent its LOG.`,
		Example: `  hb demo ci 8 test failure 'total([]) is NaN'
  hb demo ci 8 test success`,
		Args: cobra.RangeArgs(3, 4),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := demo.Act(cmd.Context(), demo.User, append([]string{"check"}, args...)...); err != nil {
				return err
			}
			a.printf("The check %s on %s reports %s.\n", args[1], args[0], args[2])
			return nil
		},
	}
}

func newDemoOutageCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "outage on|off",
		Short: "Take the playground's GitHub down, or bring it back",
		Example: `  hb demo outage on
  hb demo outage off`,
		ValidArgs: []string{"on", "off"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := demo.Act(cmd.Context(), demo.User, "down", args[0]); err != nil {
				return err
			}
			if args[0] == "on" {
				a.printf("The simulated GitHub is down, until `hb demo outage off`.\n")
			} else {
				a.printf("The simulated GitHub is up.\n")
			}
			return nil
		},
	}
}

func newDemoActCommand(a *app) *cobra.Command {
	var login string
	cmd := &cobra.Command{
		Use:   "act VERB...",
		Short: "Do in the playground what gh has no command for",
		Long: `Do in the playground what gh has no command for.

The verbs are the simulator's own. With none, it lists them.`,
		Example: `  hb demo act move 1 'In Progress'
  hb demo act rules main approvals=1 checks=test
  hb demo act --as teammate review 8 changes 'One thing.' server/cart.js 2 'Why 0?'`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error { return runDemoAct(cmd.Context(), a, login, args) },
	}
	cmd.Flags().StringVar(&login, "as", demo.User, "act as this `login`")
	cmd.Flags().SetInterspersed(false) // a text may start with a dash
	return cmd
}

func runDemoAct(ctx context.Context, a *app, login string, words []string) error {
	if len(words) == 0 {
		a.printf("%s\n", demo.Verbs())
		return nil
	}
	result, err := demo.Act(ctx, login, words...)
	if result != "" {
		a.printf("%s\n", result)
	}
	return err
}
