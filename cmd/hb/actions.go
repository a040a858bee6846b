package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hb/cmd/hb/internal/schedule"
	"hb/internal/stamp"
)

type actionsOptions struct {
	schedule.Pool
	on, force, json bool
}

// addActionsFlags gives each subcommand of `hb schedule` its --actions form.
func addActionsFlags(a *app, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Hidden {
			continue
		}
		var opts actionsOptions
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		if cmd.Name() != "remove" {
			own.IntVar(&opts.Runners, "runners", 1, "with --actions, run `N` jobs at once")
			own.StringSliceVar(&opts.Labels, "runs-on", nil, "with --actions, the runners' `labels` besides self-hosted")
		}
		if cmd.Name() != "show" {
			own.BoolVar(&opts.force, "force", false, "with --actions, go ahead although the workflow was edited, and keep a copy")
		}
		cmd.Flags().BoolVar(&opts.on, "actions", false, "use a GitHub Actions workflow instead of this machine's scheduler")
		cmd.Flags().AddFlagSet(own)
		cmd.Example += "\n  hb schedule " + cmd.Name() + " --actions"

		local := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
			cmd.Flags().Visit(func(f *pflag.Flag) {
				switch ours := own.Lookup(f.Name) != nil; {
				case ours && !opts.on:
					err = usagef("--%s is for a workflow; add --actions", f.Name)
				case !ours && opts.on && f.Name != "actions" && f.Name != "json":
					err = usagef("--%s does not go with --actions; leave one out", f.Name)
				}
			})
			if err != nil {
				return err
			}
			if !opts.on {
				return local(cmd, args)
			}
			opts.json, _ = cmd.Flags().GetBool("json") // each of them has it
			return runActions(cmd.Context(), a, cmd.Name(), opts)
		}
	}
}

func runActions(ctx context.Context, a *app, verb string, opts actionsOptions) error {
	src, err := a.editable(ctx)
	if err != nil {
		return err
	}
	if src.Checkout == "" {
		return usagef("--actions needs a git repository; run it in your checkout")
	}
	file := schedule.WorkflowFile(src.Checkout)
	change := file.Remove
	if verb != "remove" {
		p, err := a.load(ctx)
		if err != nil {
			return err
		}
		file.Text, err = opts.Workflow(p.config)
		if err != nil {
			return err
		}
		change = file.Write
		if verb == "show" {
			return showWorkflow(a, file, opts.json)
		}
	}
	done, err := change(opts.force)
	if err != nil {
		return err
	}
	if opts.json {
		return a.printJSON(done)
	}
	a.printf("%s: %s\n", done.Path, done.State)
	if done.Backup != "" {
		a.printf("Your version is in %s\n", done.Backup)
	}
	switch done.State {
	case "installed":
		a.printf(`Next:
  1. Give each self-hosted runner hb, git and a logged-in agent.
  2. Store a token that can reach Projects: gh secret set HB_TOKEN
  3. Commit the workflow and .hb, and push them to the default branch.
`)
	case "updated", "replaced", "removed":
		a.printf("It takes effect when you push it to the default branch.\n")
	}
	return nil
}

// showWorkflow prints what install would write, under a comment on what is there now.
func showWorkflow(a *app, file stamp.File, asJSON bool) error {
	state, _, err := file.Read()
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(struct {
			Path     string      `json:"path"`
			State    stamp.State `json:"state"`
			Workflow string      `json:"workflow"`
		}{file.Path, state, file.Text})
	}
	a.printf("# %s is %s. With these flags, install writes:\n\n%s", file.Path, state, file.Text)
	return nil
}
