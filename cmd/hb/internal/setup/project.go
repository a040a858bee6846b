package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// board is the Project that init settled on.
type board struct {
	github.SetupProject // without an ID until it is created
	name                config.Project
	// fresh means that it is init's to shape: it is yet to be created, or an
	// earlier run created it and nobody has used it since.
	fresh bool
}

// chooseBoard reads, and writes nothing.
func (r *run) chooseBoard(ctx context.Context) (board, error) {
	if r.NoProject {
		return board{}, nil
	}
	if r.Project != "" {
		name, err := config.ParseProject(r.Project, r.repo.Host)
		if err != nil {
			return board{}, &config.Error{Key: "--project", Problem: err.Error(), Remedy: "write OWNER/NUMBER or the Project's URL"}
		}
		return readBoard(ctx, r.client, name, config.Error{Key: "--project"})
	}

	title := cmp.Or(strings.TrimSpace(r.Title), r.repo.Name+" (hb)")
	linked := r.remote.Projects
	own := slices.IndexFunc(linked, func(p github.LinkedProject) bool { return job.SameName(p.Title, title) })
	chosen := own
	if own < 0 && !r.CreateProject {
		var err error
		chosen, err = r.askProject(title)
		if err != nil {
			return board{}, err
		}
	}
	if chosen < 0 {
		// The number stands in for the real one while the config is checked.
		return board{SetupProject: github.SetupProject{Title: title}, name: config.Project{Owner: r.repo.Owner, Number: 1}, fresh: true}, nil
	}
	b, err := readBoard(ctx, r.client, config.Project{Owner: linked[chosen].Owner, Number: linked[chosen].Number}, config.Error{})
	columns := b.Field("Status").Names()
	b.fresh = chosen == own && b.Items == 0 && (sameNames(columns, "Todo", "In Progress", "Done") || sameNames(columns, "Todo", "In Progress", "In Review", "Done"))
	return b, err
}

func sameNames(names []string, want ...string) bool {
	return slices.EqualFunc(names, want, job.SameName)
}

// askProject returns the position of a linked Project, or -1 for a new one.
func (r *run) askProject(title string) (int, error) {
	var options []string
	for _, p := range r.remote.Projects {
		options = append(options, fmt.Sprintf("%s/%d (%s)", p.Owner, p.Number, p.Title))
	}
	all := append(slices.Clone(options), fmt.Sprintf("Create the Project %q", title))
	proposal := ""
	if len(options) <= 1 {
		proposal = all[0]
	}
	answer, err := r.ask.Choose("Which Project holds the work? For one that is not listed, pass --project.", all, proposal)
	if err == nil && answer == "" {
		err = &config.Error{
			Problem: fmt.Sprintf("%s has several Projects: %s", r.repo, strings.Join(options, ", ")),
			Remedy:  "pass --project OWNER/NUMBER, or --create-project",
		}
	}
	return slices.Index(options, answer), err
}

// readBoard blames a Project that cannot be used on the file or flag in mistake.
func readBoard(ctx context.Context, client *github.Client, name config.Project, mistake config.Error) (board, error) {
	p, err := client.SetupProject(ctx, name.Owner, name.Number)
	switch {
	case github.Is(err, github.NotFound):
		mistake.Problem = fmt.Sprintf("there is no Project %s that this token can see", name)
		mistake.Remedy = fmt.Sprintf("check it with `gh project list --owner %s`; a fine-grained token cannot reach a user's Projects", name.Owner)
	case err != nil:
		return board{}, err
	case p.Closed:
		mistake.Problem, mistake.Remedy = fmt.Sprintf("the Project %s is closed", name), "reopen it, or name another"
	case p.Field("Status").ID == "":
		mistake.Problem, mistake.Remedy = fmt.Sprintf("the Project %s has no Status field", name), "add a single-select field of that name"
	default:
		return board{SetupProject: p, name: name}, nil
	}
	return board{}, &mistake
}

// link lists an existing Project on the repository's page, which GitHub allows only under one owner.
func (r *run) link(ctx context.Context, b board) error {
	linked := slices.ContainsFunc(r.remote.Projects, func(p github.LinkedProject) bool { return p.Number == b.name.Number })
	if linked || !job.SameName(b.name.Owner, r.repo.Owner) {
		return nil
	}
	return r.client.LinkProject(ctx, r.remote, b.ID)
}

// checkColumns finds the columns that a config names and its Project lacks.
func (b board) checkColumns(file string, s config.Status) error {
	columns := b.Field("Status").Names()
	var errs []error
	check := func(key string, names ...string) {
		for _, name := range names {
			if name != "" && !job.HasName(columns, name) {
				errs = append(errs, &config.Error{File: file, Key: key, Problem: fmt.Sprintf("the Project has no column %q", name), Remedy: config.Suggest(name, columns)})
			}
		}
	}
	check("status.todo", s.Todo...)
	check("status.in_progress", s.InProgress)
	check("status.in_review", s.InReview)
	check("status.done", s.Done)
	return errors.Join(errs...)
}

// build creates a fresh board, or does what an earlier run left undone.
func (r *run) build(ctx context.Context, b *board) (err error) {
	if b.ID == "" {
		b.SetupProject, b.name.Number, err = r.client.CreateProject(ctx, r.remote, b.Title)
		if err != nil {
			return fmt.Errorf("creating the Project: %w", err)
		}
	}
	status := b.Field("Status")
	wanted := github.SelectField{ID: status.ID, Name: "Status", Options: []github.SelectOption{
		{Name: "Todo", Color: "GREEN", Description: "Ready for an agent"},
		{Name: "In Progress", Color: "YELLOW", Description: "Started"},
		{Name: "In Review", Color: "BLUE", Description: "Waits for a person's review"},
		{Name: "Done", Color: "PURPLE", Description: "Finished"},
	}}
	// GitHub's own options keep their IDs, which the Project's workflows refer to.
	for _, option := range status.Options {
		if i := job.IndexName(wanted.Names(), option.Name); i >= 0 {
			wanted.Options[i] = option
		} else {
			wanted.Options = append(wanted.Options, option)
		}
	}
	if len(wanted.Options) > len(status.Options) {
		if err := r.client.SaveField(ctx, b.ID, wanted); err != nil {
			return fmt.Errorf("adding the In Review column: %w", err)
		}
	}
	if b.Field("Priority").ID == "" {
		priority := github.SelectField{Name: "Priority", Options: []github.SelectOption{
			{Name: "Urgent", Color: "RED"}, {Name: "High", Color: "ORANGE"}, {Name: "Medium", Color: "YELLOW"}, {Name: "Low", Color: "GRAY"},
		}}
		if err := r.client.SaveField(ctx, b.ID, priority); err != nil {
			return fmt.Errorf("adding the Priority field: %w", err)
		}
	}
	return nil
}
