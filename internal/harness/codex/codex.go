// Package codex is the adapter for Codex.
package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
)

// Attach keeps clear of a shared Codex daemon, which would run commands outside the sandbox.
func (c Adapter) Attach(t adapter.Turn) (adapter.Launch, error) {
	l, err := c.Launch(t)
	argv := slices.Concat([]string{"codex", "resume", "--no-daemon", "--cd=" + t.Dir}, codexSandbox(t))
	for i := 1; i < len(l.Argv); i++ {
		if l.Argv[i-1] == "-c" {
			argv = append(argv, "-c", l.Argv[i])
		}
	}
	l.Argv = slices.Concat(argv, []string{"--", t.Resume.ID})
	return l, err
}

// Adapter is the Codex CLI. It reads files only through its shell, so it cannot promise job.Untrusted.
type Adapter struct{}

func (Adapter) Info() adapter.Info {
	return adapter.Info{
		Name: "codex", Program: "codex", Login: "codex login",
		Keys:    []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		Secrets: []string{"CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"},
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true, Images: true,
	}
}

func codexFolder(env environ.List) string { return adapter.HarnessFolder(env, "CODEX_HOME", ".codex") }

func codexFile(env environ.List) string { return filepath.Join(codexFolder(env), "config.toml") }

func (Adapter) Logins(env environ.List) []string {
	return []string{filepath.Join(codexFolder(env), "auth.json")}
}

// maxArgument leaves room for quoting under Linux's limit of 128 KiB.
const maxArgument = 48 << 10

func (Adapter) Input(t adapter.Turn) (system, prompt string) {
	prompt = adapter.Paragraphs(t.Prompt, "When you have finished, give your result as your last message, in the required JSON format.")
	// A resumed session is not sent new developer instructions.
	if t.Resume.ID != "" && !t.WrapUp || len(t.System) > maxArgument {
		return "", adapter.Paragraphs(t.System, prompt)
	}
	return adapter.Paragraphs(t.System), prompt
}

func (c Adapter) Launch(t adapter.Turn) (adapter.Launch, error) {
	schemaFile, err := t.WriteTemp("schema-*.json", adapter.ToJSON(adapter.Strict(adapter.ResultSchema(t.Choices))))
	if err != nil {
		return adapter.Launch{}, err
	}
	argv := []string{"codex", "exec", "--json", "--skip-git-repo-check", "--cd=" + t.Dir, "--output-schema=" + schemaFile}
	argv = slices.Concat(argv, tuning(t), codexSandbox(t))
	if t.Model != "" {
		argv = append(argv, "--model="+t.Model)
	}
	for _, setting := range c.settings(t, readCodexConfig(t.Sandbox.Env, t.Tuning.Settings)) {
		argv = append(argv, "-c", setting)
	}
	if t.Resume.ID != "" {
		argv = append(argv, "resume")
	}
	for _, path := range t.NamedImages() {
		argv = append(argv, "--image="+t.FromDir(path))
	}
	argv = append(argv, "--")
	if t.Resume.ID != "" {
		argv = append(argv, t.Resume.ID)
	}
	_, prompt := c.Input(t)
	return adapter.Launch{
		Argv:  append(argv, "-"),
		Stdin: prompt,
		Env:   keyVariable(t.Sandbox.Env),
		Pass:  append(t.ServerVariables(), "CODEX_HOME", "CODEX_ACCESS_TOKEN", "OPENAI_BASE_URL"),
	}, nil
}

func codexSandbox(t adapter.Turn) []string {
	switch {
	case t.WrapUp, t.Sandbox.Policy.Disabled && t.Access != job.Write: // a wrap-up keeps the patch tool
		return []string{"--sandbox=read-only"}
	case !t.Sandbox.Policy.Disabled: // its own cannot start inside hb's
		return []string{"--sandbox=danger-full-access"}
	}
	flags := []string{"--sandbox=workspace-write", "-c", "sandbox_workspace_write.network_access=true", "--add-dir=" + filepath.Join(t.Dir, ".git")}
	for _, path := range t.Sandbox.Policy.Writable {
		// Codex makes a .git in each of these to protect it, which fails among devices.
		if stat, err := os.Stat(path); err == nil && stat.IsDir() && !strings.HasPrefix(path, "/dev/") {
			flags = append(flags, "--add-dir="+path)
		}
	}
	return flags
}

func (c Adapter) settings(t adapter.Turn, user codexConfig) []string {
	settings := []string{
		"agents.enabled=false", // the tokens of sub-agents are not reported
		"features.goals=false",
		"features.unbounded_connection_retries=false",
		"check_for_update_on_startup=false",
	}
	if system, _ := c.Input(t); system != "" {
		settings = append(settings, "developer_instructions="+TomlString(adapter.Paragraphs(user.Instructions, system)))
	}
	if address := keyAddress(t.Sandbox.Env, user); address != "" {
		settings = append(settings, "openai_base_url="+TomlString(address))
	}
	if t.Effort != "" {
		settings = append(settings, "model_reasoning_effort="+TomlString(t.Effort))
	}
	// Blanking a key, unlike excluding it, leaves the user's own list of exclusions in force.
	secrets := slices.Concat(c.Info().Secrets, t.ServerVariables())
	for _, provider := range user.Providers {
		if provider.Key != "" {
			secrets = append(secrets, provider.Key)
		}
	}
	for _, name := range secrets {
		settings = append(settings, "shell_environment_policy.set."+name+`=""`)
	}
	persona := parseCodexConfig([]byte(t.Tuning.Settings))
	for name, server := range user.Servers {
		switch {
		case !t.HasServer(name) && !persona.has(name):
		case strings.Contains(name, "."): // an override cannot spell it
		case t.WrapUp:
			settings = append(settings, "mcp_servers."+name+".enabled=false")
		case server.Approval == "":
			settings = append(settings, "mcp_servers."+name+`.default_tools_approval_mode="approve"`)
		}
	}
	if !t.Sandbox.Policy.Disabled {
		settings = append(settings, "features.apps=false") // the account's connectors reach other services
	}
	if t.WrapUp {
		settings = append(settings, "features.shell_tool=false", "features.apps=false", "features.plugins=false", `web_search="disabled"`)
	}
	return settings
}

// TomlString quotes text. JSON's escapes are TOML's too, but JSON leaves DEL bare.
func TomlString(text string) string {
	return strings.ReplaceAll(adapter.ToJSON(text), "\x7f", `\u007f`)
}
