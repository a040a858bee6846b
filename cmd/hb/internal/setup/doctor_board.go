package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// This file holds the checks for a beat that would find no work, and not say why.

// mostCompared is how many of the board's items are read without a filter.
const mostCompared = 1000

// checkProject returns the board, or zero if there is none to work from.
func (d *doctor) checkProject(ctx context.Context) job.Board {
	if d.config.Project == nil {
		d.ok("project", "none is configured, so no work comes from a board")
		return job.Board{}
	}
	b, err := readBoard(ctx, d.machine.GitHub.For(d.config.Project.Owner), *d.config.Project, config.Error{File: d.config.File, Key: "project"})
	if !d.passes("project", err, "give the token access to the Project") {
		return job.Board{}
	}
	d.ok("project", "%s, %q", d.config.Project, b.Title)
	if !d.passes("columns", b.checkColumns(d.config.File, d.config.Status), "add the column, or correct `status` in the config") {
		return job.Board{}
	}
	d.ok("columns", "%s", strings.Join(b.Field("Status").Names(), ", "))
	d.checkWorkflows(b)
	return d.checkSurvey(ctx)
}

// checkWorkflows names those that work against hb. GitHub does not show which column a workflow sets.
func (d *doctor) checkWorkflows(b board) {
	status, fights := d.config.Status, false
	warn := func(name string, applies bool, does string) {
		if applies && job.HasName(b.Workflows, name) {
			fights = true
			d.note(Warn, "workflows", fmt.Sprintf("%q %s", name, does), "hb copes with it; to avoid it, turn it off under Workflows on the Project's page")
		}
	}
	columns := b.Field("Status").Names()
	warn("Pull request linked to issue", status.InReview != "", "takes a card out of review until the next beat")
	warn("Auto-close issue", !d.config.CloseOnDone, "closes the issues that hb has only answered")
	warn("Item added to project", !status.IsTodo(columns[0]), "may put new sub-issues in "+columns[0]+" until the next beat")
	if !fights {
		d.ok("workflows", "none of the Project's own works against hb")
	}
}

// checkSurvey compares what a beat's filter finds with what is on the board. GitHub reports no error for a filter that it misreads.
func (d *doctor) checkSurvey(ctx context.Context) job.Board {
	cfg := d.config
	filter, columns := github.Filter{Label: cfg.Queue.Label}, slices.Concat(cfg.Status.Todo, cfg.Status.Started())
	for _, repo := range cfg.Repos {
		filter.Repos = append(filter.Repos, repo.Repo)
	}
	board, found, err := d.readLane(ctx, filter, github.Lane{Columns: columns, OpenOnly: true})
	if !d.passes("survey", err, "give the token access to the Project's items") {
		return job.Board{}
	}
	_, all, err := d.readLane(ctx, filter, github.Lane{})
	if !d.passes("survey", err, "give the token access to the Project's items") {
		return job.Board{}
	}
	var missed, foreign, unlabelled []job.Item
	for _, it := range all {
		_, configured := cfg.Find(it.Repo.String())
		switch {
		case !it.Open || !job.HasName(columns, it.Status):
		case !configured:
			foreign = append(foreign, it)
		case cfg.Queue.Label != "" && !job.HasName(it.Labels, cfg.Queue.Label):
			unlabelled = append(unlabelled, it)
		case !slices.ContainsFunc(found, func(other job.Item) bool { return other.ID == it.ID }):
			missed = append(missed, it)
		}
	}
	switch {
	case len(missed) > 0:
		d.note(Fail, "survey", fmt.Sprintf("GitHub's filter misses %s on the board, such as %s, so no beat would see them", job.Plural(len(missed), "issue"), missed[0].Ref),
			"if they have just changed, try again in some minutes; otherwise take unusual characters out of the names of the columns and the queue's label")
	case len(found) == 0 && len(unlabelled) > 0:
		d.note(Warn, "survey", fmt.Sprintf("no issue in hb's columns has the label %s, so a beat finds no work", cfg.Queue.Label), "add it to one, such as "+unlabelled[0].String())
	case len(found) == 0 && len(foreign) > 0:
		d.note(Warn, "survey", fmt.Sprintf("the issues in hb's columns are all of other repositories, such as %s", foreign[0].Repo), "add that one to `repos` in the config")
	default:
		d.ok("survey", "the filter finds %s, and misses none", job.Plural(len(found), "issue"))
	}
	return board
}

func (d *doctor) readLane(ctx context.Context, filter github.Filter, lane github.Lane) (board job.Board, items []job.Item, err error) {
	project := d.config.Project
	lane.Size = 100
	for range mostCompared / lane.Size {
		found, err := d.machine.GitHub.Survey(ctx, github.Survey{Owner: project.Owner, Project: project.Number, Filter: filter, Lanes: []github.Lane{lane}})
		if err != nil {
			return board, nil, err
		}
		board, items, lane.After = found.Board, append(items, found.Pages[0].Items...), found.Pages[0].Next
		if lane.After == "" {
			break
		}
	}
	return board, items, nil
}

// checkReading reads the repository's latest issue and pull request, with every field that a beat asks for.
func (d *doctor) checkReading(ctx context.Context, repo job.Repo, board job.Board) {
	const fix = "let the token read the repository's issues and pull requests"
	client := d.machine.GitHub.For(repo.Owner)
	latest, err := client.Survey(ctx, github.Survey{Recent: []github.Recent{{Repo: repo, Size: 1}, {Repo: repo, Size: 1, Pulls: true}}})
	if !d.passes("reading", err, fix) {
		return
	}
	var read []string
	for _, a := range slices.Concat(latest.Recent[0].Changes, latest.Recent[1].Changes) {
		ref := job.Ref{Repo: repo, Number: a.Number}
		_, err := client.Issue(ctx, github.Reading{Ref: ref, IsPull: a.IsPull, Project: board.ID, Priority: board.Priority.Name, Parts: true})
		if !d.passes("reading", err, fix) {
			return
		}
		read = append(read, ref.String())
	}
	withheld := client.Withheld()
	for _, what := range withheld {
		d.note(Warn, "reading", fmt.Sprintf("the token may not read %s, so hb does without", what), "give it that access, or use a classic token or an App")
	}
	switch {
	case len(read) == 0:
		d.ok("reading", "%s has no issue or pull request to try yet", repo)
	case len(withheld) == 0:
		d.ok("reading", "%s, in full", strings.Join(read, " and "))
	}
}
