package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/setup"
	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"
)

type initOptions struct {
	setup.Options
	yes, json bool
}

func newInitCommand(a *app) *cobra.Command {
	var opts initOptions
	var queueLabel, setupCommand, verify, dayUSD string
	var passKey, importOld bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up this repository: its Project, labels, config and personas",
		Long: `Set up this repository: its Project, labels, config and personas.

It uses the Project that is linked to the repository, or creates one if there is
none. On a terminal it asks; elsewhere it takes the flags and its own proposals.
It is safe to repeat: it replaces no file and changes no existing Project's fields.`,
		Example: `  hb init
  hb init --project acme/7 --todo Ready --verify "make check"
  hb init --create-project --harness codex --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.Project != "" && (opts.CreateProject || opts.Title != "") {
				return usagef("--project names an existing Project, so it cannot go with --create-project or --title")
			}
			opts.CreateProject = opts.CreateProject || opts.Title != ""
			if opts.NoProject && (opts.CreateProject || opts.Project != "") {
				return usagef("--no-project cannot go with a flag that names a Project; leave one out")
			}
			opts.QueueLabel = ifGiven(cmd, "queue-label", &queueLabel)
			opts.Setup = ifGiven(cmd, "setup", &setupCommand)
			opts.Verify = ifGiven(cmd, "verify", &verify)
			opts.DayUSD = ifGiven(cmd, "day-usd", &dayUSD)
			opts.PassKey = ifGiven(cmd, "pass-key", &passKey)
			opts.Import = ifGiven(cmd, "import", &importOld)
			return runInit(cmd.Context(), a, opts)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.Repo, "repo", "", "the repository, as `OWNER/NAME` or a URL (default: origin)")
	f.StringVar(&opts.Project, "project", "", "use this Project, as `OWNER/NUMBER` or a URL")
	f.BoolVar(&opts.CreateProject, "create-project", false, "create a Project even if the repository has others")
	f.BoolVar(&opts.NoProject, "no-project", false, "use no Project: only summons and triage run")
	f.StringVar(&opts.Title, "title", "", "create a Project with this `title` (default: \"NAME (hb)\")")
	f.StringArrayVar(&opts.Status.Todo, "todo", nil, "a `column` to take new work from; repeat for more")
	f.StringVar(&opts.Status.InProgress, "in-progress", "", "the `column` of started work")
	f.StringVar(&opts.Status.InReview, "in-review", "", "the `column` of work that waits for review")
	f.StringVar(&opts.Status.Done, "done", "", "the `column` of finished work")
	f.StringVar(&queueLabel, "queue-label", "", "take only issues with this `label`, \"\" for all (default: agent-queue on an existing Project)")
	f.StringSliceVar(&opts.Board, "board", nil, "`logins` to mention when work is blocked (default: you)")
	f.StringVar(&opts.Harness, "harness", "", "the coding `agent` (default: the one that is installed)")
	f.StringArrayVar(&opts.Command, "command", nil, "the command harness's `program`; repeat for each argument")
	f.StringVar(&setupCommand, "setup", "", "the `command` to run before each session, \"\" for none")
	f.StringVar(&verify, "verify", "", "the `command` that must pass before a pull request is ready, \"\" for none")
	f.StringVar(&dayUSD, "day-usd", "", fmt.Sprintf("the most `dollars` to spend in 24 hours (default: %d)", config.DefaultDayUSD))
	f.BoolVar(&passKey, "pass-key", false, "pass the provider's API key to the agent, and pay by the token")
	f.BoolVar(&importOld, "import", false, "take personas and settings from the checkout's .githubclip or .woterclip")
	f.BoolVarP(&opts.yes, "yes", "y", false, "ask nothing, and take every proposal")
	f.BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

// ifGiven tells a flag that is set to its zero value from one that is absent.
func ifGiven[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

// editable is the folder on disk that commands write to.
func (a *app) editable(ctx context.Context) (config.Source, error) {
	dir, err := os.Getwd()
	if err != nil {
		return config.Source{}, err
	}
	return config.Editable(ctx, dir, a.configDir)
}

func runInit(ctx context.Context, a *app, opts initOptions) error {
	src, err := a.editable(ctx)
	if err != nil {
		return err
	}
	report, err := setup.Init(ctx, src, opts.Options, a.asker(ctx, opts.yes))
	if err != nil {
		return err
	}
	if opts.json {
		return a.printJSON(struct {
			Repo           string         `json:"repo"`
			ProjectURL     string         `json:"project_url"`
			CreatedProject bool           `json:"created_project"`
			QueueLabel     string         `json:"queue_label"`
			CreatedLabels  []string       `json:"created_labels"`
			Written        []string       `json:"written"`
			Notes          []string       `json:"notes"`
			ImportNotes    []persona.Note `json:"import_notes,omitempty"`
			DayUSD         float64        `json:"day_usd"`
			Payer          string         `json:"payer,omitempty"`
		}{
			report.Config.Repos[0].String(), report.ProjectURL, report.CreatedProject, report.Config.Queue.Label,
			append([]string{}, report.CreatedLabels...), append([]string{}, report.Written...), append([]string{}, report.Notes...),
			report.ImportNotes, report.Config.Limits.Day.USD, report.Payer,
		})
	}
	printInit(a, src, report)
	return nil
}

func printInit(a *app, src config.Source, report setup.Report) {
	cfg, repo := report.Config, report.Config.Repos[0]
	var rows [][]string
	row := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	row("Repository", repo.String())
	if report.CreatedProject {
		report.ProjectURL += " (created)"
	}
	row("Project", report.ProjectURL)
	todo := strings.Join(cfg.Status.Todo, " or ")
	if cfg.Project != nil {
		columns := todo + " → " + cfg.Status.InProgress
		if cfg.Status.InReview != "" {
			columns += " → " + cfg.Status.InReview
		}
		row("Columns", columns+" → "+cfg.Status.Done)
	}
	row("Harness", repo.Harness)
	row("Paid by", cmp.Or(report.Payer, "whichever account the agent uses; `hb doctor` checks its login"))
	row("Day's limit", fmt.Sprintf("%s and %s; change it with `hb config set limits.day.usd DOLLARS`", job.Dollars(cfg.Limits.Day.USD), job.Plural(cfg.Limits.Day.Sessions, "session")))
	row("Setup", repo.Setup)
	row("Verify", repo.Verify)
	row("Reviewed by", cfg.Review)
	row("New labels", strings.Join(report.CreatedLabels, ", "))
	row("Wrote", strings.Join(report.Written, ", "))
	a.printTable(rows)
	printImportNotes(a, report.ImportNotes)

	if len(report.Notes) > 0 {
		a.printf("\n%s\n", strings.Join(report.Notes, "\n"))
	}
	steps := []string{fmt.Sprintf("Read the files in %s, and commit them.", src.Name)}
	switch label := cfg.Queue.Label; {
	case cfg.Project == nil:
		steps = append(steps, fmt.Sprintf("Ask for work in a comment on any issue: `%s backend fix this`", cfg.Summons.Trigger))
	case label != "":
		steps = append(steps, fmt.Sprintf("Queue an issue: give it the label %s (`gh issue edit NUMBER --add-label %s`) and put it in %s. hb leaves all others alone.", label, config.Quote(label), todo))
	case cfg.Queue.Assignee != "":
		steps = append(steps, fmt.Sprintf("Queue an issue: assign it to %s and put it in %s. hb leaves all others alone.", cfg.Queue.Assignee, todo))
	default:
		steps = append(steps, fmt.Sprintf("Queue an issue: add it to the Project, in %s.", todo))
	}
	steps = append(steps, "See what hb would take: `hb beat --dry-run`", "Work it: `hb beat`")
	a.printf("\nNext:\n")
	for i, step := range steps {
		a.printf("  %d. %s\n", i+1, step)
	}
}
