// Package setup prepares a repository and its Project for hb.
package setup

import (
	"context"
	"fmt"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
	"hb/persona"
)

// Options are the answers that were given as flags. What is nil or empty is worked out or asked.
type Options struct {
	Repo          string
	Project       string
	CreateProject bool
	NoProject     bool
	Title         string // of the Project to create
	Status        config.Status
	QueueLabel    *string
	Board         []string
	Harness       string
	Command       []string
	Setup, Verify *string
	DayUSD        *string
	PassKey       *bool
	Import        *bool // the checkout's githubclip or woterclip folder
}

// Report is what Init found and did.
type Report struct {
	Config         *config.Config
	ProjectURL     string
	CreatedProject bool
	CreatedLabels  []string
	Written        []string
	Payer          string // the account that pays for sessions, "" if that cannot be told
	Notes          []string
	ImportNotes    []persona.Note
}

// run is one Init.
type run struct {
	Options
	src    config.Source
	ask    Asker
	repo   job.Repo
	client *github.Client
	remote github.SetupRepo

	imported *persona.Import // nil without an import
	declined string          // the folder that was offered in vain
	assignee string          // the imported queue
}

// Init sets up the checkout that src belongs to. It asks and checks everything
// before its first write, and every write looks for its own result first, so it
// can be run again after a success or a failure. An existing config is obeyed,
// never changed.
func Init(ctx context.Context, src config.Source, opts Options, ask Asker) (Report, error) {
	if src.Checkout == "" {
		return Report{}, &config.Error{Problem: "not in a git repository", Remedy: "run `hb init` in a checkout of your repository"}
	}
	r := &run{Options: opts, src: src, ask: ask}
	if err := r.offerImport(); err != nil {
		return Report{}, err
	}
	if configured(src) {
		return r.repair(ctx)
	}
	repo, err := findRepo(ctx, git.Repo{Dir: src.Checkout}, opts.Repo)
	if err != nil {
		return Report{}, err
	}
	if err := r.connect(ctx, &config.Config{Repos: []config.Repo{{Repo: repo}}}, !r.NoProject); err != nil {
		return Report{}, err
	}
	r.adoptBoard()
	b, err := r.chooseBoard(ctx)
	if err != nil {
		return Report{}, err
	}
	answers, err := r.answer(ctx, b)
	if err != nil {
		return Report{}, err
	}
	c, err := prepare(src, answers, r.imported)
	if err != nil {
		return Report{}, err
	}
	if b.fresh {
		if err := r.build(ctx, &b); err != nil {
			return Report{}, unfinished(err)
		}
		answers.Project = b.name
		c, err = prepare(src, answers, r.imported)
		if err != nil {
			return Report{}, err
		}
	}
	report, err := r.finish(ctx, b, c)
	if err == nil && !b.fresh && !r.NoProject {
		// The link is for people: beats go by the config.
		if err := r.link(ctx, b); err != nil {
			report.Notes = append(report.Notes, fmt.Sprintf("hb will use the Project, but could not list it on the repository's page: %v", err))
		}
	}
	return report, err
}

// repair checks an existing config against GitHub, and adds what is missing.
func (r *run) repair(ctx context.Context) (Report, error) {
	c, err := prepare(r.src, Answers{}, r.imported)
	if err != nil {
		return Report{}, err
	}
	if err := r.connect(ctx, c.config, c.config.Project != nil); err != nil {
		return Report{}, err
	}
	var b board
	if file := r.src.Path(config.FileName); c.config.Project != nil {
		b, err = readBoard(ctx, r.client, *c.config.Project, config.Error{File: file, Key: "project"})
		if err != nil {
			return Report{}, err
		}
		if err := b.checkColumns(file, c.config.Status); err != nil {
			return Report{}, err
		}
	}
	return r.finish(ctx, b, c)
}

func (r *run) connect(ctx context.Context, cfg *config.Config, withProject bool) (err error) {
	repo := cfg.Repos[0].Repo
	r.repo = repo
	r.client, err = github.Open(cfg)
	if err != nil {
		return err
	}
	if !withProject {
		r.remote, _, err = r.client.For(repo.Owner).Access(ctx, repo, nil)
		return usable(repo, r.remote, err)
	}
	r.remote, err = r.client.SetupRepo(ctx, repo)
	if err := usable(repo, r.remote, err); err != nil || r.isApp() { // an App has permissions instead of scopes
		return err
	}
	return r.client.For(repo.Owner).CheckScopes(ctx)
}

// usable says why hb cannot work in a repository, given what reading it returned.
func usable(repo job.Repo, remote github.SetupRepo, err error) error {
	switch {
	case github.Is(err, github.NotFound):
		return fmt.Errorf("%s has no repository %s that this token can see; check the name, and the account with `gh auth status`", repo.Host, repo)
	case err != nil:
		return err
	case !repo.Is(remote.Name):
		return fmt.Errorf("%s is now %s; write the new name in the config, or pass it to a first `hb init` as --repo", repo, remote.Name)
	case remote.ReadOnly:
		return fmt.Errorf("%s may not push to %s, and hb must; use an account with write access, or pass --repo to `hb init` with a fork", remote.Viewer, repo)
	case !remote.HasIssues:
		return fmt.Errorf("%s has issues turned off; run `gh repo edit %[1]s --enable-issues`", repo)
	}
	return nil
}

func (r *run) isApp() bool { return job.IsBot(r.remote.Viewer) }

func (r *run) finish(ctx context.Context, b board, c contents) (report Report, err error) {
	report = Report{Config: c.config, ProjectURL: b.URL, CreatedProject: b.fresh}
	report.Written, err = c.write(r.src)
	if err != nil {
		return report, unfinished(err)
	}
	if r.remote.DefaultBranch != "" {
		if err := recordDefaultBranch(ctx, git.Repo{Dir: r.src.Checkout}, r.remote.DefaultBranch); err != nil {
			return report, unfinished(err)
		}
	}
	report.CreatedLabels, err = EnsureLabels(ctx, r.client, c.config, Labels(c.config, c.team)...)
	if err != nil {
		return report, unfinished(err)
	}
	report.Payer = payer(ctx, c.config.Repos[0].Harness, c.config.Repos[0].Env)
	report.Notes, report.ImportNotes = r.notes(ctx, b, c), importNotes(r.imported)
	return report, nil
}

func unfinished(err error) error {
	return fmt.Errorf("%w\nRun the same `hb init` again to finish; it repeats nothing that is done", err)
}
