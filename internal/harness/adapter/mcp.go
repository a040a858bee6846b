package adapter

import (
	"io/fs"

	"hb/internal/environ"
	"hb/internal/job"
)

// An MCPEntry is a server as Claude Code, Gemini CLI and OpenClaw spell it in JSON.
type MCPEntry struct {
	Type      string            `json:"type,omitempty"`      // Claude Code's
	Transport string            `json:"transport,omitempty"` // OpenClaw's
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	URL       string            `json:"url,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
}

// NewMCPEntry writes each of the server's variables as spell does.
func NewMCPEntry(s job.MCPServer, spell func(variable string) string) MCPEntry {
	if s.URL != "" {
		entry := MCPEntry{URL: s.URL}
		if len(s.Env) > 0 {
			entry.Headers = map[string]string{"Authorization": "Bearer " + spell(s.Env[0])}
		}
		return entry
	}
	entry := MCPEntry{Command: s.Command[0], Args: s.Command[1:], Env: map[string]string{}}
	for _, name := range s.Env {
		entry.Env[name] = spell(name)
	}
	return entry
}

// ByReference leaves it to the harness to fill in a variable's value.
func ByReference(variable string) string { return "${" + variable + "}" }

// An MCPSwitch is a server's entry in settings that can turn it off.
type MCPSwitch struct{ Enabled *bool }

func (s MCPSwitch) On() bool { return s.Enabled == nil || *s.Enabled }

// An MCPUser can name the MCP servers that the user's own settings and the
// repository's give a session, from their files alone.
type MCPUser interface {
	Servers(env environ.List, repo fs.FS) []string
}

// ServerVariables names what the harness gets only for the persona's MCP servers, and keeps from its shell.
func (t Turn) ServerVariables() []string {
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
