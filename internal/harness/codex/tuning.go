package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"hb/internal/environ"

	"hb/internal/harness/adapter"

	"github.com/pelletier/go-toml/v2"
)

func (Adapter) Reserved() []string {
	return strings.Fields(`--json --output-schema --skip-git-repo-check -m --model -C --cd --worktree --ephemeral --ignore-user-config
		-s --sandbox --approve-for-me --dangerously-bypass-approvals-and-sandbox --yolo --trust -h --help -V --version`)
}

// codexConfig is the part of the user's and the persona's settings that hb's overrides build on.
type codexConfig struct {
	Instructions string `toml:"developer_instructions"`
	Provider     string `toml:"model_provider"`
	BaseURL      string `toml:"openai_base_url"`
	Servers      map[string]struct {
		Approval string `toml:"default_tools_approval_mode"`
		adapter.MCPSwitch
	} `toml:"mcp_servers"`
	Providers map[string]struct {
		Key       string `toml:"env_key"`
		UsesLogin bool   `toml:"requires_openai_auth"`
	} `toml:"model_providers"`
}

func readCodexConfig(env environ.List, persona string) codexConfig {
	return parseCodexConfig(adapter.ReadState(codexFile(env)), []byte(persona))
}

func (c codexConfig) has(server string) bool {
	_, found := c.Servers[server]
	return found
}

func parseCodexConfig(layers ...[]byte) codexConfig {
	var c codexConfig
	for _, text := range layers {
		_ = toml.Unmarshal(text, &c) // Codex itself reports a broken file
	}
	return c
}

// Servers leaves out the repository's, which Codex loads only in a folder that the user has trusted.
func (Adapter) Servers(env environ.List, _ fs.FS) []string {
	var names []string
	for name, server := range readCodexConfig(env, "").Servers {
		if server.On() {
			names = append(names, name)
		}
	}
	return names
}

func (Adapter) CheckSettings(text string) error {
	_, err := codexOverrides(text)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("is not TOML: line %d: %w", line, err)
	} else if err != nil {
		return fmt.Errorf("is not TOML: %w", err)
	}
	return nil
}

// codexOverrides spells a settings file as values for -c, since Codex reads files only in its own folder.
func codexOverrides(text string) ([]string, error) {
	var keys map[string]any
	err := toml.Unmarshal([]byte(text), &keys)
	var overrides []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		var line strings.Builder
		err = errors.Join(err, toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{key: keys[key]}))
		overrides = append(overrides, strings.TrimSpace(line.String()))
	}
	return overrides, err
}

// tuning is the persona's flags. They go before hb's own, since the last value of a key wins.
func tuning(t adapter.Turn) []string {
	overrides, _ := codexOverrides(t.Tuning.Settings) // checked when the persona was loaded
	for _, s := range t.Tuning.MCP {
		var place string
		switch {
		case s.URL == "":
			place = "command=" + TomlString(s.Command[0]) + ",args=" + tomlList(s.Command[1:]) + ",env_vars=" + tomlList(s.Env)
		case len(s.Env) > 0:
			place = "url=" + TomlString(s.URL) + ",bearer_token_env_var=" + TomlString(s.Env[0])
		default:
			place = "url=" + TomlString(s.URL)
		}
		// Codex passes over a broken server in silence, unless it is required.
		overrides = append(overrides, fmt.Sprintf(`mcp_servers.%s={%s,enabled=%t,required=true,default_tools_approval_mode="approve"}`, s.Name, place, !t.WrapUp))
	}
	var flags []string
	for _, override := range overrides {
		flags = append(flags, "-c", override)
	}
	return append(flags, t.Tuning.Args...)
}

func tomlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = TomlString(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
