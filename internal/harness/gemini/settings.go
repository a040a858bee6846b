package gemini

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
)

// config is the part of the settings that hb builds on.
type config struct {
	Context      struct{ FileName json.RawMessage } // one name, or a list
	ModelConfigs struct{ CustomOverrides []json.RawMessage }
	PolicyPaths  []string
	MCPServers   map[string]struct{}
}

func userSettings(env environ.List) (path string, text []byte) {
	path = filepath.Join(geminiFolder(env), "settings.json")
	return path, adapter.ReadState(path)
}

func (Adapter) CheckSettings(text string) error {
	if err := json.Unmarshal(GeminiJSON([]byte(text)), new(config)); err != nil {
		return fmt.Errorf("gemini takes a JSON object, as in its settings.json: %w", err)
	}
	return nil
}

// geminiSettings lays the user's settings, the persona's and hb's over each other, in that order.
func geminiSettings(t adapter.Turn) (settings []byte, policies []string, err error) {
	// Ten attempts would spend four minutes on an outage, and a key in a project's .env is not meant for hb.
	settings = []byte(`{"general":{"maxAttempts":5},"advanced":{"ignoreLocalEnv":true}}`)
	path, user := userSettings(t.Sandbox.Env)
	for i, layer := range [][]byte{user, []byte(t.Tuning.Settings)} {
		if err := (Adapter{}).CheckSettings(string(layer)); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", []string{path, "the persona's settings"}[i], err)
		}
		keys := adapter.ObjectOf(GeminiJSON(layer))
		if servers, has := keys["mcpServers"]; has && i == 0 {
			keys["mcpServers"] = t.NamedServers(servers)
		}
		settings = adapter.Overlay(settings, []byte(adapter.ToJSON(keys)))
	}
	var own config
	_ = json.Unmarshal(settings, &own) // each layer has been checked

	var names []string
	if json.Unmarshal(own.Context.FileName, &names) != nil {
		names = []string{"GEMINI.md"}
		_ = json.Unmarshal(own.Context.FileName, &names[0]) // it may be absent
	}
	settings = adapter.Overlay(settings, fmt.Appendf(nil, `{"general":{"enableAutoUpdate":false},
		"context":{"fileName":%s},"modelConfigs":{"customOverrides":%s}}`,
		adapter.ToJSON(append(names, "AGENTS.md")), adapter.ToJSON(append(geminiEffort(t.Effort), own.ModelConfigs.CustomOverrides...))))
	if !t.Sandbox.Policy.Disabled {
		settings = adapter.Overlay(settings, []byte(`{"security":{"toolSandboxing":false}}`))
	}
	for _, server := range t.Tuning.MCP {
		entry := adapter.ToJSON(adapter.NewMCPEntry(server, adapter.ByReference))
		for _, value := range []string{"null", entry} { // nothing stays of a server with the same name
			settings = adapter.Overlay(settings, fmt.Appendf(nil, `{"mcpServers":{%s:%s}}`, adapter.ToJSON(server.Name), value))
		}
	}
	if len(own.PolicyPaths) == 0 {
		own.PolicyPaths = []string{filepath.Join(geminiFolder(t.Sandbox.Env), "policies")}
	}
	return settings, own.PolicyPaths, nil
}

// geminiEffort is a level of thinking for Gemini 3, and a number of tokens for Gemini 2.5.
func geminiEffort(effort string) []json.RawMessage {
	level, budget := "HIGH", 24576
	switch effort {
	case "":
		return []json.RawMessage{}
	case "minimal", "low":
		level, budget = "LOW", 1024
	case "medium": // not every model has that level
		budget = 8192
	}
	const override = `{"match":{"model":%q},"modelConfig":{"generateContentConfig":{"thinkingConfig":{%q:%s}}}}`
	return []json.RawMessage{
		fmt.Appendf(nil, override, "chat-base-3", "thinkingLevel", adapter.ToJSON(level)),
		fmt.Appendf(nil, override, "chat-base-2.5", "thinkingBudget", adapter.ToJSON(budget)),
	}
}

func (Adapter) Servers(env environ.List, repo fs.FS) []string {
	_, user := userSettings(env)
	project, _ := fs.ReadFile(repo, ".gemini/settings.json")
	var all config
	for _, text := range [][]byte{user, project} {
		_ = json.Unmarshal(GeminiJSON(text), &all) // a broken file names no server
	}
	return slices.Sorted(maps.Keys(all.MCPServers))
}

// GeminiJSON is a settings file without its comments. An empty one is an empty object.
// Unlike hujson, it keeps a trailing comma, so that the file is refused.
func GeminiJSON(text []byte) []byte {
	text = regexp.MustCompile(`("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/|^\x{FEFF}`).ReplaceAll(text, []byte("$1"))
	if len(bytes.TrimSpace(text)) == 0 {
		return []byte("{}")
	}
	return text
}
