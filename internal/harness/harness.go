// Package harness runs one bounded session of a coding agent and turns what it
// prints into events, usage and a checked result.
//
// Each harness has an adapter in a folder of its own, which knows how to start that program and
// how to read it. Limits, the wrap-up turn and the fall-back from a failed resume are the same for all.
package harness

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/harness/claude"
	"hb/internal/harness/codex"
	"hb/internal/harness/command"
	"hb/internal/harness/gemini"
	"hb/internal/harness/openclaw"
	"hb/internal/harness/opencode"
	"hb/internal/job"
)

// The types that callers share with the adapters.
type (
	Request  = adapter.Request
	Limits   = adapter.Limits
	Pricing  = adapter.Pricing
	Info     = adapter.Info
	Provider = adapter.Provider
)

func adapters() []adapter.Adapter {
	return []adapter.Adapter{
		claude.Adapter{},
		codex.Adapter{},
		opencode.Adapter{},
		gemini.Adapter{},
		openclaw.Adapter{},
		command.Adapter{},
	}
}

func find(name string) (adapter.Adapter, error) {
	i := job.IndexName(Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no harness %q: use one of %s", name, strings.Join(Names(), ", "))
	}
	return adapters()[i], nil
}

// Names lists the harnesses, in order of preference.
func Names() []string {
	var names []string
	for _, a := range adapters() {
		names = append(names, a.Info().Name)
	}
	return names
}

// Describe says what the named harness needs and can do.
func Describe(name string) (adapter.Info, bool) {
	a, err := find(name)
	if err != nil {
		return adapter.Info{}, false
	}
	return a.Info(), true
}

// Installed lists the harnesses whose program is on the PATH.
func Installed() []string {
	var names []string
	for _, a := range adapters() {
		if _, err := exec.LookPath(a.Info().Program); err == nil {
			names = append(names, a.Info().Name)
		}
	}
	return names
}

// Input is the text that the agent would get, or nothing for an unknown harness.
func Input(r adapter.Request) string {
	a, err := find(r.Harness)
	if err != nil {
		return ""
	}
	return adapter.Paragraphs(a.Input(adapter.Turn{Request: r}))
}

// Logins returns the text of each harness's credential files, so that it can be masked.
func Logins() []string {
	var texts []string
	for _, a := range adapters() {
		for _, path := range a.Logins(environ.Own("HOME")) {
			texts = append(texts, string(adapter.ReadState(path)))
		}
	}
	return texts
}

// LacksServer reports whether neither the user's settings nor the checkout, if
// there is one, give the named harness that MCP server. What hb cannot look into lacks nothing.
func LacksServer(name, server, checkout string) bool {
	var repo fs.FS = embed.FS{}
	if checkout != "" {
		repo = os.DirFS(checkout)
	}
	a, _ := find(name)
	user, ok := a.(adapter.MCPUser)
	return ok && !job.HasName(user.Servers(environ.Own("HOME"), repo), server)
}
