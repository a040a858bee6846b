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
	file = filepath.Join(home, file)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	return env, os.WriteFile(file, []byte(text), 0o600)
}
