package main

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/job"
	"hb/persona"
)

func newPersonaCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "persona",
		Short: "List, show and create the personas that issues are routed to",
		Example: `  hb persona list
  hb persona show backend
  hb persona create docs --description "Guides and reference pages"`,
	}
	cmd.AddCommand(newPersonaListCommand(a), newPersonaShowCommand(a), newPersonaCreateCommand(a), newPersonaImportCommand(a))
	return cmd
}

// personaView is a persona as it would run in the first repository.
type personaView struct {
	Name          string                 `json:"name"`
	Description   string                 `json:"description"`
	Label         string                 `json:"label"`
	Default       bool                   `json:"default"`
	EscalatesTo   string                 `json:"escalates_to"`
	Access        job.Access             `json:"access"`
	PlanFirst     bool                   `json:"plan_first"`
	Harness       string                 `json:"harness"`
	Command       []string               `json:"command,omitempty"`
	Model         string                 `json:"model"`
	Models        map[string]string      `json:"models,omitempty"`
	Effort        string                 `json:"effort,omitempty"`
	MaxTurns      int                    `json:"max_turns"`
	RequiredTools []string               `json:"required_tools,omitempty"`
	MCP           []persona.Server       `json:"mcp,omitempty"`
	Args          map[string]config.Argv `json:"args,omitempty"`
	Settings      map[string]string      `json:"settings,omitempty"`
	Path          string                 `json:"path"`
	Soul          string                 `json:"soul,omitempty"`
	Tools         string                 `json:"tools,omitempty"`
}

func (p project) viewPersona(who persona.Persona) personaView {
	harness := cmp.Or(who.Harness, p.config.Repos[0].Harness)
	return personaView{
		Name: who.Name, Description: who.Description, Label: who.Label, Default: who.Default,
		EscalatesTo: cmp.Or(who.EscalatesTo, persona.Board), Access: who.Access, PlanFirst: who.PlanFirst,
		Harness: harness, Command: who.Command, Model: who.Models[harness], Models: who.Models, Effort: who.Effort,
		MCP: who.MCP, Args: who.Args, Settings: who.SettingsFiles,
		MaxTurns: who.MaxTurns, RequiredTools: who.RequiredTools, Path: p.source.Path(path.Join(persona.Dir, who.Name)),
	}
}

func (v personaView) labelCell() string {
	if v.Default {
		return strings.TrimSpace(v.Label + " (default)")
	}
	return v.Label
}

func newPersonaListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the personas",
		Example: "  hb persona list\n  hb persona list --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.load(cmd.Context())
			if err != nil {
				return err
			}
			var views []personaView
			rows := [][]string{{"NAME", "LABEL", "ACCESS", "HARNESS", "MODEL", "TURNS", "ESCALATES TO", "DESCRIPTION"}}
			for _, who := range p.team {
				v := p.viewPersona(who)
				views = append(views, v)
				rows = append(rows, []string{v.Name, v.labelCell(), string(v.Access), v.Harness, cmp.Or(v.Model, "-"), strconv.Itoa(v.MaxTurns), v.EscalatesTo, v.Description})
			}
			if asJSON {
				return a.printJSON(views)
			}
			a.printTable(rows)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newPersonaShowCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show NAME",
		Short:   "Show a persona's settings and instructions",
		Example: "  hb persona show backend\n  hb persona show ceo --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.load(cmd.Context())
			if err != nil {
				return err
			}
			who, ok := p.team.Find(args[0])
			if !ok {
				return usagef("there is no persona %q; %s", args[0], config.Suggest(args[0], p.team.Names()))
			}
			v := p.viewPersona(who)
			v.Soul, v.Tools = who.Soul, who.Tools
			if asJSON {
				return a.printJSON(v)
			}
			printPersona(a, v)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printPersona(a *app, v personaView) {
	var models []string
	for _, harness := range slices.Sorted(maps.Keys(v.Models)) {
		models = append(models, v.Models[harness]+" on "+harness)
	}
	rows := [][]string{
		{"Name", v.Name},
		{"Description", v.Description},
		{"Label", v.labelCell()},
		{"Escalates to", v.EscalatesTo},
		{"Access", string(v.Access)},
		{"Plans first", strconv.FormatBool(v.PlanFirst)},
		{"Harness", v.Harness},
		{"Command", strings.Join(v.Command, " ")},
		{"Models", strings.Join(models, ", ")},
		{"Effort", v.Effort},
		{"Max turns", strconv.Itoa(v.MaxTurns)},
		{"Required tools", strings.Join(v.RequiredTools, ", ")},
	}
	for _, s := range v.MCP {
		place := cmp.Or(s.URL, strings.Join(s.Command, " "))
		if len(s.Env) > 0 {
			place += " (with " + strings.Join(s.Env, ", ") + ")"
		}
		rows = append(rows, []string{"MCP server " + s.Name, place})
	}
	for _, harness := range harness.Names() {
		rows = append(rows, []string{"Args on " + harness, strings.Join(v.Args[harness], " ")}, []string{"Settings on " + harness, v.Settings[harness]})
	}
	rows = append(rows, []string{"Folder", v.Path})
	a.printTable(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	a.printf("\n--- SOUL.md\n%s\n", v.Soul)
	if v.Tools != "" {
		a.printf("\n--- TOOLS.md\n%s\n", v.Tools)
	}
}
