package openclaw

import (
	"fmt"
	"path/filepath"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
)

// writeOpenclawConfig lays the persona's settings, then hb's, over the user's config.
// OpenClaw merges included files in order and joins their lists, so the user's deny rules hold.
func writeOpenclawConfig(t adapter.Turn) (string, error) {
	var includes []string
	if user := userFile(t); user != "" {
		includes = append(includes, user)
	}
	// A server of the same name is removed first, or the two lists of arguments would be joined.
	removed, servers := map[string]*adapter.MCPEntry{}, map[string]adapter.MCPEntry{}
	for _, s := range t.Tuning.MCP {
		removed[s.Name], servers[s.Name] = nil, openclawServer(s, t.Sandbox.Env)
	}
	const mcp = `{"mcp":{"servers":%s}}`
	for _, layer := range []string{t.Tuning.Settings, fmt.Sprintf(mcp, adapter.ToJSON(removed)), fmt.Sprintf(mcp, adapter.ToJSON(servers)), openclawSettings(t)} {
		if strings.TrimSpace(layer) == "" {
			continue
		}
		file, err := t.WriteTemp("layer-*.json", layer)
		if err != nil {
			return "", err
		}
		includes = append(includes, file)
	}
	return t.WriteTemp("openclaw-*.json", `{"$include":`+adapter.ToJSON(includes)+"}")
}

// openclawServer holds the values of the server's variables, because the shell would see them in OpenClaw's environment.
func openclawServer(s job.MCPServer, env environ.List) adapter.MCPEntry {
	entry := adapter.NewMCPEntry(s, func(variable string) string {
		return strings.ReplaceAll(adapter.Passed(env, variable), "${", "$${") // or OpenClaw would expand it
	})
	if s.URL != "" {
		entry.Transport = "streamable-http"
	}
	return entry
}

func openclawSettings(t adapter.Turn) string {
	agent := `"compaction":{"memoryFlush":{"enabled":false}}` // it would write notes into the workspace
	if !t.Sandbox.Policy.Disabled {
		agent += `,"sandbox":{"mode":"off"}` // its own needs Docker, which hb's shuts out
	}
	// The shell would otherwise get a login shell's PATH ahead of the user's.
	path := append([]string{}, filepath.SplitList(t.Sandbox.Env.Get("PATH"))...)
	// It looks for the user's skills in the run's own, empty state folder.
	skills := filepath.Join(openclawFolder(t.Sandbox.Env), "skills")
	// A login shell's environment would bring in keys that the config does not name.
	return fmt.Sprintf(`{"agents":{"defaults":{%s}},"tools":{"deny":%s,"exec":{"pathPrepend":%s}},"env":{"shellEnv":{"enabled":false}},"skills":{"load":{"extraDirs":[%s]}}}`,
		agent, adapter.ToJSON(openclawDenied(t)), adapter.ToJSON(path), adapter.ToJSON(skills))
}
