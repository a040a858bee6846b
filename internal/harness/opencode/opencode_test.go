package opencode

import (
	"testing"
)

func TestOpenCodeSettingsKeepTheirOrder(t *testing.T) {
	got, err := opencodeConfig("\ufeff{\"permission\": {\"z\": \"deny\", \"*\": \"allow\"}, // why\r\n\"plugin\": [\"mine\",]}", "/a b/p.js")
	if want := `{"permission":{"z":"deny","*":"allow"},"plugin":["mine","file:///a%20b/p.js"]}`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
