package config

import (
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"hb/internal/job"
)

// Triage says what is drafted for the inbox.
type Triage struct {
	Enabled     bool          `yaml:"enabled" jsonschema:"draft answers to outsiders, which costs money"`
	Repos       []string      `yaml:"repos" jsonschema:"the configured repositories to triage; by default all"`
	Persona     string        `yaml:"persona" jsonschema:"who drafts; hb has a triage persona of its own"`
	Language    string        `yaml:"language" jsonschema:"adds a translation of each draft, which is never posted"`
	Since       string        `yaml:"since" jsonschema:"reach back to a date, or by a time such as 30d"`
	RemindAfter time.Duration `yaml:"remind_after" jsonschema:"how long a card waits before it notifies again"`
	Limits      TriageLimits  `yaml:"limits" jsonschema:"triage's own budget"`
}

// TriageLimits bound triage, apart from all other work.
type TriageLimits struct {
	Day  DayLimits `yaml:"day" jsonschema:"bounds on the last 24 hours"`
	Item int       `yaml:"item" jsonschema:"sessions on one item until someone answers it"`
}

// TriagePersona is built in, unless the team has one of that name.
const TriagePersona = "triage"

// Covers reports whether a configured repository is triaged.
func (t Triage) Covers(repo job.Repo) bool {
	return t.Enabled && (len(t.Repos) == 0 || job.HasName(t.Repos, repo.String()))
}

// From is the time from which changes are triaged, given when triage was switched on.
func (t Triage) From(on time.Time) (from time.Time, ok bool) {
	if day, err := time.Parse(time.DateOnly, t.Since); err == nil {
		return day, true
	}
	since := strings.ToLower(strings.ReplaceAll(t.Since, " ", ""))
	if days, err := strconv.ParseUint(strings.TrimSuffix(since, "d"), 10, 14); err == nil && strings.HasSuffix(since, "d") {
		return on.AddDate(0, 0, -int(days)), true
	}
	back, err := time.ParseDuration(since)
	return on.Add(-back), since == "" || err == nil && back > 0
}

// triageSwitch reads `triage: false`. Its opposite is refused, so that one spelling alone starts the spending.
func (d *Decoder) triageSwitch(key string, n *yaml.Node) {
	if on, ok := ParseBool(n.Value); on || !ok {
		d.Fail(key, "must be false, or hold keys with values", "to switch it on, write `triage: {enabled: true}`")
	}
}

func (d *Decoder) triage(t Triage, c *Config) Triage {
	if _, ok := t.From(time.Time{}); !ok {
		d.Fail("triage.since", "is neither a date nor a time back", "write it like 2026-12-01, 30d or 12h")
	}
	for i, name := range t.Repos {
		repo, err := ParseRepo(name, c.Repos[0].Host)
		if _, found := c.Find(repo.String()); err != nil || !found && len(c.Apps) == 0 {
			d.Fail("triage.repos", name+" is not a configured repository", "write it like acme/api, and add it under `repos` too")
		}
		t.Repos[i] = repo.String()
	}
	return t
}
