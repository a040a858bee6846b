package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/github"
	"hb/persona"
)

// app is what every command gets from outside.
type app struct {
	stdin          *os.File
	stdout, stderr io.Writer
	configDir      string // --config
	verbose        bool   // --verbose
	log            diagnostic.Log
}

// project is a repository's .hb folder, loaded and checked.
type project struct {
	source config.Source
	config *config.Config
	team   persona.Team
}

// taggedCommands are those that a build tag adds.
var taggedCommands []*cobra.Command

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "hb",
		Short: "Turn a GitHub Project into a work queue for coding agents",
		Example: `  hb demo            # watch it work, with no token and no agent
  hb init            # set up this repository
  hb beat --dry-run  # what would be worked next, and why
  hb beat            # work the top item`,
		Version:          version(),
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { a.showLogIfAsked() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.configDir, "config", "", "read config and personas from this `folder` instead of .hb")
	root.PersistentFlags().BoolVar(&a.verbose, "verbose", false, "log each request, git command, lease change and skip to standard error, as HB_DEBUG=1 does")
	cobra.EnableCommandSorting = false // help lists commands in the order of use
	addGroup(root, "Set up", newInitCommand(a), newDoctorCommand(a), newDemoCommand(a), newConfigCommand(a),
		newPersonaCommand(a), newSkillCommand(a), newScheduleCommand(a), newAppCommand(a))
	addGroup(root, "Run", newBeatCommand(a), newServeCommand(a), newPauseCommand(a), newUnpauseCommand(a))
	addGroup(root, "Watch", newStatusCommand(a), newSessionsCommand(a), newFollowCommand(a), newStopCommand(a),
		newAttachCommand(a), newPrsCommand(a))
	addGroup(root, "Decide", newInboxCommand(a), newMergeCommand(a), newTalkCommand(a))
	root.AddCommand(taggedCommands...)
	addCompletion(root)
	markUsageErrors(root)
	return root
}

func (a *app) showLogIfAsked() {
	if a.verbose || diagnostic.Requested() {
		a.log.Show(a.stderr)
	}
}

// addGroup adds commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addCompletion adds cobra's own command early, so that it has examples and exits 2 like the rest.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // just added
	completion.Short = "Print the completion script for a shell"
	completion.Example = "  source <(hb completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  hb completion " + shell.Name()
	}
}

// markUsageErrors makes cobra's complaints about flags, arguments and unknown commands exit 2.
func markUsageErrors(cmd *cobra.Command) {
	hint := func(cmd *cobra.Command, err error) error {
		if err == nil {
			return nil
		}
		return usagef("%w; see `%s --help`", err, cmd.CommandPath())
	}
	check := cmd.Args
	if check == nil {
		check = cobra.NoArgs
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error { return hint(cmd, check(cmd, args)) }
	cmd.SetFlagErrorFunc(hint)
	if !cmd.Runnable() {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		markUsageErrors(sub)
	}
}

// load reads the config and personas that apply in the working directory.
func (a *app) load(ctx context.Context) (project, error) {
	p, err := a.loadConfig(ctx)
	if err == nil {
		p.team, err = persona.With(p.source, p.config)
	}
	return p, err
}

// loadConfig is load without the personas.
func (a *app) loadConfig(ctx context.Context) (p project, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return p, err
	}
	p.source, err = config.Locate(ctx, dir, a.configDir)
	if err != nil {
		return p, err
	}
	p.config, err = config.Load(p.source)
	return p, err
}

func (a *app) connect(p project) (*github.Client, error) {
	return github.Open(p.config)
}
