package model

import "fmt"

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
