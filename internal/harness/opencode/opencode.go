// Package opencode is the adapter for OpenCode.
package opencode

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
)

// Adapter is OpenCode. No switch keeps it from running a checkout's plugins, so it cannot promise job.Untrusted.
type Adapter struct{}

// opencodePlugin does what no flag can: it reports retries and the start of a
// tool call, keeps keys out of the shell, and has the last word on permissions.
//
//go:embed plugin.js
var opencodePlugin string

// opencodeOptions are what the plugin is told.
type opencodeOptions struct {
	Dir     string            `json:"dir"`
	Configs []string          `json:"configs"`
	Started int64             `json:"started"`
	System  string            `json:"system"`
	WrapUp  bool              `json:"wrapUp"`
	Deny    json.RawMessage   `json:"deny"`
	Outside map[string]string `json:"outside"`
	Hidden  []string          `json:"hidden"`
	Servers []job.MCPServer   `json:"servers"`
}

func (Adapter) Info() adapter.Info {
	keys := []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"}
	return adapter.Info{
		Name: "opencode", Program: "opencode", Login: "opencode auth login",
		Keys: keys, Secrets: slices.Concat(keys, []string{"OPENCODE_AUTH_CONTENT"}),
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true, Images: true,
	}
}

func opencodeData(env environ.List) string {
	return filepath.Join(adapter.HarnessFolder(env, "XDG_DATA_HOME", ".local/share"), "opencode")
}

func opencodeFolder(env environ.List) string {
	return filepath.Join(adapter.HarnessFolder(env, "XDG_CONFIG_HOME", ".config"), "opencode")
}

func (Adapter) Logins(env environ.List) []string {
	return []string{filepath.Join(opencodeData(env), "auth.json"), filepath.Join(opencodeData(env), "mcp-auth.json")}
}

func (Adapter) Input(t adapter.Turn) (system, prompt string) {
	return adapter.Paragraphs(t.System), adapter.Paragraphs(t.Prompt, adapter.AskForResult(t.Choices))
}

// start is what a session and a person's visit have in common.
func (Adapter) start(t adapter.Turn, argv ...string) adapter.Launch {
	l := adapter.Launch{
		Argv: argv,
		// PWD beats the real working directory.
		Env:  []string{"PWD=" + t.Dir, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_SHARE=1"},
		Pass: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
	}
	if t.Model != "" {
		l.Argv = append(l.Argv, "--model="+t.Model)
	}
	if t.Resume.ID != "" {
		l.Argv = append(l.Argv, "--session="+t.Resume.ID)
	}
	return l
}

func (o Adapter) Attach(t adapter.Turn) (adapter.Launch, error) {
	return o.start(t, "opencode", t.Dir), nil
}

func (o Adapter) Launch(t adapter.Turn) (adapter.Launch, error) {
	// Without a title it asks a model for one, and does not report the cost.
	l := o.start(t, "opencode", "run", "--format=json", "--dir="+t.Dir, "--title=hb "+filepath.Base(t.Dir))
	if t.Effort != "" {
		l.Argv = append(l.Argv, "--variant="+t.Effort)
	}
	l.Argv = append(l.Argv, t.Tuning.Args...)

	options := opencodeOptions{
		Dir: t.Dir, Configs: repoFiles(), Started: time.Now().UnixMilli(), WrapUp: t.WrapUp, Deny: denials(t), Servers: t.Tuning.MCP,
		Outside: map[string]string{"*": "allow"},
		Hidden:  slices.Concat(o.Info().Secrets, t.ServerVariables(), []string{"OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"}),
	}
	if t.Sandbox.Policy.Disabled {
		options.Outside = map[string]string{t.Temp + "/*": "allow", t.Kept + "/*": "allow"}
		if t.Files != "" {
			options.Outside[t.Files+"/*"] = "allow"
		}
	}
	l.Pass = append(l.Pass, t.ServerVariables()...)
	system, prompt := o.Input(t)
	var err error
	options.System, err = t.WriteTemp("system-*.md", system)
	if err != nil {
		return adapter.Launch{}, err
	}
	plugin, err := t.WriteTemp("plugin-*.js", "const hb = "+adapter.ToJSON(options)+"\n"+opencodePlugin)
	if err != nil {
		return adapter.Launch{}, err
	}
	config, err := opencodeConfig(t.Tuning.Settings, plugin)
	if err != nil {
		return adapter.Launch{}, fmt.Errorf("the persona's settings for opencode: %w", err)
	}
	l.Stdin = prompt
	// The denials hold even if the plugin does not load.
	l.Env = append(l.Env, "OPENCODE_CONFIG_CONTENT="+config, "OPENCODE_PERMISSION="+string(options.Deny), "OPENCODE_PURE=0")
	return l, nil
}

// denials are hb's permission rules, of which the last that matches wins.
// Sub-agents are always denied, because their cost is not reported.
func denials(t adapter.Turn) json.RawMessage {
	switch {
	case t.WrapUp: // some providers refuse a history of tool calls when no tool is on offer
		return json.RawMessage(`{"*":"deny","skill":"allow"}`)
	case t.Access == job.Write:
		return json.RawMessage(`{"task":"deny"}`)
	case t.Sandbox.Policy.Disabled: // nothing would keep a shell from writing
		return json.RawMessage(`{"task":"deny","edit":"deny","bash":"deny"}`)
	}
	return json.RawMessage(`{"task":"deny","edit":"deny"}`)
}
