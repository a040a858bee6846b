package main

import (
	"context"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/consent"
	"hb/cmd/hb/internal/serve"
)

func newMergeCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "merge ISSUE",
		Short: "Let hb merge an issue's pull request, or all the ready parts of a parent",
		Long: `Let hb merge an issue's pull request, or all the ready parts of a parent.

It comments "/hb merge" on the issue from your own account, even where hb acts
as an App. The next beat answers there, and merges once the checks and the
branch's rules allow it. Another commit, or any comment, ends the consent.`,
		Example: `  hb merge 42
  hb merge acme/api#7 --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runMerge(cmd.Context(), a, args[0], asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func runMerge(ctx context.Context, a *app, issue string, asJSON bool) error {
	if err := consent.Allowed(); err != nil { // before a missing token is blamed, which invites a search for one
		return err
	}
	m, err := a.teamlessMachine(ctx)
	if err != nil {
		return err
	}
	if err := connect(m); err != nil {
		return err
	}
	ref, err := configuredIssue(m.Config, issue)
	if err != nil {
		return err
	}
	given, err := consent.Give(ctx, m.GitHub, ref)
	if err != nil {
		return err
	}
	next := "hb serve takes it from here"
	if serve.Wake(m) != nil {
		next = "The next beat takes it from here"
	}
	if asJSON {
		return a.printJSON(given)
	}
	a.printf("Said `/hb merge` as %s on %s: %s\n%s, and answers at %s\n", given.By, ref, given.Title, next, given.URL)
	return nil
}
