package adapter

import (
	"cmp"

	"hb/internal/environ"
)

// AWSRegion is the region that env names, or else the usual one.
func AWSRegion(env environ.List) string {
	return cmp.Or(env.Get("AWS_REGION"), env.Get("AWS_DEFAULT_REGION"), "us-east-1")
}

// BedrockHosts serve models at Amazon, in the region that env names.
func BedrockHosts(env environ.List) []string {
	region := AWSRegion(env)
	return []string{"bedrock-runtime." + region + ".amazonaws.com", "bedrock." + region + ".amazonaws.com", "sts." + region + ".amazonaws.com"}
}

// VertexHosts serve models at Google Cloud.
func VertexHosts(region string) []string {
	region = cmp.Or(region, "us-east5")
	return []string{"aiplatform.googleapis.com", region + "-aiplatform.googleapis.com", "aiplatform." + region + ".rep.googleapis.com", "oauth2.googleapis.com"}
}

// ProviderHosts are where a harness that works with many providers finds the one of that name.
func ProviderHosts(name string, env environ.List) []string {
	switch name {
	case "amazon-bedrock":
		return BedrockHosts(env)
	case "google-vertex", "google-vertex-anthropic":
		return VertexHosts(cmp.Or(env.Get("GOOGLE_CLOUD_LOCATION"), env.Get("VERTEX_LOCATION")))
	case "azure":
		return []string{env.Get("AZURE_RESOURCE_NAME") + ".openai.azure.com"}
	}
	return map[string][]string{
		"anthropic":      {"api.anthropic.com", "console.anthropic.com", "platform.claude.com"},
		"openai":         {"api.openai.com", "chatgpt.com", "auth.openai.com"},
		"google":         {"generativelanguage.googleapis.com"},
		"gemini":         {"generativelanguage.googleapis.com"},
		"opencode":       {"opencode.ai"},
		"openrouter":     {"openrouter.ai"},
		"github-copilot": {"*.githubcopilot.com"},
		"groq":           {"api.groq.com"},
		"mistral":        {"api.mistral.ai"},
		"xai":            {"api.x.ai"},
		"deepseek":       {"api.deepseek.com"},
		"cerebras":       {"api.cerebras.ai"},
		"togetherai":     {"api.together.xyz"},
	}[name]
}

// GoogleLoginFiles are where Google's libraries look for a login, in the form of Provider.Files.
func GoogleLoginFiles() []string {
	return []string{"GOOGLE_APPLICATION_CREDENTIALS", "~/.config/gcloud/application_default_credentials.json"}
}
