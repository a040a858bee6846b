package harness

import (
	"embed"
	"io/fs"
	"os"

	"hb/internal/environ"
	"hb/internal/job"
)

// An mcpEntry is a server as Claude Code, Gemini CLI and OpenClaw spell it in JSON.
type mcpEntry struct {
	Type      string            `json:"type,omitempty"`      // Claude Code's
	Transport string            `json:"transport,omitempty"` // OpenClaw's
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	URL       string            `json:"url,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
}

// newMCPEntry writes each of the server's variables as spell does.
func newMCPEntry(s job.MCPServer, spell func(variable string) string) mcpEntry {
	if s.URL != "" {
		entry := mcpEntry{URL: s.URL}
		if len(s.Env) > 0 {
			entry.Headers = map[string]string{"Authorization": "Bearer " + spell(s.Env[0])}
		}
		return entry
	}
	entry := mcpEntry{Command: s.Command[0], Args: s.Command[1:], Env: map[string]string{}}
	for _, name := range s.Env {
		entry.Env[name] = spell(name)
	}
	return entry
}

// byReference leaves it to the harness to fill in a variable's value.
func byReference(variable string) string { return "${" + variable + "}" }

// An mcpSwitch is a server's entry in settings that can turn it off.
type mcpSwitch struct{ Enabled *bool }

func (s mcpSwitch) on() bool { return s.Enabled == nil || *s.Enabled }

// An mcpUser can name the MCP servers that the user's own settings and the
// repository's give a session, from their files alone.
type mcpUser interface {
	servers(env environ.List, repo fs.FS) []string
}

// LacksServer reports whether neither the user's settings nor the checkout, if
// there is one, give the named harness that MCP server. What hb cannot look into lacks nothing.
func LacksServer(name, server, checkout string) bool {
	var repo fs.FS = embed.FS{}
	if checkout != "" {
		repo = os.DirFS(checkout)
	}
	a, _ := find(name)
	user, ok := a.(mcpUser)
	return ok && !job.HasName(user.servers(environ.Own("HOME"), repo), server)
}

// serverVariables names what the harness gets only for the persona's MCP servers, and keeps from its shell.
func (t turn) serverVariables() []string {
	var names []string
	for _, server := range t.Tuning.MCP {
		for _, name := range server.Env {
			if t.Sandbox.Env.Get(name) == "" {
				names = append(names, name)
			}
		}
	}
	return names
}
