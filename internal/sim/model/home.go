package model

import (
	"fmt"
	"os"
	"path/filepath"
)

// Login is the made-up credential that Home gives a harness.
const Login = "made-up-login-for-the-scripted-model"

// Home sets up the scratch folder home as a user of the named harness would,
// to reach the Server at url. It returns the variables, HOME among them, to add
// to the environment of the harness, or of hb, which passes them on.
func Home(harness, home, url string) ([]string, error) {
	env := []string{"HOME=" + home}
	var file, text string
	switch harness {
	case "claude":
		// Not in the settings, which a restricted session ignores.
		env = append(env, "ANTHROPIC_BASE_URL="+url, "CLAUDE_CODE_OAUTH_TOKEN="+Login)
		file, text = ".claude/settings.json", `{"env":{"CLAUDE_CODE_MAX_RETRIES":"0"}}`
	case "codex":
		// Newer models hide the shell in a JavaScript tool, where Request.OffersShell cannot see it.
		file, text = ".codex/config.toml", fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
experimental_bearer_token = %q
request_max_retries = 0
stream_max_retries = 0
`, url, Login)
	case "opencode":
		return env, opencodeHome(home, url)
	case "openclaw":
		file, text = ".openclaw/openclaw.json", openclawConfig(url)
	case "gemini":
		return append(env, "GOOGLE_GEMINI_BASE_URL="+url), geminiHome(home)
	default:
		return nil, fmt.Errorf("the scripted model cannot serve the harness %q", harness)
	}
	return env, writeFiles(home, map[string]string{file: text})
}

// writeFiles writes each text under its path in home.
func writeFiles(home string, texts map[string]string) error {
	for name, text := range texts {
		file := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func geminiHome(home string) error {
	// Without a model's name, Gemini CLI first asks a small model to choose one.
	const settings = `{"model":{"name":"gemini-2.5-pro"},"security":{"auth":{"selectedType":"gemini-api-key"}},
"general":{"maxAttempts":1},"privacy":{"usageStatisticsEnabled":false}}`
	return writeFiles(home, map[string]string{".gemini/settings.json": settings, ".gemini/.env": "GEMINI_API_KEY=" + Login + "\n"})
}

// opencodeHome points OpenCode at url. It would install a package from npm at each start, unless that seems done.
func opencodeHome(home, url string) error {
	return writeFiles(home, map[string]string{
		".config/opencode/config.json": fmt.Sprintf(`{"model":"anthropic/claude-sonnet-4-5","enabled_providers":["anthropic"],
"provider":{"anthropic":{"options":{"baseURL":"%s/v1"}}}}`, url),
		".config/opencode/node_modules/.keep": "",
		".config/opencode/package-lock.json":  `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`,
		".local/share/opencode/auth.json":     fmt.Sprintf(`{"anthropic":{"type":"api","key":%q}}`, Login),
	})
}

// openclawConfig offers two models. Tool search is off, because it would hide MCP tools from Request.Tools.
func openclawConfig(url string) string {
	return fmt.Sprintf(`{
  // JSON5, as OpenClaw allows
  models: {providers: {scripted: {baseUrl: %q, apiKey: %q, api: "anthropic-messages", models: [
    {id: "plain", name: "plain"},
    {id: "claude-sonnet-4-6", name: "thinking", reasoning: true},
  ]}}},
  agents: {defaults: {model: "scripted/plain"}},
  tools: {toolSearch: false},
}
`, url, Login)
}
