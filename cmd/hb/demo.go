package main

import (
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/demo"
	"hb/internal/shell"
)

type demoOptions struct {
	demo.Options
	json bool
}

func newDemoCommand(a *app) *cobra.Command {
	var opts demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch hb work a simulated board, with no token and no agent",
		Long: `Watch hb work a simulated board, with no token and no agent.

It runs real beats against a simulated GitHub, with a scripted agent, in a
scratch folder that it removes. With --serve it leaves the board to you: it is a
playground for your own hb and gh commands, until you interrupt it. On the demo's
own board, its inbox starts with three cards. The commands below play the other
parts in a playground that is running.

A board file looks like this:

  repo: acme/shop
  fields:
    Status: [Todo, In Progress, In Review, Done]
    Priority: [High, Low]
  issues:
    - {title: Fix the total, labels: [backend], status: Todo, priority: High}`,
		Example: `  hb demo
  hb demo --harness claude
  hb demo --serve --dir /tmp/play --board board.yaml --latency 100ms`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case opts.Latency < 0:
				return usagef("--latency cannot be negative; write it like 100ms")
			case opts.PassKey && opts.Harness == "":
				return usagef("--pass-key is for a real agent; name one with --harness")
			}
			p, err := demo.Start(cmd.Context(), opts.Options)
			if err != nil {
				return err
			}
			return errors.Join(runDemo(cmd.Context(), a, p, opts), p.Close())
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&opts.Serve, "serve", false, "run a playground until interrupted")
	f.StringVar(&opts.Dir, "dir", "", "use this `folder` and keep it; an earlier playground in it is replaced")
	f.StringVar(&opts.Board, "board", "", "start from this YAML `file` instead of the demo's own board")
	f.DurationVar(&opts.Latency, "latency", 0, "delay each request by this `time`, such as 100ms")
	f.StringVar(&opts.Harness, "harness", "", "use your real coding `agent` and its login, at your own cost")
	f.BoolVar(&opts.PassKey, "pass-key", false, "pass the provider's API key to that agent, and pay by the token")
	f.BoolVar(&opts.json, "json", false, "print JSON: the board at the end, or with --serve where the playground is")
	cmd.AddCommand(newDemoAsCommand(), newDemoCICommand(a), newDemoOutageCommand(a), newDemoActCommand(a))
	return cmd
}

func runDemo(ctx context.Context, a *app, p *demo.Playground, opts demoOptions) error {
	runtime.SetDefaultGOMAXPROCS() // it serves several clients
	switch {
	case !opts.Serve && !opts.json:
		return p.Tour(ctx, a.stdout)
	case !opts.Serve:
		if err := p.Tour(ctx, io.Discard); err != nil {
			return err
		}
		return a.printJSON(p.State())
	case opts.json:
		if err := a.printJSON(struct {
			URL      string `json:"url"`
			Env      string `json:"env"`
			Checkout string `json:"checkout"`
		}{p.URL, p.EnvFile(), p.Checkout()}); err != nil {
			return err
		}
	default:
		var cards string
		if p.HasCards() {
			cards = `
Outsiders have sent a question, a duplicate and a pull request, and a script has
drafted the answers. Decide on them there too:

  hb inbox    # in the terminal
  hb serve    # in the browser; it also starts to work the board
`
		}
		a.printf(`A simulated GitHub is running at %s.
%s

In another terminal:

  . %s && cd %s
  hb beat --dry-run
  hb beat
  hb status
  gh issue list
  gh pr list
  curl $HB_DEMO_URL/_state

To play a teammate, CI or an outage, see hb demo --help.
%s
Press Ctrl-C to stop. The simulator forgets its issues then.
`, p.URL, p.Agent(), shell.Quote(p.EnvFile()), shell.Quote(p.Checkout()), cards)
	}
	p.Wait(ctx)
	return nil
}
