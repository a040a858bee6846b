package persona

import (
	"reflect"
	"strings"
	"testing"

	"hb/internal/job"
)

func TestTuning(t *testing.T) {
	team, err := load(files{"dev/more/Codex.toml": "\uFEFFa = 1\r\n", "dev/config.yaml": `
mcp: [{name: Wiki, command: wiki --stdio, env: [Wiki_Token]}, {name: web, url: "https://example.com/mcp"}]
args: {Codex: [-c, "a=B, c"], claude: --bare}
settings: {codex: ./more/Codex.toml}`})
	want := job.Tuning{
		MCP:  []job.MCPServer{{Name: "Wiki", Command: []string{"wiki", "--stdio"}, Env: []string{"Wiki_Token"}}, {Name: "web", URL: "https://example.com/mcp"}},
		Args: []string{"-c", "a=B, c"}, Settings: "a = 1\n",
	}
	if p, _ := team.Find("dev"); !reflect.DeepEqual(p.Tuning("codex"), want) || p.Tuning("claude").Settings != "" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestTuningMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"mcp: [{command: a}]": "config.yaml:1: mcp[0]: needs a name",
		"mcp: [wiki]":         "mcp[0]: must hold keys",
		"mcp: [{name: a}]":    "either a command or a url",
		"mcp: [{name: a, command: a, url: 'http://a'}]":       "either a command or a url",
		"mcp: [{name: a, command: a}, {name: A, command: a}]": "already a server",
		"mcp: [{name: a, url: 'https://me:hunter2@a'}]":       "without a login",
		"mcp: [{name: a, url: 'https://a', env: [A, B]}]":     "takes one variable",
		"mcp: [{name: a, command: a, env: [GH_TOKEN]}]":       "GitHub access",
		"mcp: [{name: a, command: a, env: [TOKEN=hunter2]}]":  "mcp[0].env",
		"mcp: [{name: a, command: a, env: {TOKEN: hunter2}}]": "mcp[0].env",
		"args: {claud: [--bare]}":                             "is not a harness",
		"args: {claude: [--bare, --max-budget-usd=900]}":      "--max-budget-usd would change",
		"args: {claude: [--output-format, text]}":             "--output-format would change",
		"args: {codex: [-sread-only]}":                        "-s would change",
		"args: {codex: [review]}":                             "is not a flag",
		"settings: {claude: ../ceo/SOUL.md}":                  "not a file in the persona's folder",
		"settings: {claude: absent.json}":                     "there is no file .hb/personas/dev/absent.json",
		"settings: {claude: SOUL.md}":                         "is not JSON: line 1",
		"settings: {claude: list.json}":                       "is not a JSON object",
		"settings: {codex: SOUL.md}":                          "is not TOML: line 1",
		"settings: {command: SOUL.md}":                        "has no settings file",
	} {
		_, err := load(files{"dev/config.yaml": text, "dev/list.json": "[]"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
