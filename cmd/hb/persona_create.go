package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/setup"
	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"
)

type personaCreateOptions struct {
	persona.Settings
	name, soulFile     string
	models             []string
	noLabel, yes, json bool
}

func newPersonaCreateCommand(a *app) *cobra.Command {
	var opts personaCreateOptions
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Add a persona, and its label on GitHub",
		Long: `Add a persona, and its label on GitHub.

On a terminal it asks for what the flags leave open. Elsewhere it needs NAME and --description.`,
		Example: `  hb persona create
  hb persona create docs --description "Guides and reference pages" --model sonnet
  hb persona create auditor --description "Security reviews" --access read --soul auditor.md`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.name = strings.Join(args, "")
			return runPersonaCreate(cmd.Context(), a, opts)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.Description, "description", "", "the work it takes, in one line; other personas route by this `text`")
	f.StringVar(&opts.Label, "label", "", "the `label` that sends an issue to it (default: its name)")
	f.StringVar(&opts.Access, "access", "", "`write` or read (default: write)")
	f.StringVar(&opts.EscalatesTo, "escalates-to", "", "the `persona` that answers its questions, or board (default: ceo, if there is one)")
	f.StringArrayVar(&opts.models, "model", nil, "its `model`, or HARNESS=MODEL; repeat for more harnesses")
	f.StringVar(&opts.Effort, "effort", "", "how hard the model thinks, a `level`: "+strings.Join(persona.Efforts(), ", "))
	f.IntVar(&opts.MaxTurns, "max-turns", persona.DefaultMaxTurns, "the most turns in one session")
	f.BoolVar(&opts.PlanFirst, "plan-first", false, "have a plan approved before any change")
	f.StringVar(&opts.Harness, "harness", "", "the coding `agent` that runs it (default: the repository's)")
	f.StringArrayVar((*[]string)(&opts.Command), "command", nil, "the command harness's `program`; repeat for each argument")
	f.StringSliceVar(&opts.RequiredTools, "required-tools", nil, "`programs`, or mcp:SERVER, that a machine needs to run it")
	f.StringVar(&opts.soulFile, "soul", "", "take its SOUL.md from this `file` (default: an outline)")
	f.BoolVar(&opts.noLabel, "no-label", false, "leave GitHub alone; a later hb init creates the label")
	f.BoolVarP(&opts.yes, "yes", "y", false, "ask nothing, and take every default")
	f.BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runPersonaCreate(ctx context.Context, a *app, opts personaCreateOptions) (err error) {
	var p project
	p.source, err = a.editable(ctx)
	if err != nil {
		return err
	}
	p.config, err = config.Load(p.source)
	if err != nil {
		return err
	}
	p.team, err = persona.With(p.source, p.config)
	if err != nil {
		return err
	}
	var soul string
	if opts.soulFile != "" {
		dir := filepath.Dir(opts.soulFile)
		soul, err = (config.Source{FS: os.DirFS(dir), Name: dir}).Read(filepath.Base(opts.soulFile))
		if err != nil {
			return usagef("--soul %s: %w", opts.soulFile, err)
		}
	}
	if err := opts.complete(a.asker(ctx, opts.yes), p); err != nil {
		return err
	}
	who, err := persona.Create(p.source, p.config, opts.name, opts.Settings, soul)
	if err != nil {
		return blameFlag(err)
	}
	v := p.viewPersona(who)
	if !opts.noLabel {
		client, err := a.connect(p)
		if err == nil {
			_, err = setup.EnsureLabels(ctx, client, p.config, setup.PersonaLabel(who))
		}
		if err != nil {
			return fmt.Errorf("wrote %s, but could not create its label: %w\nAfterwards, `hb init` creates it", v.Path, err)
		}
	}
	if opts.json {
		return a.printJSON(v)
	}
	a.printf("Wrote %s. Issues labelled %q go to it.\n", v.Path, v.Label)
	a.printf("Next: say in its SOUL.md how it should work, and commit the folder to the default branch.\n")
	return nil
}

// blameFlag names the flag behind a mistake, instead of a line in a file that was never written.
func blameFlag(err error) error {
	mistake, ok := errors.AsType[*config.Error](err)
	if !ok || mistake.Key == "" {
		return err
	}
	flag := strings.ReplaceAll(mistake.Key, "_", "-")
	if strings.HasPrefix(flag, "models.") {
		flag = strings.Replace(flag, "models.", "model ", 1)
	}
	return &config.Error{Key: "--" + flag, Problem: mistake.Problem, Remedy: mistake.Remedy}
}

// complete asks for what the flags left open.
func (o *personaCreateOptions) complete(ask setup.Asker, p project) (err error) {
	input := func(answer *string, question, proposal string) {
		if err == nil && *answer == "" {
			*answer, err = ask.Input(question, proposal)
		}
	}
	choose := func(answer *string, question string, options []string, proposal string) {
		if err == nil && *answer == "" {
			*answer, err = ask.Choose(question, options, proposal)
		}
	}
	input(&o.name, "What is the persona called?", "")
	if err != nil {
		return err
	}
	if o.name == "" {
		return usagef("name the persona: hb persona create NAME --description TEXT")
	}
	if err := p.team.CheckNewName(o.name); err != nil {
		return err
	}
	input(&o.Description, "What work does it take? Other personas route issues by this line.", "")
	if err == nil && strings.TrimSpace(o.Description) == "" {
		return usagef("say what work %s takes, with --description TEXT; other personas route issues by it", o.name)
	}
	input(&o.Label, "Which label sends an issue to it?", o.name)
	choose(&o.Access, "May it change the code, or only read it?", []string{string(job.Write), string(job.Read)}, string(job.Write))
	superior, _ := p.team.Find("ceo")
	choose(&o.EscalatesTo, "Who answers its questions?", append(p.team.Names(), persona.Board), cmp.Or(superior.Name, persona.Board))

	if o.Harness == "" && len(o.Command) > 0 {
		o.Harness = "command"
	}
	harness := cmp.Or(o.Harness, p.config.Repos[0].Harness)
	if len(o.models) == 0 && harness != "command" {
		o.models = []string{""}
		input(&o.models[0], "Which model does it use on "+harness+"? Leave it empty for the default.", "")
	}
	o.Models = map[string]string{}
	for _, model := range o.models {
		if on, name, ok := strings.Cut(model, "="); ok {
			o.Models[on] = name
		} else if model != "" {
			o.Models[harness] = model
		}
	}
	return err
}
