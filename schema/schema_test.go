// Package schema holds the JSON Schemas of hb's two config files, as `hb config schema` prints them.
package schema

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"text/template"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"hb/internal/config"
	"hb/persona"
	"hb/templates"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// validate checks YAML against a committed schema.
func validate(name, text string) error {
	var schema jsonschema.Schema
	var value any
	if err := json.Unmarshal(must(os.ReadFile(name+".schema.json")), &schema); err != nil {
		panic(err)
	}
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return must(schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})).Validate(value)
}

func TestCurrent(t *testing.T) {
	for file, c := range map[string]struct {
		schema *jsonschema.Schema
		args   string
	}{"config.schema.json": {config.Schema(), "schema"}, "persona.schema.json": {persona.Schema(), "schema persona"}} {
		if string(must(os.ReadFile(file))) != string(must(json.MarshalIndent(c.schema, "", "  ")))+"\n" {
			t.Errorf("out of date; run: go run ./cmd/hb config %s > schema/%s", c.args, file)
		}
	}
}

func TestExamplesAndStarters(t *testing.T) {
	for pattern, name := range map[string]string{
		"../examples/configs/*": "config", "../examples/personas/*": "persona", "../templates/starter/personas/*": "persona",
	} {
		files := must(filepath.Glob(pattern + "/config.yaml"))
		if len(files) == 0 {
			t.Errorf("nothing in %s", pattern)
		}
		for _, file := range files {
			if err := validate(name, string(must(os.ReadFile(file)))); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	starter := must(template.New("").Funcs(template.FuncMap{"quote": config.Quote, "list": config.QuoteList}).Parse(templates.StarterConfig))
	var text strings.Builder
	if err := starter.Execute(&text, map[string]any{
		"RepoName": "acme/shop", "Project": config.Project{Owner: "acme", Number: 7}, "Status": config.DefaultStatus(), "Harness": "command",
		"Board": []string{"ann"}, "QueueLabel": "ai", "Command": []string{"agent"}, "Setup": "make", "Verify": "true", "Env": []string{"TZ"},
	}); err != nil {
		t.Fatal(err)
	}
	if err := validate("config", text.String()); err != nil {
		t.Errorf("the starter config: %v", err)
	}
}

func TestAgreesWithLoading(t *testing.T) {
	const head = "version: 1\nrepo: acme/shop\n"
	for name, cases := range map[string]map[string]bool{
		"config": {
			head + "triage:": true, head + "verify: true": true, head + "web: {listen: 8000, enabled: no}": true,
			head + "env: A, B": true, head + "limits: {lease: 1h 30m, session: {tokens: '2_000'}}": true,
			head + "triage: false": true, head + "triage: true": false, head + "prices: [{model: a}]": false,
			head + "prices: [{model: a, input: 1, cached: 0, output: 2}]": true,
			"version: 1": false, "version: 2\nrepo: a/b": false, head + "verfy: x": false, head + "harness: cursor": false,
			head + "slots: 0": false, head + "slots: 1.5": false, head + "limits: {lease: 30}": false, head + "limits: {day: {usd: $5}}": false,
			head + "repos: [{verify: x}]": false, head + "quiet: {allow: all}": false, head + "close_on_done: maybe": false,
		},
		"persona": {
			"args: {claude: --fallback-model sonnet}": true, "mcp: [{name: a, command: [a, 1]}]": true,
			"access: all": false, "effort: huge": false, "models: opus": false, "models: {claud: opus}": false, "mcp: [{command: a}]": false,
		},
	} {
		for text, valid := range cases {
			src := config.Source{FS: fstest.MapFS{config.FileName: {Data: []byte(text)}}}
			_, loadErr := config.Load(src)
			if name == "persona" {
				_, loadErr = persona.With(src, nil, persona.Folder{Name: "a", Soul: "Work.", Config: "default: true\n" + text})
			}
			if err := validate(name, text); (err == nil) != valid || (loadErr == nil) != valid {
				t.Errorf("%q: the schema says %v, and loading %v", text, err, loadErr)
			}
		}
	}
}
