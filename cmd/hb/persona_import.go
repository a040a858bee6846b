package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/setup"
	"hb/internal/config"
	"hb/persona"
)

type personaImportOptions struct {
	name                  string
	dryRun, noLabel, json bool
}

func newPersonaImportCommand(a *app) *cobra.Command {
	var opts personaImportOptions
	cmd := &cobra.Command{
		Use:   "import PATH",
		Short: "Add personas from githubclip, woterclip, Paperclip or Claude Code",
		Long: `Add personas from githubclip, woterclip, Paperclip or Claude Code, and their labels on GitHub.

It lists what it leaves out, and replaces nothing.`,
		Example: `  hb persona import .claude/agents --dry-run
  hb persona import ~/exports/acme
  hb persona import .githubclip/personas/backend --name api`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runPersonaImport(cmd.Context(), a, args[0], opts)
		},
	}
	f := cmd.Flags()
	f.StringVar(&opts.name, "name", "", "give the one persona at PATH this `name`")
	f.BoolVar(&opts.dryRun, "dry-run", false, "show what would be imported, and change nothing")
	f.BoolVar(&opts.noLabel, "no-label", false, "leave GitHub alone; a later hb init creates the labels")
	f.BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runPersonaImport(ctx context.Context, a *app, path string, opts personaImportOptions) (err error) {
	var p project
	p.source, err = a.editable(ctx)
	if err != nil {
		return err
	}
	p.config, err = config.Load(p.source)
	if err != nil {
		return err
	}
	added, notes, err := setup.ImportPersonas(p.source, p.config, path, opts.name, opts.dryRun)
	if err != nil {
		return err
	}
	if err := printImport(a, p, added, notes, opts); err != nil || opts.dryRun || opts.noLabel || len(added) == 0 {
		return err
	}
	client, err := a.connect(p)
	if err == nil {
		_, err = setup.EnsureLabels(ctx, client, p.config, setup.Labels(p.config, added)...)
	}
	if err != nil {
		return fmt.Errorf("wrote the personas, but could not create their labels: %w\nAfterwards, `hb init` creates them", err)
	}
	return nil
}

func printImport(a *app, p project, added persona.Team, notes []persona.Note, opts personaImportOptions) error {
	views := []personaView{}
	rows := [][]string{{"NAME", "LABEL", "ACCESS", "ESCALATES TO", "FOLDER"}}
	for _, who := range added {
		v := p.viewPersona(who)
		views, rows = append(views, v), append(rows, []string{v.Name, v.labelCell(), string(v.Access), v.EscalatesTo, v.Path})
	}
	if opts.json {
		return a.printJSON(struct {
			DryRun   bool           `json:"dry_run"`
			Imported []personaView  `json:"imported"`
			Notes    []persona.Note `json:"notes"`
		}{opts.dryRun, views, append([]persona.Note{}, notes...)})
	}
	if len(added) == 0 {
		a.printf("Nothing to import.\n")
	} else {
		a.printTable(rows)
	}
	printImportNotes(a, notes)
	if opts.dryRun {
		a.printf("\nThis was a dry run: nothing was written.\n")
	} else if len(added) > 0 {
		a.printf("\nNext: read each SOUL.md, and commit the folders to the default branch.\n")
	}
	return nil
}

func printImportNotes(a *app, notes []persona.Note) {
	var file string
	for _, n := range notes {
		if n.File != file {
			file = n.File
			a.printf("\n%s\n", file)
		}
		a.printf("  %s\n", n.Text)
	}
}
