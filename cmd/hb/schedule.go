package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/schedule"
	"hb/internal/config"
	"hb/internal/state"
)

func newScheduleCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Have cron, systemd, launchd or GitHub Actions start beats",
		Example: `  hb schedule install
  hb schedule show
  hb schedule remove`,
	}
	cmd.AddCommand(newScheduleInstallCommand(a), newScheduleShowCommand(a), newScheduleRemoveCommand(a), newScheduleBeatCommand(a))
	addActionsFlags(a, cmd)
	return cmd
}

func scheduleTarget(ctx context.Context, load func(context.Context) (project, error)) (project, schedule.Target, error) {
	p, err := load(ctx)
	if err != nil {
		return p, schedule.Target{}, err
	}
	dir, err := config.StateDir()
	return p, schedule.For(state.Dir(dir), p.config.Repos[0].Repo), err
}

type installOptions struct {
	scheduler    string
	dryRun, json bool
}

func newScheduleInstallCommand(a *app) *cobra.Command {
	var opts installOptions
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Start beats on the config's schedule; run it again after a change",
		Example: `  hb schedule install
  hb schedule install --scheduler cron --dry-run`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runScheduleInstall(cmd.Context(), a, opts)
		},
	}
	cmd.Flags().StringVar(&opts.scheduler, "scheduler", "", "`name`: cron, systemd or launchd (default: launchd on macOS, systemd where it runs, or else cron)")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "print the entries, and change nothing")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runScheduleInstall(ctx context.Context, a *app, opts installOptions) error {
	kind := schedule.Kind(strings.ToLower(strings.TrimSpace(opts.scheduler)))
	if kind != "" && !slices.Contains(schedule.Kinds(), kind) {
		return usagef("there is no scheduler %q; choose cron, systemd or launchd", opts.scheduler)
	}
	p, t, err := scheduleTarget(ctx, a.load)
	if err != nil {
		return err
	}
	plan, err := t.Plan(ctx, kind, p.config.Schedule, p.source, a.configDir != "" || os.Getenv("HB_CONFIG") != "")
	if err != nil {
		return err
	}
	warnings := []string{}
	if !opts.dryRun {
		if err := t.Install(ctx, plan); err != nil {
			return err
		}
		warnings = t.Warnings(ctx, plan, p.config, p.team)
	}
	switch {
	case opts.json:
		return a.printJSON(struct {
			schedule.Plan
			EnvFile  string   `json:"env_file"`
			Warnings []string `json:"warnings"`
		}{plan, t.EnvFile(), warnings})
	case opts.dryRun:
		printScheduled(a, t, plan.Job, plan.Entries, nil)
		return nil
	}
	pulse, err := t.Pulse(p.config.Schedule, time.Now())
	a.printf("Installed %s in %s.\n", t.Name(), plan.Kind)
	a.printTable(pulseRows(pulse))
	for _, warning := range warnings {
		a.printf("\nWarning: %s\n", warning)
	}
	return err
}

func newScheduleShowCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show what the scheduler holds, and whether its beats run",
		Example: `  hb schedule show`,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runScheduleShow(cmd.Context(), a, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func runScheduleShow(ctx context.Context, a *app, asJSON bool) error {
	p, t, err := scheduleTarget(ctx, a.loadConfig)
	if err != nil {
		return err
	}
	s, err := t.Show(ctx, p.config.Schedule)
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(s)
	case s.Job == nil:
		a.printTable(pulseRows(s.Pulse))
		a.printf("No schedule is installed for %s. `hb schedule install` starts beats at %q.\n", t.Repo, p.config.Schedule)
		return nil
	}
	printScheduled(a, t, *s.Job, s.Entries, pulseRows(s.Pulse))
	if !s.Active {
		a.printf("\nWarning: the entry is missing from %s, or switched off. `hb schedule install` puts it back.\n", s.Job.Kind)
	}
	return nil
}

func printScheduled(a *app, t schedule.Target, j schedule.Job, entries []schedule.Entry, rows [][]string) {
	rows = append(rows, []string{"Folder", j.Dir}, []string{"Secrets", t.EnvFile() + " (yours to write)"})
	a.printTable(rows)
	a.printf("\nEnvironment:\n  %s\n", strings.Join(j.Env, "\n  "))
	for _, e := range entries {
		a.printf("\n%s:\n%s", e.Path, e.Text)
	}
}

func newScheduleRemoveCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "remove",
		Short:   "Take this repository's entry out of the scheduler",
		Long:    "Take this repository's entry out of the scheduler.\n\nUnder systemd and launchd a running beat is stopped, and this waits while it saves its work.",
		Example: `  hb schedule remove`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, t, err := scheduleTarget(cmd.Context(), a.loadConfig)
			if err != nil {
				return err
			}
			removed, err := t.Remove(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(struct {
					Removed []schedule.Kind `json:"removed"`
				}{removed})
			case len(removed) == 0:
				a.printf("No schedule is installed for %s.\n", t.Repo)
			}
			for _, kind := range removed {
				a.printf("Removed %s from %s.\n", t.Name(), kind)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newScheduleBeatCommand(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "beat FOLDER",
		Short:   "Run one beat in an installed schedule's checkout and environment, as the scheduler does",
		Example: `  hb schedule beat ~/.local/state/hb/queues/github.com+acme+shop/schedule`,
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder := schedule.Folder(args[0])
			if !check {
				return folder.Beat(func() error { return runBeat(cmd.Context(), a, beatOptions{max: 1}) })
			}
			if err := folder.Enter(); err != nil {
				return err
			}
			m, err := a.offlineMachine(cmd.Context())
			if err != nil {
				return err
			}
			return connect(m)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "only see that it finds its config and a token")
	return cmd
}
