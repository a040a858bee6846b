package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/paths"
)

// geminiHome is the folder in Request.Kept that stands in for the user's home,
// because Gemini CLI takes settings from no other file that hb may write.
const geminiHome = "gemini"

func geminiFolder(env environ.List) string {
	return filepath.Join(harnessFolder(env, "GEMINI_CLI_HOME", ""), ".gemini")
}

// geminiShared is the part of the user's setup that a session reads, relative to their .gemini.
const geminiShared = `AGENTS.md skills commands extensions policies hooks google_accounts.json mcp-server-enablement.json ../.agents/skills`

// furnish only opens the sandbox, since writeGeminiHome is needed without one too.
func (gemini) furnish(t *turn) (home, error) { //nolint:unparam // it is a furnisher
	env, users := t.Sandbox.Env, geminiFolder(t.Sandbox.Env)
	t.lend(users, ".gemini", geminiShared)
	_, text := geminiUserSettings(env)
	var settings geminiConfig
	decodeEvent(geminiJSON(text), &settings)
	for _, path := range settings.PolicyPaths {
		t.Sandbox.Show(t.expand(path))
	}
	keys := objectOf(geminiJSON(text))
	t.namedServers(keys["mcpServers"])
	t.showHooks(string(keys["hooks"]))
	t.allowModelsIn(string(readState(filepath.Join(users, ".env"))))
	t.Sandbox.Allow("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com")
	t.Sandbox.Allow(vertexHosts(passed(env, "GOOGLE_CLOUD_LOCATION"))...)
	t.Sandbox.Ignore("play.googleapis.com", "www.googleapis.com")
	return home{copies: paths.Under(filepath.Join(t.Kept, geminiHome, ".gemini"), "settings.json "+geminiLoginFiles)}, nil
}

// writeGeminiHome writes the settings and the logins, and links to the rest of the user's setup.
// The agent has had the folder before, so no link of its making is followed.
func writeGeminiHome(t turn, settings []byte) error {
	root, err := os.OpenRoot(t.Kept)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	const folder = geminiHome + "/.gemini"
	users := geminiFolder(t.Sandbox.Env)
	for name := range strings.FieldsSeq(geminiShared) {
		link, target := filepath.Join(folder, name), filepath.Join(users, name)
		if info, err := root.Lstat(filepath.Dir(link)); err == nil && !info.IsDir() {
			_ = root.Remove(filepath.Dir(link)) // making the folder reports what stays
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(link), 0o700), root.RemoveAll(link)); err != nil {
			return err
		}
		if !paths.Missing(target) {
			err = errors.Join(err, root.Symlink(target, link))
		}
	}
	files := t.geminiInstructions(users)
	maps.Copy(files, t.geminiLogins())
	files["settings.json"] = settings
	for name := range files {
		top, _, _ := strings.Cut(name, "/")
		err = errors.Join(err, root.RemoveAll(filepath.Join(folder, top)))
	}
	for name, text := range files {
		file := filepath.Join(folder, name)
		if len(text) > 0 {
			err = errors.Join(err, root.MkdirAll(filepath.Dir(file), 0o700), root.WriteFile(file, text, 0o600))
		}
	}
	return err
}

// geminiInstructions copies the user's GEMINI.md and what it imports from their folder, by
// path in that folder. Gemini CLI looks for imports in the session's folder, and only there.
func (t turn) geminiInstructions(users string) map[string][]byte {
	files := map[string][]byte{}
	for _, path := range t.withImports(filepath.Join(users, "GEMINI.md")) {
		name, inside := strings.CutPrefix(path, users+"/")
		top, _, inFolder := strings.Cut(name, "/")
		linked := inFolder && slices.Contains(strings.Fields(geminiShared), top)
		if inside && !linked {
			files[name] = readState(path)
		}
	}
	return files
}

// geminiLogins copies what the session needs of the user's logins, by file name.
// Google's refresh tokens are not spent by use, so Gemini CLI may renew its copy.
func (t turn) geminiLogins() map[string][]byte {
	files := map[string][]byte{}
	for _, path := range (gemini{}).logins(t.Sandbox.Env) {
		files[filepath.Base(path)] = readState(path)
	}
	var variables []byte
	for line := range bytes.Lines(files[".env"]) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(string(line)), "export "), "=")
		if t.Sandbox.Home == "" || harmless(name, value, "GEMINI_", "GOOGLE_") {
			variables = append(variables, line...)
		}
	}
	files[".env"] = variables
	var tokens []json.RawMessage
	if json.Unmarshal(files[geminiServerTokens], &tokens) == nil {
		tokens = slices.DeleteFunc(tokens, func(entry json.RawMessage) bool {
			var token struct{ ServerName string }
			return !decodeEvent(entry, &token) || !t.hasServer(token.ServerName)
		})
	}
	files[geminiServerTokens] = []byte(toJSON(append([]json.RawMessage{}, tokens...)))
	return files
}

const (
	geminiServerTokens = "mcp-oauth-tokens.json"
	geminiLoginFiles   = "oauth_creds.json gemini-credentials.json .env " + geminiServerTokens
)
