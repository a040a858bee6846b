package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"hb/internal/config"
	"hb/persona"
)

func newConfigSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema [persona]",
		Short: "Print the JSON Schema of config.yaml, or of a persona's",
		Long: `Print the JSON Schema of config.yaml, or of a persona's.

For completion in an editor, save it and start the YAML file with its relative path:

  # yaml-language-server: $schema=config.schema.json`,
		Example:   "  hb config schema > .hb/config.schema.json\n  hb config schema persona > .hb/persona.schema.json",
		ValidArgs: []string{"persona"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			schema := config.Schema
			if len(args) > 0 {
				schema = persona.Schema
			}
			text, err := json.MarshalIndent(schema(), "", "  ")
			if err == nil {
				a.printf("%s\n", text)
			}
			return err
		},
	}
}
