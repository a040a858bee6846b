package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"hb/internal/job"
)

// App is a GitHub App's installation on one owner.
type App struct {
	ID       int64    `yaml:"id" jsonschema:"the App ID on its settings page"`
	Key      string   `yaml:"key" jsonschema:"the file that holds its private key"`
	KeyEnv   string   `yaml:"key_env" jsonschema:"the name of the variable that holds its private key"`
	Owner    string   `yaml:"owner" jsonschema:"the organization or user that it is installed on"`
	Discover []string `yaml:"discover" jsonschema:"patterns for the installation's repositories that hb works in"`
}

// resolveApps checks the entries of apps, and keeps their keys from the agent.
func (d *Decoder) resolveApps(c *Config) {
	entries := c.Apps
	c.Apps = nil
	for i, app := range entries {
		key := fmt.Sprintf("apps[%d]", i)
		if app.ID == 0 {
			d.Fail(key+".id", "is missing", "copy the App ID from the App's settings page")
		}
		if app.Owner != "" {
			app.Owner = d.login(key+".owner", app.Owner, "-_")
		}
		app.Owner = cmp.Or(app.Owner, c.Repos[0].Owner)
		if _, twice := c.App(app.Owner); twice {
			d.Fail(key+".owner", app.Owner+" has an App already", "give each entry an owner of its own")
		}
		// Neither value is quoted, because it may be the key itself.
		switch {
		case (app.Key == "") == (app.KeyEnv == ""):
			d.Fail(key, "needs one of key and key_env", "name the private key's file in key, or its variable in key_env")
		case app.Key != "" && (strings.Contains(app.Key, "PRIVATE KEY") || len(app.Key) > 1024):
			d.Fail(key+".key", "is not a file's path", "keep the private key in a file outside the checkout, and name that")
		case app.Key != "":
			app.Key = d.machinePaths(key+".key", []string{app.Key})[0]
			c.Sandbox.Hidden = append(c.Sandbox.Hidden, app.Key)
		case !IsName(app.KeyEnv, "_"):
			d.Fail(key+".key_env", "is not a variable's name", "write the name alone, and set its value where hb runs")
		}
		app.Discover = d.patterns(key+".discover", app.Owner, app.Discover)
		c.Apps = append(c.Apps, app)
	}
	for _, repo := range c.Repos {
		d.KeepAppKeys("apps", c, slices.Concat(repo.Env, repo.SetupEnv))
	}
}

// KeepAppKeys records a mistake if one of these variables, which a workspace would get, holds an App's key.
func (d *Decoder) KeepAppKeys(key string, c *Config, passed []string) {
	for _, app := range c.Apps {
		if app.KeyEnv != "" && slices.Contains(passed, app.KeyEnv) {
			d.Fail(key, app.KeyEnv+" would hand an App's private key to code in the workspace", "remove it from env and setup_env")
		}
	}
}

// patterns returns them in lower case and without the owner.
func (d *Decoder) patterns(key, owner string, written []string) (patterns []string) {
	for _, text := range written {
		pattern := strings.TrimPrefix(strings.ToLower(text), strings.ToLower(owner)+"/")
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.Contains(pattern, "/") {
			d.Fail(key, fmt.Sprintf("%q is not a pattern for repositories of %s", text, owner), `write it like "api-*"`)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

// App returns the one that is installed on owner.
func (c *Config) App(owner string) (App, bool) {
	if i := slices.IndexFunc(c.Apps, func(a App) bool { return job.SameName(a.Owner, owner) }); i >= 0 {
		return c.Apps[i], true
	}
	return App{}, false
}

// Discover replaces app's discovered repositories with those of names that its
// patterns allow. Each is as an entry of repos that sets nothing.
func (c *Config) Discover(app App, names []string) {
	c.Repos = slices.DeleteFunc(c.Repos, func(r Repo) bool { return r.Discovered && r.Owner == app.Owner })
	for _, name := range names {
		r := c.Repos[0]
		r.Owner, r.Name, r.Copy, r.Discovered = app.Owner, name, nil, true
		allowed := slices.ContainsFunc(app.Discover, func(pattern string) bool {
			matched, _ := path.Match(pattern, strings.ToLower(name)) // loading has checked it
			return matched
		})
		if _, listed := c.Find(r.String()); allowed && !listed {
			c.Repos = append(c.Repos, r)
		}
	}
}

// Entry is app as an item of the list in the file.
func (a App) Entry() string {
	return fmt.Sprintf("{id: %d, owner: %s, key: %s}", a.ID, Quote(a.Owner), Quote(a.Key))
}

// AddApp appends app to the config on disk.
func AddApp(src Source, app App) error {
	text, err := src.Read(FileName)
	if err != nil {
		return err
	}
	doc, err := openDocument(src, text)
	if err != nil {
		return err
	}
	var entries []string
	if _, list := child(doc.root, "apps"); list != nil && len(resolve(list).Content) > 0 {
		entries = append(entries, strings.TrimSuffix(strings.TrimPrefix(spell(list), "["), "]"))
	}
	_, err = Set(src, "apps", "["+strings.Join(append(entries, app.Entry()), ", ")+"]", nil)
	return err
}
