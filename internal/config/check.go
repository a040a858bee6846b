package config

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"hb/internal/job"
)

// named is a name and the key that gives it.
type named struct{ key, name string }

// distinct records a mistake for each name that an earlier key has too.
func (d *Decoder) distinct(noun string, names []named) {
	for i, n := range names {
		for _, earlier := range names[:i] {
			if earlier.key != n.key && n.name != "" && job.SameName(earlier.name, n.name) {
				d.Fail(n.key, fmt.Sprintf("the %s %q is also %s", noun, n.name, earlier.key), "give each key a "+noun+" of its own")
			}
		}
	}
}

// checkQueue refuses `label: #ai`, a comment to YAML, which would give hb everyone's cards.
func (d *Decoder) checkQueue(q Queue) {
	for _, n := range []named{{"queue.label", q.Label}, {"queue.assignee", q.Assignee}} {
		if _, listed := d.lines[n.key]; listed && n.name == "" {
			d.Fail(n.key, "is empty", "name one, in quotes if it starts with #, or remove the key to take every issue")
		}
	}
}

func (d *Decoder) checkStatus(s Status) {
	var columns []named
	for _, todo := range s.Todo {
		columns = append(columns, named{"status.todo", todo})
	}
	if len(columns) == 0 {
		columns = append(columns, named{"status.todo", ""})
	}
	columns = append(columns, named{"status.in_progress", s.InProgress}, named{"status.done", s.Done})
	for _, c := range columns {
		if c.name == "" {
			d.Fail(c.key, "is empty", "name a column of the Project's Status field")
		}
	}
	d.distinct("column", append(columns, named{"status.in_review", s.InReview}))
}

func (c *Config) ownLabels() []named {
	labels := []named{
		{"labels.working", c.Labels.Working},
		{"labels.blocked", c.Labels.Blocked},
		{"labels.plan", c.Labels.Plan},
		{"labels.plan_first", c.Labels.PlanFirst},
	}
	if c.Queue.Label != "" {
		labels = append(labels, named{"queue.label", c.Queue.Label})
	}
	return labels
}

// LabelKey returns the key that gives a label a meaning to hb, or "".
func (c *Config) LabelKey(label string) string {
	for _, l := range c.ownLabels() {
		if job.SameName(l.name, label) {
			return l.key
		}
	}
	return ""
}

func (d *Decoder) checkLabels(c *Config) {
	labels := c.ownLabels()
	for _, l := range labels {
		d.CheckLabel(l.key, l.name)
	}
	d.distinct("label", labels)
}

func (d *Decoder) checkSchedule(spec string) {
	const remedy = `write five cron fields in quotes, such as "*/15 * * * *" (Sunday is 0)`
	// The parser panics on a time zone with nothing after it.
	if strings.Contains(spec, "TZ=") && !strings.Contains(spec, " ") {
		d.Fail("schedule", "has a time zone and no fields", remedy)
	} else if schedule, err := cron.ParseStandard(spec); err != nil {
		d.Fail("schedule", err.Error(), remedy)
	} else if schedule.Next(time.Now().UTC()).IsZero() {
		d.Fail("schedule", fmt.Sprintf("%q never comes", spec), "name a day that the month has")
	}
}

// checkLease refuses a lease that would run out under every session: GitHub's clock counts whole seconds.
func (d *Decoder) checkLease(lease time.Duration) {
	if lease < 2*time.Second {
		d.Fail("limits.lease", fmt.Sprintf("%v is too short to be renewed", lease), "write minutes, such as 10m")
	}
}

func (d *Decoder) login(key, text, punctuation string) string {
	login := strings.TrimPrefix(text, "@")
	if !IsName(login, punctuation) {
		d.Fail(key, fmt.Sprintf("%q is not a GitHub login", text), "write each login by itself, as in its profile's URL")
	}
	return login
}

// CheckVariables records a mistake for each name that hb cannot pass on, and returns names.
func (d *Decoder) CheckVariables(key string, names []string) []string {
	tokens := []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	for i, name := range names {
		switch {
		case !IsName(name, "_"):
			// The entry is not quoted, because it may be NAME=secret.
			d.Fail(key, fmt.Sprintf("entry %d is not a variable's name", i+1), "list names only, and set their values where hb runs")
		case name == WebhookSecretVariable:
			d.Fail(key, name+" would let code in the workspace forge webhooks", "remove it")
		case job.HasName(tokens, name):
			d.Fail(key, name+" would hand hb's GitHub access to code in the workspace",
				"remove it; for private packages, put a read-only token of another name in setup_env")
		}
	}
	return names
}

func (d *Decoder) copyPaths(key string, paths []string) []string {
	var clean []string
	for _, p := range paths {
		c := path.Clean(p)
		top, _, _ := strings.Cut(c, "/")
		if !filepath.IsLocal(c) || top == "~" {
			d.Fail(key, fmt.Sprintf("%q is outside the checkout", p), "write a path from the checkout's root, such as .env")
		} else if c == "." || strings.EqualFold(top, ".git") {
			d.Fail(key, fmt.Sprintf("%q would copy git's own files", p), "list the untracked files that the work needs, such as .env")
		}
		clean = append(clean, c)
	}
	return clean
}

func (d *Decoder) machinePaths(key string, paths []string) []string {
	var absolute []string
	for _, p := range paths {
		if p == "~" || strings.HasPrefix(p, "~/") {
			home, err := os.UserHomeDir()
			if err != nil {
				d.Fail(key, fmt.Sprintf("cannot expand %q: %v", p, err), "set HOME, or write the whole path")
			}
			p = home + p[1:]
		}
		if !filepath.IsAbs(p) {
			d.Fail(key, fmt.Sprintf("%q is not an absolute path", p), "start it with / or ~/")
		}
		if strings.ContainsAny(p, "*?") { // it would open or hide nothing, in silence
			d.Fail(key, fmt.Sprintf("%q has a wildcard", p), "name each file, or a folder, which covers all that is in it")
		}
		absolute = append(absolute, filepath.Clean(p))
	}
	return absolute
}

func (d *Decoder) refPrefix(text string) string {
	prefix := strings.TrimRight(text, "/")
	parts := strings.Split(prefix, "/")
	if parts[0] != "refs" || len(parts) < 2 || slices.ContainsFunc(parts, func(p string) bool { return !IsName(p, "-_") }) {
		d.Fail("record_refs", fmt.Sprintf("%q is not a prefix for git refs", text), "write it like refs/hb or refs/heads/hb-records")
	}
	return prefix
}
