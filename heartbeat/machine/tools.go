package machine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"hb/internal/harness"
	"hb/internal/job"
	"hb/persona"
)

// ErrRunsOutsidersCode is a harness that cannot read a checkout without running or loading what is in it.
var ErrRunsOutsidersCode = errors.New("would run or load what outsiders send")

// Command is the argv of the command harness.
func (m *Machine) Command(j job.Job) []string {
	if p, _ := m.Team.Find(j.Persona); len(p.Command) > 0 {
		return p.Command
	}
	repo, _ := m.Config.Find(j.Ref.Repo.String())
	return repo.Command
}

// Lacks names a program or MCP server that the job needs and this machine does not have.
func (m *Machine) Lacks(j job.Job) error {
	info, known := harness.Describe(j.Harness)
	program, command := info.Program, m.Command(j)
	switch {
	case !known:
		return fmt.Errorf("there is no harness %q; use one of %s", j.Harness, strings.Join(harness.Names(), ", "))
	case j.Access == job.Untrusted && !info.Untrusted:
		return fmt.Errorf("triage cannot use %s, which %w; give the persona %q `harness: claude`, as docs/triage.md shows", j.Harness, ErrRunsOutsidersCode, j.Persona)
	case program == "" && len(command) == 0:
		return fmt.Errorf("the command harness has nothing to run; set `command` in %s", m.Config.File)
	case program == "":
		program = command[0]
	}
	p := m.Team.Get(j.Persona)
	for _, tool := range append([]string{program}, p.RequiredTools...) {
		err := lacksProgram(tool)
		if name, isServer := persona.ServerIn(tool); isServer {
			err = m.lacksServer(j, p, name)
		}
		if err != nil {
			return fmt.Errorf("%s needs %w", p.Name, err)
		}
	}
	return nil
}

func lacksProgram(name string) error {
	if inWorkspace := strings.Contains(name, "/") && !filepath.IsAbs(name); inWorkspace {
		return nil
	}
	if _, err := exec.LookPath(name); err != nil {
		return fmt.Errorf("%s, which is not on this machine's PATH; install it", name)
	}
	return nil
}

// lacksServer looks for an MCP server in files, and starts nothing.
func (m *Machine) lacksServer(j job.Job, p persona.Persona, name string) error {
	for _, server := range p.MCP {
		if !job.SameName(server.Name, name) {
			continue
		}
		for _, variable := range server.Env {
			if os.Getenv(variable) == "" {
				return fmt.Errorf("%s for the MCP server %s; set that variable where hb runs", variable, name)
			}
		}
		if server.URL != "" {
			return nil
		}
		return lacksProgram(server.Command[0])
	}
	var checkout string
	if m.Config.Repos[0].Is(j.Ref.Repo.String()) {
		checkout = m.Checkout
	}
	if harness.LacksServer(j.Harness, name, checkout) {
		return fmt.Errorf("the MCP server %q, which %s does not have on this machine; add it under `mcp` in the persona's config.yaml", name, j.Harness)
	}
	return nil
}
