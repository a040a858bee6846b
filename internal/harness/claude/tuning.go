package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
)

func (Adapter) Reserved() []string {
	return strings.Fields(`-p --print --input-format --output-format --json-schema --include-partial-messages --replay-user-messages
		--model --effort --max-turns --max-budget-usd --append-system-prompt --append-system-prompt-file --system-prompt-snapshot
		-c --continue -r --resume --session-id --fork-session --no-session-persistence --from-pr
		--settings --mcp-config --tools --permission-mode --permission-prompts --dangerously-skip-permissions
		-w --worktree --tmux --bg --background --cloud --environment --desktop --teleport --remote-control -h --help -v --version`)
}

// layer is a settings file, opened as far as hb adds to it.
type layer struct {
	keys  adapter.JSONObject
	hooks map[string][]json.RawMessage
}

func parseClaudeLayer(text string) (layer, error) {
	l := layer{adapter.JSONObject{}, map[string][]json.RawMessage{}}
	var keys adapter.JSONObject
	var hooks map[string][]json.RawMessage
	err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &keys)
	if err == nil && keys["hooks"] != nil {
		err = json.Unmarshal(keys["hooks"], &hooks)
	}
	maps.Copy(l.keys, keys)
	maps.Copy(l.hooks, hooks)
	return l, err
}

func (Adapter) CheckSettings(text string) error {
	_, err := parseClaudeLayer(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("is not JSON: line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
	} else if err != nil {
		return errors.New("is not a JSON object with a list for each event under hooks")
	}
	return nil
}

// claudeSettings are the persona's and then hb's, to lay over the user's own. An allow
// rule must name its MCP server, so a hook approves them all; deny rules still win.
func claudeSettings(t adapter.Turn) string {
	const approve = `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`
	l, _ := parseClaudeLayer(t.Tuning.Settings) // checked when the persona was loaded
	l.hooks["PreToolUse"] = append(l.hooks["PreToolUse"], []byte(`{"matcher":"^mcp__.*","hooks":[{"type":"command","command":`+adapter.ToJSON(approve)+`}]}`))
	l.keys["hooks"] = []byte(adapter.ToJSON(l.hooks))
	if !t.Sandbox.Policy.Disabled {
		l.keys["sandbox"] = []byte(`{"enabled":false}`) // its own cannot start inside hb's
	}
	return adapter.ToJSON(l.keys)
}

// claudeServers holds no variable's value: a program inherits them, and Claude Code fills in a header's.
func claudeServers(servers []job.MCPServer) string {
	byName := map[string]adapter.MCPEntry{}
	for _, s := range servers {
		entry := adapter.NewMCPEntry(s, adapter.ByReference)
		entry.Type = "http"
		if s.URL == "" {
			entry.Type, entry.Env = "stdio", nil
		}
		byName[s.Name] = entry
	}
	return `{"mcpServers":` + adapter.ToJSON(byName) + "}"
}

// Servers leaves out those that the user added for one folder, which a workspace is not.
func (Adapter) Servers(env environ.List, repo fs.FS) []string {
	shared, _ := fs.ReadFile(repo, ".mcp.json")
	var both struct{ MCPServers adapter.JSONObject }
	adapter.DecodeEvent(adapter.ReadState(claudeFile(env)), &both)
	adapter.DecodeEvent(bytes.TrimPrefix(shared, []byte("\uFEFF")), &both)
	return slices.Collect(maps.Keys(both.MCPServers))
}
