package model

import (
	"fmt"
	"os"
	"path/filepath"
)

// opencodeHome points OpenCode at url. It would install a package from npm at each start, unless that seems done.
func opencodeHome(home, url string) error {
	for name, text := range map[string]string{
		".config/opencode/config.json": fmt.Sprintf(`{"model":"anthropic/claude-sonnet-4-5","enabled_providers":["anthropic"],
"provider":{"anthropic":{"options":{"baseURL":"%s/v1"}}}}`, url),
		".config/opencode/node_modules/.keep": "",
		".config/opencode/package-lock.json":  `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`,
		".local/share/opencode/auth.json":     fmt.Sprintf(`{"anthropic":{"type":"api","key":%q}}`, Login),
	} {
		file := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
