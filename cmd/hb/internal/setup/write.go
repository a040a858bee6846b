package setup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"text/template"

	"github.com/google/renameio/v2"

	"hb/internal/config"
	"hb/internal/job"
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
	Review     string // the persona that reviews pull requests, or "" for none
	Env        []string
	DayUSD     string // limits.day.usd, or "" for the default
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

// reviewer is the persona that a new config names in `review`.
const reviewer = "reviewer"

// prepare uses the answers only if src has no config. An import, if not nil, takes the place of the starters.
func prepare(src config.Source, a Answers, im *persona.Import) (contents, error) {
	// An imported team, or one that was there before, may have no reviewer. Only loading it tells.
	c, err := compose(src, a, im)
	if err != nil || c.text == "" {
		return c, err
	}
	if p, found := c.team.Find(reviewer); found {
		a.Review = p.Name
		err = c.configure(src, a, im)
	}
	return c, err
}

// configure loads the config, which it first makes from the answers if src has none.
func (c *contents) configure(src config.Source, a Answers, im *persona.Import) (err error) {
	from := src
	if !configured(src) {
		var text strings.Builder
		t := template.New("config").Funcs(template.FuncMap{"quote": config.Quote, "list": config.QuoteList})
		if err := template.Must(t.Parse(templates.StarterConfig)).Execute(&text, a); err != nil {
			return err
		}
		c.text = adoptSettings(src, text.String(), im)
		from.FS = fstest.MapFS{config.FileName: {Data: []byte(c.text)}}
	}
	c.config, err = config.Load(from)
	return err
}

func compose(src config.Source, a Answers, im *persona.Import) (c contents, err error) {
	if err := c.configure(src, a, im); err != nil {
		return c, err
	}
	if im != nil {
		if c.text == "" {
			noteSettingsLeft(im)
		}
		c.starters, c.team, err = im.Fit(src, c.config)
		return c, err
	}
	c.starters, err = persona.Starters(src)
	if err != nil {
		return c, err
	}
	fitModels(c.starters, c.config.Repos[0].Env)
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
