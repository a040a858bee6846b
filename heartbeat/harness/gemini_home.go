package harness

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// geminiHome is the folder in Request.Home that stands in for the user's home,
// because Gemini CLI takes settings from no other file that hb may write.
const geminiHome = "gemini"

func geminiFolder(env environ) string {
	return filepath.Join(env.folder("GEMINI_CLI_HOME", ""), ".gemini")
}

// makeGeminiHome writes the settings, and links to the rest of the user's setup.
// The agent has had the folder before, so no link of its making is followed.
func makeGeminiHome(t turn, settings []byte) error {
	root, err := os.OpenRoot(t.Home)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	const file = geminiHome + "/.gemini/settings.json"
	if err := errors.Join(root.MkdirAll(filepath.Dir(file), 0o700), root.RemoveAll(file)); err != nil {
		return err
	}
	paths := gemini{}.logins(t.Env)
	for _, name := range strings.Fields(`GEMINI.md AGENTS.md skills commands extensions policies
		google_accounts.json mcp-server-enablement.json ../.agents`) {
		paths = append(paths, filepath.Join(geminiFolder(t.Env), name))
	}
	for _, path := range paths {
		link := filepath.Join(geminiHome, strings.TrimPrefix(path, filepath.Dir(geminiFolder(t.Env))))
		if err := root.RemoveAll(link); err != nil {
			return err
		}
		if _, err := os.Stat(path); err == nil {
			if err := root.Symlink(path, link); err != nil {
				return err
			}
		}
	}
	return root.WriteFile(file, settings, 0o600)
}
