package adapter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/paths"
)

// A Provider is a place other than its maker's, such as a cloud, where a harness
// can be set to find its model. The harness's own login is of no use there.
type Provider struct {
	Name   string
	Switch string // the variable that chooses it
	// Settings are the variables, none of them secret, that go with the switch. A final * stands for any ending.
	Settings []string

	// Key is the variable of a key that is good only for the model, if there can be one.
	Key string
	// Credentials are variables that together make a login, and may open more than the model.
	Credentials []string
	// Files hold a login. Each is the variable that names one, or else a path in the home folder that starts with ~/.
	Files []string
	// Keyless is the variable that says that a gateway needs no login.
	Keyless string

	Env environ.List // what a session would have, once the provider is chosen
}

// A ProviderUser can be set to use a Provider.
type ProviderUser interface {
	// Provider is the one of a session whose allow-listed environment is env, or nil.
	Provider(env environ.List) *Provider
}

// ProviderOf is nil if the harness uses its own login.
func ProviderOf(a Adapter, env environ.List) *Provider {
	if user, can := a.(ProviderUser); can {
		return user.Provider(env)
	}
	return nil
}

// ChosenProvider is the first provider whose switch is on in hb's environment or in env, or nil.
func ChosenProvider(providers []Provider, env environ.List) *Provider {
	for _, p := range providers {
		if isOn(Passed(env, p.Switch)) {
			p.Env = slices.Concat(p.SettingsIn(os.Environ()), env)
			return &p
		}
	}
	return nil
}

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// SettingsIn keeps the variables that choose and set up the provider.
func (p Provider) SettingsIn(env environ.List) environ.List {
	names := slices.Concat([]string{p.Switch, p.Keyless}, p.Settings, p.Files)
	var kept environ.List
	for _, entry := range env {
		matches := func(name string) bool {
			return name != "" && strings.HasPrefix(entry, strings.TrimSuffix(name+"=", "*="))
		}
		if slices.ContainsFunc(names, matches) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// Passed names the variables of hb's own that a session gets for the provider, which may be nil.
func (p *Provider) Passed() []string {
	if p == nil {
		return nil
	}
	var names []string
	for _, entry := range p.SettingsIn(os.Environ()) {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

// LoginInVariables reports whether a session needs no file to be let in.
func (p Provider) LoginInVariables() bool {
	unset := func(name string) bool { return p.Env.Get(name) == "" }
	hasKey := p.Key != "" && !unset(p.Key)
	hasCredentials := len(p.Credentials) > 0 && !slices.ContainsFunc(p.Credentials, unset)
	return hasKey || hasCredentials || isOn(p.Env.Get(p.Keyless))
}

// LoginFiles lists those of Files that exist.
func (p Provider) LoginFiles() []string {
	var found []string
	for _, file := range p.Files {
		path := p.Env.Get(file)
		if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
			path = filepath.Join(p.Env.Get("HOME"), rest)
		}
		if paths.IsFile(path) {
			found = append(found, path)
		}
	}
	return found
}

// Remedy says how to give a session a login.
func (p Provider) Remedy() string {
	var variables []string
	if p.Key != "" {
		variables = append(variables, p.Key)
	}
	if len(p.Credentials) > 0 {
		variables = append(variables, strings.Join(p.Credentials, " and "))
	}
	var ways []string
	if len(variables) > 0 {
		ways = append(ways, strings.Join(variables, ", or ")+" under `env` in the config")
	}
	if len(p.Files) > 0 {
		ways = append(ways, "the file of your credentials in `sandbox.readable`")
	}
	return "name " + strings.Join(ways, ", or ")
}
