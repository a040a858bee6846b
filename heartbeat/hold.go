package heartbeat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/pause"
	"hb/heartbeat/queue"
	"hb/persona"
)

// hold keeps back a session that may not start on this machine now, and gives
// any other its budget. Until the records are fresh, only a spent day counts.
func (s *search) hold(c *candidate, fresh bool) {
	j := c.job
	if s.Persona != "" && j.Persona != s.Persona {
		c.skip = &job.Skip{Standing: job.Ready, Why: "it is for " + j.Persona}
		return
	}
	if p, hushed := s.hushed(c, fresh); hushed {
		c.skip, c.held = &job.Skip{Standing: job.Ready, Why: p.String()}, true
		s.held = s.held || !s.Quiet.Readers // a reader's item may be further down
		return
	}
	if p, paused := pause.Find(s.pauses, pause.Harness(j.Harness), pause.Repo(j.Ref.Repo)); paused {
		c.skip = &job.Skip{Standing: job.Ready, Why: p.String()}
	} else if c.lacks = s.lacks(j); c.lacks != nil {
		c.skip = &job.Skip{Standing: job.Ready, Why: c.lacks.Error()}
	} else if s.budget(c); c.skip != nil && c.skip.Until.IsZero() && !fresh {
		c.skip = nil
	}
	c.held = c.skip != nil
	s.held = s.held || c.held
}

// holdLead is hold for a job that is not the board's, whose turn it does not end.
func (s *search) holdLead(c *candidate) {
	held := s.held
	s.hold(c, true)
	s.held = held
}

func (s *search) budget(c *candidate) {
	last := job.Session{Run: "~", Source: c.job.Source, Started: s.GitHub.Now()} // behind every session that has begun
	c.budget, c.skip = queue.Budget(last, s.notes.Day, c.tally(), s.Config)
}

// tally is what counts against the session's budget. A person's own request starts afresh.
func (c *candidate) tally() job.Tally {
	if c.job.Summons != nil {
		return job.Tally{}
	}
	return c.woken.Tally
}

// command is the argv of the command harness.
func (r *Runner) command(j job.Job) []string {
	if p, _ := r.Team.Find(j.Persona); len(p.Command) > 0 {
		return p.Command
	}
	repo, _ := r.Find(j.Ref.Repo.String())
	return repo.Command
}

// lacks names a program or MCP server that the job needs and this machine does not have.
func (r *Runner) lacks(j job.Job) error {
	info, known := harness.Describe(j.Harness)
	program, command := info.Program, r.command(j)
	switch {
	case !known:
		return fmt.Errorf("there is no harness %q; use one of %s", j.Harness, strings.Join(harness.Names(), ", "))
	case program == "" && len(command) == 0:
		return fmt.Errorf("the command harness has nothing to run; set `command` in %s", r.File)
	case program == "":
		program = command[0]
	}
	p := r.Team.Get(j.Persona)
	for _, tool := range append([]string{program}, p.RequiredTools...) {
		err := lacksProgram(tool)
		if name, isServer := persona.ServerIn(tool); isServer {
			err = r.lacksServer(j, p, name)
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
func (r *Runner) lacksServer(j job.Job, p persona.Persona, name string) error {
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
	if r.Repos[0].Is(j.Ref.Repo.String()) {
		checkout = r.Checkout
	}
	if harness.LacksServer(j.Harness, name, checkout) {
		return fmt.Errorf("the MCP server %q, which %s does not have on this machine; add it under `mcp` in the persona's config.yaml", name, j.Harness)
	}
	return nil
}
