package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hb/persona"
)

// A provider offers a model of each size to the harnesses that can use any provider.
type provider struct {
	name, key            string
	small, medium, large string
}

func providers() []provider {
	return []provider{
		{"anthropic", "ANTHROPIC_API_KEY", "claude-haiku-4-5", "claude-sonnet-5", "claude-opus-5-5"},
		{"openai", "OPENAI_API_KEY", "gpt-6-luna", "gpt-6-sol", "gpt-6-sol"},
		{"google", "GEMINI_API_KEY", "gemini-3.1-flash-lite", "gemini-3.8-flash", "gemini-3.1-pro-preview"},
	}
}

// openHarnesses name their models as provider/model, so the starters cannot name one that suits everybody.
func openHarnesses() []string { return []string{"opencode", "openclaw"} }

// fitModels gives the starters a model on each of those harnesses whose provider can be told. Env names the keys that are passed.
func fitModels(starters []persona.Folder, env []string) {
	for _, harness := range openHarnesses() {
		p, known := providerOf(harness, env)
		if !known {
			continue
		}
		for size, model := range map[string]string{"haiku": p.small, "sonnet": p.medium, "opus": p.large} {
			old := "  claude: " + size + "\n"
			both := fmt.Sprintf("%s  %s: %s/%s\n", old, harness, p.name, model)
			for i := range starters {
				starters[i].Config = strings.Replace(starters[i].Config, old, both, 1)
			}
		}
	}
}

// providerOf goes by the model that the user chose in the harness's settings, or else by the key that is passed.
func providerOf(harness string, env []string) (provider, bool) {
	chosen := chosenProvider(harness)
	for _, p := range providers() {
		if p.name == chosen || chosen == "" && slices.Contains(env, p.key) {
			return p, true
		}
	}
	return provider{}, false
}

func chosenProvider(harness string) string {
	home := os.Getenv("HOME")
	pattern := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode", "*.json*")
	if harness == "openclaw" {
		pattern = filepath.Join(home, ".openclaw", "openclaw.json")
	}
	model := regexp.MustCompile(`\b(?:model|primary)["']?\s*:\s*["']([\w-]+)/`)
	files, _ := filepath.Glob(pattern) // what cannot be read names no provider
	for _, file := range files {
		text, _ := os.ReadFile(file)
		if match := model.FindSubmatch(text); match != nil {
			return string(match[1])
		}
	}
	return ""
}
