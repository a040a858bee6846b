package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/job"
)

// codex is the Codex CLI. It reads files only through its shell, so it cannot promise job.Untrusted.
type codex struct{}

func (codex) info() Info {
	return Info{
		Name: "codex", Program: "codex", Login: "codex login",
		Keys:    []string{"CODEX_API_KEY", "OPENAI_API_KEY"},
		Secrets: []string{"CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"},
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true,
	}
}

func codexFolder(env environ.List) string { return harnessFolder(env, "CODEX_HOME", ".codex") }

func codexFile(env environ.List) string { return filepath.Join(codexFolder(env), "config.toml") }

func (codex) logins(env environ.List) []string {
	return []string{filepath.Join(codexFolder(env), "auth.json")}
}

// maxArgument leaves room for quoting under Linux's limit of 128 KiB.
const maxArgument = 48 << 10

func (codex) input(t turn) (system, prompt string) {
	prompt = paragraphs(t.Prompt, "When you have finished, give your result as your last message, in the required JSON format.")
	// A resumed session is not sent new developer instructions.
	if t.Resume.ID != "" && !t.wrapUp || len(t.System) > maxArgument {
		return "", paragraphs(t.System, prompt)
	}
	return paragraphs(t.System), prompt
}

func (c codex) launch(t turn) (launch, error) {
	schemaFile, err := t.writeTemp("schema-*.json", toJSON(strict(resultSchema(t.Choices))))
	if err != nil {
		return launch{}, err
	}
	argv := []string{"codex", "exec", "--json", "--skip-git-repo-check", "--cd=" + t.Dir, "--output-schema=" + schemaFile}
	argv = slices.Concat(argv, codexTuning(t), codexSandbox(t))
	if t.Model != "" {
		argv = append(argv, "--model="+t.Model)
	}
	for _, setting := range c.settings(t, readCodexConfig(t.Sandbox.Env, t.Tuning.Settings)) {
		argv = append(argv, "-c", setting)
	}
	if t.Resume.ID != "" {
		argv = append(argv, "resume", "--", t.Resume.ID)
	}
	_, prompt := c.input(t)
	return launch{
		argv:  append(argv, "-"),
		stdin: prompt,
		pass:  append(t.serverVariables(), "CODEX_HOME", "CODEX_ACCESS_TOKEN", "OPENAI_BASE_URL"),
	}, nil
}

func codexSandbox(t turn) []string {
	switch {
	case t.wrapUp, t.Sandbox.Policy.Disabled && t.Access != job.Write: // a wrap-up keeps the patch tool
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

func (c codex) settings(t turn, user codexConfig) []string {
	settings := []string{
		"agents.enabled=false", // the tokens of sub-agents are not reported
		"features.goals=false",
		"features.unbounded_connection_retries=false",
		"check_for_update_on_startup=false",
	}
	if system, _ := c.input(t); system != "" {
		settings = append(settings, "developer_instructions="+tomlString(paragraphs(user.Instructions, system)))
	}
	if t.Effort != "" {
		settings = append(settings, "model_reasoning_effort="+tomlString(t.Effort))
	}
	// Blanking a key, unlike excluding it, leaves the user's own list of exclusions in force.
	secrets := slices.Concat(c.info().Secrets, t.serverVariables())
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
		case !t.hasServer(name) && !persona.has(name):
		case strings.Contains(name, "."): // an override cannot spell it
		case t.wrapUp:
			settings = append(settings, "mcp_servers."+name+".enabled=false")
		case server.Approval == "":
			settings = append(settings, "mcp_servers."+name+`.default_tools_approval_mode="approve"`)
		}
	}
	if !t.Sandbox.Policy.Disabled {
		settings = append(settings, "features.apps=false") // the account's connectors reach other services
	}
	if t.wrapUp {
		settings = append(settings, "features.shell_tool=false", "features.apps=false", "features.plugins=false", `web_search="disabled"`)
	}
	return settings
}

// tomlString quotes text. JSON's escapes are TOML's too, but JSON leaves DEL bare.
func tomlString(text string) string {
	return strings.ReplaceAll(toJSON(text), "\x7f", `\u007f`)
}
