package openclaw

import (
	"hb/internal/harness/adapter"
	"testing"
)

func TestOpenclawLoginCopy(t *testing.T) {
	filter := openclawFilter{Turn: &adapter.Turn{}, providers: []string{"openai", "byteplus-plan"}, variables: map[string]string{"KEY": "wanted"}}
	for profile, want := range map[string]string{
		`{provider: "openai", access: "wanted", refresh: "private"}`: `{"id":{"access":"wanted","provider":"openai"}}`,
		`{provider: "openai", keyRef: {source: "env", id: "KEY"}}`:   `{"id":{"key":"wanted","provider":"openai"}}`,
		`{provider: "byteplus", key: "wanted"}`:                      `{"id":{"key":"wanted","provider":"byteplus"}}`,
		`{provider: "elevenlabs", key: "private"}`:                   `{}`,
		`null`: `{}`,
	} {
		parsed, err := parseJSON5(profile)
		if got := adapter.ToJSON(filter.Logins(section{"id": parsed})); err != nil || got != want {
			t.Errorf("got %s and %v from %s", got, err, profile)
		}
	}
}
