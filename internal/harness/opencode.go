package harness

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"hb/internal/environ"
	"hb/internal/job"
)

// opencode is OpenCode. No switch keeps it from running a checkout's plugins, so it cannot promise job.Untrusted.
type opencode struct{}

// opencodePlugin does what no flag can: it reports retries and the start of a
// tool call, keeps keys out of the shell, and has the last word on permissions.
//
//go:embed opencode_plugin.js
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

func (opencode) info() Info {
	keys := []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"}
	return Info{
		Name: "opencode", Program: "opencode", Login: "opencode auth login",
		Keys: keys, Secrets: slices.Concat(keys, []string{"OPENCODE_AUTH_CONTENT"}),
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true,
	}
}

func opencodeData(env environ.List) string {
	return filepath.Join(harnessFolder(env, "XDG_DATA_HOME", ".local/share"), "opencode")
}

func opencodeFolder(env environ.List) string {
	return filepath.Join(harnessFolder(env, "XDG_CONFIG_HOME", ".config"), "opencode")
}

func (opencode) logins(env environ.List) []string {
	return []string{filepath.Join(opencodeData(env), "auth.json"), filepath.Join(opencodeData(env), "mcp-auth.json")}
}

func (opencode) input(t turn) (system, prompt string) {
	return paragraphs(t.System), paragraphs(t.Prompt, askForResult(t.Choices))
}

// start is what a session and a person's visit have in common.
func (opencode) start(t turn, argv ...string) launch {
	l := launch{
		argv: argv,
		// PWD beats the real working directory.
		env:  []string{"PWD=" + t.Dir, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_SHARE=1"},
		pass: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
	}
	if t.Model != "" {
		l.argv = append(l.argv, "--model="+t.Model)
	}
	if t.Resume.ID != "" {
		l.argv = append(l.argv, "--session="+t.Resume.ID)
	}
	return l
}

func (o opencode) attach(t turn) (launch, error) { return o.start(t, "opencode", t.Dir), nil } //nolint:unparam // it is an attacher

func (o opencode) launch(t turn) (launch, error) {
	// Without a title it asks a model for one, and does not report the cost.
	l := o.start(t, "opencode", "run", "--format=json", "--dir="+t.Dir, "--title=hb "+filepath.Base(t.Dir))
	if t.Effort != "" {
		l.argv = append(l.argv, "--variant="+t.Effort)
	}
	l.argv = append(l.argv, t.Tuning.Args...)

	options := opencodeOptions{
		Dir: t.Dir, Configs: opencodeRepoFiles(), Started: time.Now().UnixMilli(), WrapUp: t.wrapUp, Deny: opencodeDenials(t), Servers: t.Tuning.MCP,
		Outside: map[string]string{"*": "allow"},
		Hidden:  slices.Concat(o.info().Secrets, t.serverVariables(), []string{"OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"}),
	}
	if t.Sandbox.Policy.Disabled {
		options.Outside = map[string]string{t.Temp + "/*": "allow", t.Kept + "/*": "allow"}
	}
	l.pass = append(l.pass, t.serverVariables()...)
	system, prompt := o.input(t)
	var err error
	if options.System, err = t.writeTemp("system-*.md", system); err != nil {
		return launch{}, err
	}
	plugin, err := t.writeTemp("plugin-*.js", "const hb = "+toJSON(options)+"\n"+opencodePlugin)
	if err != nil {
		return launch{}, err
	}
	config, err := opencodeConfig(t.Tuning.Settings, plugin)
	if err != nil {
		return launch{}, fmt.Errorf("the persona's settings for opencode: %w", err)
	}
	l.stdin = prompt
	// The denials hold even if the plugin does not load.
	l.env = append(l.env, "OPENCODE_CONFIG_CONTENT="+config, "OPENCODE_PERMISSION="+string(options.Deny), "OPENCODE_PURE=0")
	return l, nil
}

// opencodeDenials are hb's permission rules, of which the last that matches wins.
// Sub-agents are always denied, because their cost is not reported.
func opencodeDenials(t turn) json.RawMessage {
	switch {
	case t.wrapUp: // some providers refuse a history of tool calls when no tool is on offer
		return json.RawMessage(`{"*":"deny","skill":"allow"}`)
	case t.Access == job.Write:
		return json.RawMessage(`{"task":"deny"}`)
	case t.Sandbox.Policy.Disabled: // nothing would keep a shell from writing
		return json.RawMessage(`{"task":"deny","edit":"deny","bash":"deny"}`)
	}
	return json.RawMessage(`{"task":"deny","edit":"deny"}`)
}
