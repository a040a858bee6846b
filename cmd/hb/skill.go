package main

import (
	"strings"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/setup"
)

func newSkillCommand(a *app) *cobra.Command {
	var local, force, asJSON bool
	install := &cobra.Command{
		Use:   "install " + strings.Join(setup.SkillAgents(), "|"),
		Short: "Install hb's skill for an agent, or bring it up to date",
		Example: `  hb skill install claude
  hb skill install codex --local`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: setup.SkillAgents(),
		RunE: func(cmd *cobra.Command, args []string) error {
			var checkout string
			if local {
				src, err := a.editable(cmd.Context())
				if err != nil {
					return err
				}
				checkout = src.Checkout
				if checkout == "" {
					return usagef("--local needs a git repository; run it in your checkout")
				}
			}
			skill, err := setup.InstallSkill(args[0], checkout, force)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(skill)
			}
			a.printf("%s: %s\n", skill.Path, skill.State)
			if skill.Backup != "" {
				a.printf("Your version is in %s\n", skill.Backup)
			}
			return nil
		},
	}
	f := install.Flags()
	f.BoolVar(&local, "local", false, "install it in this repository instead of your home folder")
	f.BoolVar(&force, "force", false, "replace a copy that was edited, and keep that beside it")
	f.BoolVar(&asJSON, "json", false, "print JSON")
	cmd := &cobra.Command{
		Use:     "skill",
		Short:   "Teach the agent that you chat with to use hb",
		Example: "  hb skill install claude",
	}
	cmd.AddCommand(install)
	return cmd
}
