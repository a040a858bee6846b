package claude

import (
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
)

// modelSettings say what a cloud calls each model.
const modelSettings = " ANTHROPIC_DEFAULT_* ANTHROPIC_SMALL_FAST_MODEL*"

func providers() []adapter.Provider {
	return []adapter.Provider{
		atAmazon("Amazon Bedrock", "BEDROCK", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_* CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_SKIP_MANTLE_AUTH"),
		atAmazon("Amazon Bedrock", "MANTLE", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_*"),
		atAmazon("Anthropic on AWS", "ANTHROPIC_AWS", "ANTHROPIC_AWS_API_KEY", "ANTHROPIC_AWS_BASE_URL ANTHROPIC_AWS_WORKSPACE_ID"),
		atGoogle("Vertex AI", "VERTEX", "ANTHROPIC_VERTEX_* VERTEX_REGION_* CLOUD_ML_REGION"),
		atGoogle("Anthropic on Google Cloud", "ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD_*"),
		atMicrosoft(),
	}
}

// cloud is what all providers have in common. Code is its name in Claude Code's variables.
func cloud(name, code, settings string) adapter.Provider {
	return adapter.Provider{
		Name:     name,
		Switch:   "CLAUDE_CODE_USE_" + code,
		Keyless:  "CLAUDE_CODE_SKIP_" + code + "_AUTH",
		Settings: strings.Fields(settings + modelSettings),
	}
}

func atAmazon(name, code, key, settings string) adapter.Provider {
	p := cloud(name, code, settings+" AWS_REGION AWS_DEFAULT_REGION AWS_PROFILE AWS_ROLE_ARN")
	p.Key = key
	p.Credentials = []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
	p.Files = []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "~/.aws/credentials", "~/.aws/config"}
	return p
}

func atGoogle(name, code, settings string) adapter.Provider {
	p := cloud(name, code, settings+" GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT")
	p.Files = adapter.GoogleLoginFiles()
	return p
}

func atMicrosoft() adapter.Provider {
	p := cloud("Microsoft Foundry", "FOUNDRY", "ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_FOUNDRY_BASE_URL")
	p.Key = "ANTHROPIC_FOUNDRY_API_KEY"
	p.Credentials = []string{"ANTHROPIC_FOUNDRY_AUTH_TOKEN"}
	return p
}

func (Adapter) Provider(env environ.List) *adapter.Provider {
	return adapter.ChosenProvider(providers(), slices.Concat(env, keptVariables(env)))
}

// providerKeys are the variables to keep from the agent's shell.
func providerKeys() []string {
	var keys []string
	for _, p := range providers() {
		if p.Key != "" {
			keys = append(keys, p.Key)
		}
	}
	return keys
}

// keptVariables are those in the user's settings that a session gets.
func keptVariables(env environ.List) environ.List {
	return slices.DeleteFunc(variablesIn(userSettings(env)), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return !harmless(name, value)
	})
}

// providerVariables are those in the user's settings that lead to p, which may be nil.
// A restricted session ignores the settings, and so needs them in its environment.
func providerVariables(p *adapter.Provider, env environ.List) environ.List {
	if p == nil {
		return nil
	}
	kept := keptVariables(env)
	variables := p.SettingsIn(kept)
	for _, name := range append([]string{p.Key}, p.Credentials...) {
		if value := kept.Get(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

// providerHosts are where p's model is, unless an address is configured.
func providerHosts(p *adapter.Provider) []string {
	if p == nil {
		return nil
	}
	region := adapter.AWSRegion(p.Env)
	switch strings.TrimPrefix(p.Switch, "CLAUDE_CODE_USE_") {
	case "BEDROCK", "MANTLE":
		return append(adapter.BedrockHosts(p.Env), "bedrock-mantle."+region+".api.aws")
	case "ANTHROPIC_AWS":
		return []string{"aws-external-anthropic." + region + ".api.aws", "sts." + region + ".amazonaws.com"}
	case "ANTHROPIC_GOOGLE_CLOUD":
		return []string{"claude.googleapis.com", "oauth2.googleapis.com"}
	case "VERTEX":
		hosts := adapter.VertexHosts(p.Env.Get("CLOUD_ML_REGION"))
		for _, entry := range p.Env {
			if name, modelsRegion, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "VERTEX_REGION_") {
				hosts = append(hosts, adapter.VertexHosts(modelsRegion)...)
			}
		}
		return hosts
	}
	if resource := p.Env.Get("ANTHROPIC_FOUNDRY_RESOURCE"); resource != "" {
		return []string{strings.ToLower(resource) + ".services.ai.azure.com"}
	}
	return nil
}
