package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"text/template"

	"github.com/google/renameio/v2"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/internal/github"
	"hb/persona"
	"hb/templates"
)

// Answers is what a new config.yaml says. Repo, Project, Status and Harness are required.
type Answers struct {
	Repo       job.Repo
	Project    config.Project
	Board      []string
	QueueLabel string
	Assignee   string // the queue, if there is no label
	Status     config.Status
	Harness    string
	Command    []string
	Setup      string
	Verify     string
	Env        []string
}

// RepoName leaves the host out only where every machine would supply the same one.
func (a Answers) RepoName() string {
	if a.Repo.Host == "github.com" && config.DefaultHost() == a.Repo.Host {
		return a.Repo.String()
	}
	return a.Repo.Host + "/" + a.Repo.String()
}

// contents is a .hb folder as it will be, checked and not yet written.
type contents struct {
	config   *config.Config
	team     persona.Team
	text     string // of config.yaml, if there is none yet
	starters []persona.Folder
}

// Write gives a checkout a .hb folder with the starter personas. It keeps every
// file that is already there.
func Write(checkout string, a Answers) error {
	src := config.OnDisk(checkout)
	c, err := prepare(src, a, nil)
	if err == nil {
		_, err = c.write(src)
	}
	return err
}

// prepare uses the answers only if src has no config. An import, if not nil, takes the place of the starters.
func prepare(src config.Source, a Answers, im *persona.Import) (c contents, err error) {
	from := src
	if !configured(src) {
		var text strings.Builder
		t := template.New("config").Funcs(template.FuncMap{"quote": config.Quote, "list": config.QuoteList})
		if err := template.Must(t.Parse(templates.StarterConfig)).Execute(&text, a); err != nil {
			return c, err
		}
		c.text = adoptSettings(src, text.String(), im)
		from.FS = fstest.MapFS{config.FileName: {Data: []byte(c.text)}}
	}
	if c.config, err = config.Load(from); err != nil {
		return c, err
	}
	if im != nil {
		if c.text == "" {
			noteSettingsLeft(im)
		}
		c.starters, c.team, err = im.Fit(src, c.config)
		return c, err
	}
	if c.starters, err = persona.Starters(src); err != nil {
		return c, err
	}
	c.team, err = persona.With(src, c.config, c.starters...)
	return c, err
}

func configured(src config.Source) bool {
	// A misnamed config counts, so that loading asks for it to be renamed.
	return slices.ContainsFunc([]string{config.FileName, "config.yml"}, func(name string) bool {
		_, err := fs.Lstat(src.FS, name)
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// write returns what it added.
func (c contents) write(src config.Source) (written []string, err error) {
	if c.text != "" {
		if err := os.MkdirAll(src.Dir, 0o777); err != nil {
			return nil, err
		}
		if err := renameio.WriteFile(filepath.Join(src.Dir, config.FileName), []byte(c.text), 0o666, renameio.WithTempDir(src.Dir)); err != nil {
			return nil, err
		}
		written = append(written, src.Path(config.FileName))
	}
	for _, folder := range c.starters {
		if err := folder.Write(src); err != nil {
			return written, err
		}
		written = append(written, src.Path(path.Join(persona.Dir, folder.Name)))
	}
	return written, nil
}

// Labels lists hb's own labels, the queue's and the personas'.
func Labels(cfg *config.Config, team persona.Team) []github.Label {
	labels := []github.Label{
		{Name: cfg.Labels.Working, Color: "fbca04", Description: "An agent is working on this now"},
		{Name: cfg.Labels.Blocked, Color: "d93f0b", Description: "An agent waits for an answer; reply to wake it"},
		{Name: cfg.Labels.Plan, Color: "5319e7", Description: "An agent's plan waits for /hb approve"},
		{Name: cfg.Labels.PlanFirst, Color: "d4c5f9", Description: "Ask for a plan before any change"},
	}
	if cfg.Queue.Label != "" {
		labels = append(labels, github.Label{Name: cfg.Queue.Label, Color: "0e8a16", Description: "Queued for an agent"})
	}
	for _, p := range team {
		if p.Label != "" {
			labels = append(labels, PersonaLabel(p))
		}
	}
	return labels
}

// PersonaLabel is the label that sends issues to p.
func PersonaLabel(p persona.Persona) github.Label {
	return github.Label{Name: p.Label, Color: "1d76db", Description: p.Description}
}

// EnsureLabels gives every configured repository these labels, and returns the
// names of those that one of them lacked.
func EnsureLabels(ctx context.Context, client *github.Client, cfg *config.Config, labels ...github.Label) (created []string, err error) {
	for _, repo := range cfg.Repos {
		for _, label := range labels {
			_, isNew, err := client.EnsureLabel(ctx, repo.Repo, label)
			if err != nil {
				return created, fmt.Errorf("creating the label %q in %s: %w", label.Name, repo, err)
			}
			if isNew && !job.HasName(created, label.Name) {
				created = append(created, label.Name)
			}
		}
	}
	return created, nil
}
