package gemini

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
	"hb/internal/harness/adapter"
	"hb/internal/paths"
)

// Home is the folder in Request.Kept that stands in for the user's home,
// because Gemini CLI takes settings from no other file that hb may write.
const Home = "gemini"

func geminiFolder(env environ.List) string {
	return filepath.Join(adapter.HarnessFolder(env, "GEMINI_CLI_HOME", ""), ".gemini")
}

// shared is the part of the user's setup that a session reads, relative to their .gemini.
const shared = `AGENTS.md skills commands extensions policies hooks google_accounts.json mcp-server-enablement.json ../.agents/skills`

// Furnish only opens the sandbox, since writeGeminiHome is needed without one too.
func (Adapter) Furnish(t *adapter.Turn) (adapter.Home, error) {
	env, users := t.Sandbox.Env, geminiFolder(t.Sandbox.Env)
	t.Lend(users, ".gemini", shared)
	_, text := userSettings(env)
	var settings config
	adapter.DecodeEvent(GeminiJSON(text), &settings)
	for _, path := range settings.PolicyPaths {
		t.Sandbox.Show(t.Expand(path))
	}
	keys := adapter.ObjectOf(GeminiJSON(text))
	t.NamedServers(keys["mcpServers"])
	t.ShowHooks(string(keys["hooks"]))
	t.AllowModelsIn(string(adapter.ReadState(filepath.Join(users, ".env"))))
	t.Sandbox.Allow("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com")
	t.Sandbox.Allow(adapter.VertexHosts(adapter.Passed(env, "GOOGLE_CLOUD_LOCATION"))...)
	t.Sandbox.Ignore("play.googleapis.com", "www.googleapis.com")
	return adapter.Home{Copies: paths.Under(filepath.Join(t.Kept, Home, ".gemini"), "settings.json "+loginFiles)}, nil
}

// writeGeminiHome writes the settings and the logins, and links to the rest of the user's setup.
// The agent has had the folder before, so no link of its making is followed.
func writeGeminiHome(t adapter.Turn, settings []byte) error {
	root, err := os.OpenRoot(t.Kept)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	const folder = Home + "/.gemini"
	users := geminiFolder(t.Sandbox.Env)
	for name := range strings.FieldsSeq(shared) {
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
	files := instructions(t, users)
	maps.Copy(files, logins(t))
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

// instructions copies the user's GEMINI.md and what it imports from their folder, by
// path in that folder. Gemini CLI looks for imports in the session's folder, and only there.
func instructions(t adapter.Turn, users string) map[string][]byte {
	files := map[string][]byte{}
	for _, path := range t.WithImports(filepath.Join(users, "GEMINI.md")) {
		name, inside := strings.CutPrefix(path, users+"/")
		top, _, inFolder := strings.Cut(name, "/")
		linked := inFolder && slices.Contains(strings.Fields(shared), top)
		if inside && !linked {
			files[name] = adapter.ReadState(path)
		}
	}
	return files
}

// logins copies what the session needs of the user's logins, by file name.
// Google's refresh tokens are not spent by use, so Gemini CLI may renew its copy.
func logins(t adapter.Turn) map[string][]byte {
	files := map[string][]byte{}
	for _, path := range (Adapter{}).Logins(t.Sandbox.Env) {
		files[filepath.Base(path)] = adapter.ReadState(path)
	}
	var variables []byte
	for line := range bytes.Lines(files[".env"]) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(string(line)), "export "), "=")
		if t.Sandbox.Home == "" || adapter.Harmless(name, value, "GEMINI_", "GOOGLE_") {
			variables = append(variables, line...)
		}
	}
	files[".env"] = variables
	var tokens []json.RawMessage
	if json.Unmarshal(files[serverTokens], &tokens) == nil {
		tokens = slices.DeleteFunc(tokens, func(entry json.RawMessage) bool {
			var token struct{ ServerName string }
			return !adapter.DecodeEvent(entry, &token) || !t.HasServer(token.ServerName)
		})
	}
	files[serverTokens] = []byte(adapter.ToJSON(append([]json.RawMessage{}, tokens...)))
	return files
}

const (
	serverTokens = "mcp-oauth-tokens.json"
	loginFiles   = "oauth_creds.json gemini-credentials.json .env " + serverTokens
)
