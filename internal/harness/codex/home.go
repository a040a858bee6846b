package codex

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/pelletier/go-toml/v2"

	"hb/internal/harness/adapter"
	"hb/internal/paths"
	"hb/internal/sandbox/toolchain"
)

// kept is the folder, in Request.Kept, of Codex's sessions.
const kept = "codex"

// sessions is where Codex writes its rollouts.
func sessions(t adapter.Turn) string {
	if t.Sandbox.Home == "" {
		return filepath.Join(codexFolder(t.Sandbox.Env), "sessions")
	}
	return filepath.Join(t.Kept, kept)
}

// tomlTable is a table of a file that hb passes on, and so must not lose keys of.
type tomlTable = map[string]any

func tableAt(table tomlTable, keys ...string) tomlTable {
	for _, key := range keys {
		table, _ = table[key].(tomlTable)
	}
	return table
}

func (c Adapter) Furnish(t *adapter.Turn) (adapter.Home, error) {
	const folder = ".codex"
	users := codexFolder(t.Sandbox.Env)
	config := tomlTable{}
	if err := toml.Unmarshal(adapter.ReadState(codexFile(t.Sandbox.Env)), &config); err != nil {
		return adapter.Home{}, fmt.Errorf("%s: %w", codexFile(t.Sandbox.Env), err)
	}
	if err := t.Sandbox.Remove(folder); err != nil {
		return adapter.Home{}, err
	}
	t.Lend(users, folder, "AGENTS.md AGENTS.override.md skills prompts rules hooks hooks.json .tmp/plugins .tmp/plugins.sha")
	t.LendPlugins(users, folder)
	t.LendSharedSkills()
	t.ShowHooks(string(adapter.ReadState(filepath.Join(users, "hooks.json"))))
	if file, _ := config["model_instructions_file"].(string); filepath.IsAbs(t.Expand(file)) {
		t.Sandbox.Show(t.Expand(file))
	} else {
		t.Lend(users, folder, file)
	}
	stored := c.storedLogin(t, config)
	t.Sandbox.Link(toolchain.Link{Name: folder + "/auth.json", Target: stored.File})
	copyCodexConfig(t, config, users, t.InHome(folder))
	text, err := toml.Marshal(config)
	t.AllowModelsIn(string(text))
	t.Sandbox.Allow("api.openai.com", "chatgpt.com")
	t.Sandbox.Ignore("ab.chatgpt.com", "auth.openai.com")
	h := adapter.Home{Env: []string{"CODEX_HOME=" + t.InHome(folder)}, Login: stored, Copies: []string{t.InHome(folder)}}
	return h, errors.Join(err,
		t.Sandbox.WriteFile(folder+"/config.toml", string(text)),
		// Codex fetches its list of plugins from GitHub at each start, unless it cannot take this lock. Its
		// only setting for that switches the user's plugins off, and ignoring the host would hide an agent's need of it.
		t.Sandbox.WriteFile(folder+"/.tmp/plugins.sync.lock/taken", ""),
		t.Keep(folder+"/sessions", kept),
	)
}

// copyCodexConfig changes the user's settings, from their folder, into those for the session's.
func copyCodexConfig(t *adapter.Turn, config tomlTable, users, own string) {
	config["cli_auth_credentials_store"] = "file"
	for _, outsideSandbox := range []string{"notify", "sqlite_home", "log_dir"} {
		delete(config, outsideSandbox)
	}
	servers := tableAt(config, "mcp_servers")
	t.NamedServers([]byte(adapter.ToJSON(servers)))
	maps.DeleteFunc(servers, func(name string, _ any) bool { return !t.HasServer(name) })
	maps.DeleteFunc(tableAt(config, "shell_environment_policy", "set"), func(name string, value any) bool { return !adapter.Harmless(name, fmt.Sprint(value)) })
	t.ShowHooks(adapter.ToJSON(tableAt(config, "hooks")))
	// Codex trusts a hook by the path of its file.
	trusted := tableAt(config, "hooks", "state")
	for key, trust := range maps.Clone(trusted) {
		for _, from := range []string{users, paths.Resolve(users)} {
			if rest, inside := strings.CutPrefix(key, from+"/"); inside {
				trusted[paths.Resolve(own)+"/"+rest] = trust
			}
		}
	}
}

func (c Adapter) storedLogin(t *adapter.Turn, config tomlTable) *adapter.LentLogin {
	users, folder := t.UsersEnv(c.Info()), codexFolder(t.Sandbox.Env)
	file := filepath.Join(folder, "auth.json")
	read, forget := func() []byte { return adapter.ReadState(file) }, func() {}
	if store := config["cli_auth_credentials_store"]; store == "keyring" || store == "auto" && paths.Missing(file) {
		account := fmt.Sprintf("cli|%.8x", sha256.Sum256([]byte(paths.Resolve(folder))))
		argv := []string{"secret-tool", "lookup", "service", "Codex Auth", "username", account}
		if runtime.GOOS == "darwin" {
			argv = []string{"security", "find-generic-password", "-w", "-s", "Codex Auth", "-a", account}
		}
		read, forget = adapter.Every(2*time.Second, func() []byte {
			text, _ := adapter.Outside(users, argv...) // Codex says that it is not logged in
			return text
		})
	}
	return &adapter.LentLogin{
		File: filepath.Join(t.Login, "auth.json"), Folder: folder, Read: read, Forget: forget, Strip: codexLent, Reveal: t.Reveal,
		Renew: func() {
			_, _ = adapter.Outside(users, "codex", "debug", "models") // the login shows how it went
		},
	}
}

// codexLent blanks the refresh token, which Codex does not let be missing.
func codexLent(original []byte) (lent []byte, expiry time.Time) {
	stored := adapter.ObjectOf(original)
	tokens := adapter.ObjectOf(stored["tokens"])
	if len(tokens) == 0 {
		return original, expiry // an API key
	}
	var access string
	var claims jwt.RegisteredClaims
	adapter.DecodeEvent(tokens["access_token"], &access)
	if _, _, err := jwt.NewParser().ParseUnverified(access, &claims); err == nil && claims.ExpiresAt != nil {
		expiry = claims.ExpiresAt.Time
	}
	tokens["refresh_token"] = json.RawMessage(`""`)
	stored["tokens"] = json.RawMessage(adapter.ToJSON(tokens))
	return []byte(adapter.ToJSON(stored)), expiry
}
