package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/settings"
	"hb/internal/config"
)

func newConfigCommand(a *app) *cobra.Command {
	var asJSON bool
	get := &cobra.Command{
		Use:     "get [KEY]",
		Short:   "Show the value in force of a key, a group of keys, or all",
		Example: "  hb config get\n  hb config get verify\n  hb config get limits --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := config.Locate(cmd.Context(), ".", a.configDir)
			if err != nil {
				return err
			}
			printSourceNotes(a, src)
			key := strings.Join(args, "")
			settings, err := config.Get(src, key)
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(settings)
			case len(settings) == 1:
				a.printf("%s\n", settings[0].Text)
			default:
				printSettings(a, settings)
			}
			return nil
		},
	}
	set := &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change a key, if the whole config is then valid",
		Long: `Change a key, if the whole config is then valid. Comments and layout stay.

A list is a,b or [a, b]. Put -- before a value that starts with a dash.`,
		Example: `  hb config set limits.day.usd 25
  hb config set verify "make check"
  hb config set status.todo "Ready,Next up"
  hb config set 'repos[0].harness' codex`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runConfigSet(cmd.Context(), a, args[0], args[1], asJSON)
		},
	}
	cmd := &cobra.Command{
		Use:     "config",
		Short:   "Show and change the settings",
		Example: "  hb config get\n  hb config set limits.day.usd 25",
	}
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(get, set, newConfigSchemaCommand(a))
	return cmd
}

func runConfigSet(ctx context.Context, a *app, key, value string, asJSON bool) error {
	settings, caveats, err := settings.Set(ctx, a.configDir, key, value)
	if err != nil {
		return err
	}
	for _, caveat := range caveats {
		fmt.Fprintln(a.stderr, caveat)
	}
	if asJSON {
		return a.printJSON(settings)
	}
	printSettings(a, settings)
	return nil
}

// printSourceNotes says where the files on disk are not what is in force.
func printSourceNotes(a *app, src config.Source) {
	for _, note := range src.Notes {
		fmt.Fprintln(a.stderr, note)
	}
}

func printSettings(a *app, settings []config.Setting) {
	rows := [][]string{{"KEY", "FROM", "VALUE"}}
	for _, s := range settings {
		rows = append(rows, []string{s.Key, s.Origin, s.Text})
	}
	a.printTable(rows)
}
