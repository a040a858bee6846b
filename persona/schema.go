package persona

import (
	"github.com/google/jsonschema-go/jsonschema"

	"hb/internal/config"
	"hb/internal/harness"
)

// Schema describes a persona's config.yaml to editors.
func Schema() *jsonschema.Schema {
	s := config.SchemaOf("An hb persona's config.yaml", defaultSettings())
	keys := s.Properties
	config.OneOf(keys["access"], accesses())
	config.OneOf(keys["harness"], harness.Names())
	config.OneOf(keys["effort"], Efforts())
	keys["mcp"].Items.Required = []string{"name"}
	for _, byHarness := range []*jsonschema.Schema{keys["models"], keys["args"], keys["settings"]} {
		byHarness.Properties = map[string]*jsonschema.Schema{}
		for _, name := range harness.Names() {
			byHarness.Properties[name] = byHarness.AdditionalProperties.CloneSchemas()
		}
		byHarness.AdditionalProperties = s.AdditionalProperties.CloneSchemas()
	}
	delete(keys["settings"].Properties, "command")
	return s
}
