// Package persona loads, checks, routes and creates personas.
package persona

import (
	"cmp"
	"slices"

	"hb/internal/config"
	"hb/internal/job"
	"hb/templates"
)

// Persona is one folder under .hb/personas.
type Persona struct {
	Name          string
	Description   string
	Label         string // empty only on the default persona
	Default       bool
	EscalatesTo   string // empty: the people on the board
	Access        job.Access
	PlanFirst     bool
	Harness       string
	Command       []string
	Models        map[string]string // by harness
	Effort        string
	MaxTurns      int
	RequiredTools []string
	MCP           []Server
	Args          map[string]config.Argv // by harness
	SettingsFiles map[string]string      // by harness, in the persona's folder

	settings map[string]string // the text of SettingsFiles

	Soul  string // SOUL.md
	Tools string // TOOLS.md
}

// HarnessIn is the persona's own harness, or else the repository's.
func (p Persona) HarnessIn(cfg *config.Config, in job.Repo) string {
	repo, _ := cfg.Find(in.String())
	return cmp.Or(p.Harness, repo.Harness)
}

// Team is every persona of a repository, sorted by name. One is the default.
type Team []Persona

// Find returns the persona with that name.
func (t Team) Find(name string) (Persona, bool) {
	for _, p := range t {
		if job.SameName(p.Name, name) {
			return p, true
		}
	}
	return Persona{}, false
}

// Generalist works a request that names only a harness, unless the team has a persona of that name.
const Generalist = "generalist"

// Get returns the persona with that name, or else the built-in one: for any name but triage, one with no role.
func (t Team) Get(name string) Persona {
	if p, found := t.Find(name); found {
		return p
	}
	if name == config.TriagePersona {
		return Persona{Name: name, Access: job.Read, MaxTurns: 30, Soul: templates.TriageSoul}
	}
	return Persona{Name: name, Access: job.Write, MaxTurns: DefaultMaxTurns}
}

// Route returns the persona for an issue with these labels: the default one,
// unless exactly one persona's label is among them.
func (t Team) Route(labels []string) Persona {
	var fallback Persona
	var named []Persona
	for _, p := range t {
		if p.Default {
			fallback = p
		}
		if p.Label != "" && job.HasName(labels, p.Label) {
			named = append(named, p)
		}
	}
	if len(named) == 1 {
		return named[0]
	}
	return fallback
}

// HasLabel reports whether a persona has that label.
func (t Team) HasLabel(label string) bool {
	return slices.ContainsFunc(t, func(p Persona) bool { return job.SameName(p.Label, label) })
}

// Names lists the personas' names.
func (t Team) Names() []string {
	names := make([]string, len(t))
	for i, p := range t {
		names[i] = p.Name
	}
	return names
}
