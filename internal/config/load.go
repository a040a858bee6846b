package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"hb/internal/harness"
	"hb/internal/job"
)

// Load reads config.yaml, applies the HB_* variables and checks the result.
func Load(src Source) (*Config, error) { return loadWith(src, "HB") }

func loadWith(src Source, envPrefix string) (*Config, error) {
	text, err := src.Read(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := fs.Stat(src.FS, "config.yml"); err == nil {
			return nil, &Error{File: src.Path("config.yml"), Problem: "is not read", Remedy: "rename it to " + FileName}
		}
		return nil, &Error{File: src.Path(FileName), Problem: "not found", Remedy: "run `hb init` in the repository"}
	}
	if err != nil {
		return nil, err
	}
	d := &Decoder{File: src.Path(FileName), EnvPrefix: envPrefix, kept: src.kept}
	c := new(defaults())
	if !d.Decode(text, c) {
		return nil, d.Err()
	}
	switch {
	case c.Version > Version:
		// The other complaints would be about keys that the newer hb knows.
		d.mistakes = nil
		d.Fail("version", fmt.Sprintf("is %d, and this hb reads version %d", c.Version, Version), "upgrade hb")
		return nil, d.Err()
	case c.Version == 0:
		d.Fail("version", "is missing", fmt.Sprintf("add `version: %d`", Version))
	}

	c.File = d.File
	d.resolve(c)
	if err := d.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// resolve checks what the keys mean, tidies their values, and works out the fields that have no key.
func (d *Decoder) resolve(c *Config) {
	c.Repos = d.repos(c)
	c.NotifyTo = d.notifyTarget(c.Notify)
	c.Prices = d.prices(c.PriceEntries)
	c.ProtectedPaths = d.protectedPaths(c.ProtectedPaths, c.UnprotectedPaths)
	c.Sandbox = d.sandbox(c.Sandbox)
	c.RecordRefs = d.refPrefix(c.RecordRefs)
	if c.ProjectName != "" {
		project, err := ParseProject(c.ProjectName, c.Repos[0].Host)
		if err != nil {
			d.Fail("project", err.Error(), "write OWNER/NUMBER, such as acme/7, or the Project's URL")
		}
		c.Project = &project
	}
	for i, login := range c.Board {
		c.Board[i] = d.login("board", login, "-_/")
	}
	for i, login := range c.TrustedBots {
		c.TrustedBots[i] = strings.TrimSuffix(d.login("trusted_bots", login, "-_[]"), "[bot]") + "[bot]"
	}
	if c.Queue.Assignee != "" {
		c.Queue.Assignee = d.login("queue.assignee", c.Queue.Assignee, "-_[]")
	}
	// A file that lists its columns and omits this one describes a board without it.
	if _, listed := d.lines["status"]; !listed && c.Status.InReview == "" {
		c.Status.InReview = DefaultStatus().InReview
	}
	d.resolveApps(c)
	d.checkQueue(c.Queue)
	d.checkStatus(c.Status)
	d.checkLabels(c)
	d.checkSummons(c.Summons)
	c.Triage = d.triage(c.Triage, c)
	d.checkSchedule(c.Schedule)
	c.Quiet, c.Webhook = d.quiet(c.Quiet), d.webhook(c.Webhook, &c.Sandbox)
	c.Web = d.web(c.Web)
	c.Merge = d.merge(c.Merge, c.Review)
	d.checkLease(c.Limits.Lease)
}

// repos returns the top-level repository, then the entries of repos.
func (d *Decoder) repos(c *Config) []Repo {
	top := repoEntry{c.RepoName, &c.Base, &c.Harness, &c.Command, &c.Setup, &c.Verify, &c.Env, &c.SetupEnv, &c.Copy}
	first := d.repo("", top, Repo{Repo: job.Repo{Host: DefaultHost()}})
	repos := []Repo{first}
	for i, entry := range c.RepoEntries {
		path := fmt.Sprintf("repos[%d]", i)
		r := d.repo(path, entry, first)
		if r.Host != first.Host {
			d.Fail(path+".repo", fmt.Sprintf("is on %s, but repo is on %s", r.Host, first.Host), "give each host a config of its own")
		}
		if _, twice := (&Config{Repos: repos}).Find(r.String()); twice && r.Name != "" {
			d.Fail(path+".repo", r.String()+" is listed twice", "keep one; the top-level repo needs no entry")
		}
		repos = append(repos, r)
	}
	return repos
}

// repo returns r with what the entry sets.
func (d *Decoder) repo(path string, entry repoEntry, r Repo) Repo {
	key := func(name string) string { return joinKey(path, name) }
	name, err := ParseRepo(entry.Repo, r.Host)
	if err != nil {
		if entry.Repo == "" {
			err = errors.New("is missing")
		}
		d.Fail(key("repo"), err.Error(), "write it like `repo: acme/shop`")
		name.Host = r.Host
	}
	r.Repo = name
	if entry.Base != nil {
		r.Base = *entry.Base
	}
	if entry.Base != nil && r.Base != "" && !job.IsBranchName(r.Base) {
		d.Fail(key("base"), fmt.Sprintf("%q is not a branch's name", r.Base), "write it like develop or release/2.0")
	}
	if entry.Harness != nil {
		r.Harness = d.Choose(key("harness"), *entry.Harness, harness.Names())
	}
	if entry.Command != nil {
		r.Command = *entry.Command
	}
	if entry.Setup != nil {
		r.Setup = *entry.Setup
	}
	if entry.Verify != nil {
		r.Verify = *entry.Verify
	}
	if entry.Env != nil {
		r.Env = d.CheckVariables(key("env"), *entry.Env)
	}
	if entry.SetupEnv != nil {
		r.SetupEnv = d.CheckVariables(key("setup_env"), *entry.SetupEnv)
	}
	r.Copy = nil // one repository's secrets are not for another's agents
	if entry.Copy != nil {
		r.Copy = d.copyPaths(key("copy"), *entry.Copy)
	}
	if r.Harness == "command" && strings.Join(r.Command, "") == "" {
		d.Fail(key("command"), "is missing, and the command harness needs it", "add `command: [/path/to/agent]`")
	}
	return r
}
