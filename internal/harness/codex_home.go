package harness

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

	"hb/internal/paths"
	"hb/internal/sandbox/toolchain"
)

// codexKept is the folder, in Request.Kept, of Codex's sessions.
const codexKept = "codex"

// codexSessions is where Codex writes its rollouts.
func codexSessions(t turn) string {
	if t.Sandbox.Home == "" {
		return filepath.Join(codexFolder(t.Sandbox.Env), "sessions")
	}
	return filepath.Join(t.Kept, codexKept)
}

// tomlTable is a table of a file that hb passes on, and so must not lose keys of.
type tomlTable = map[string]any

func tableAt(table tomlTable, keys ...string) tomlTable {
	for _, key := range keys {
		table, _ = table[key].(tomlTable)
	}
	return table
}

func (c codex) furnish(t *turn) (home, error) {
	const folder = ".codex"
	users := codexFolder(t.Sandbox.Env)
	config := tomlTable{}
	if err := toml.Unmarshal(readState(codexFile(t.Sandbox.Env)), &config); err != nil {
		return home{}, fmt.Errorf("%s: %w", codexFile(t.Sandbox.Env), err)
	}
	if err := t.Sandbox.Remove(folder); err != nil {
		return home{}, err
	}
	t.lend(users, folder, "AGENTS.md AGENTS.override.md skills prompts rules hooks hooks.json .tmp/plugins .tmp/plugins.sha")
	t.lendPlugins(users, folder)
	t.lendSharedSkills()
	t.showHooks(string(readState(filepath.Join(users, "hooks.json"))))
	if file, _ := config["model_instructions_file"].(string); filepath.IsAbs(t.expand(file)) {
		t.Sandbox.Show(t.expand(file))
	} else {
		t.lend(users, folder, file)
	}
	stored := c.storedLogin(t, config)
	t.Sandbox.Link(toolchain.Link{Name: folder + "/auth.json", Target: stored.file})
	t.copyCodexConfig(config, users, t.inHome(folder))
	text, err := toml.Marshal(config)
	t.allowModelsIn(string(text))
	t.Sandbox.Allow("api.openai.com", "chatgpt.com")
	t.Sandbox.Ignore("ab.chatgpt.com", "auth.openai.com")
	h := home{env: []string{"CODEX_HOME=" + t.inHome(folder)}, login: stored, copies: []string{t.inHome(folder)}}
	return h, errors.Join(err,
		t.Sandbox.WriteFile(folder+"/config.toml", string(text)),
		// Codex fetches its list of plugins from GitHub at each start, unless it cannot take this lock. Its
		// only setting for that switches the user's plugins off, and ignoring the host would hide an agent's need of it.
		t.Sandbox.WriteFile(folder+"/.tmp/plugins.sync.lock/taken", ""),
		t.keep(folder+"/sessions", codexKept),
	)
}

// copyCodexConfig changes the user's settings, from their folder, into those for the session's.
func (t *turn) copyCodexConfig(config tomlTable, users, own string) {
	config["cli_auth_credentials_store"] = "file"
	for _, outsideSandbox := range []string{"notify", "sqlite_home", "log_dir"} {
		delete(config, outsideSandbox)
	}
	servers := tableAt(config, "mcp_servers")
	t.namedServers([]byte(toJSON(servers)))
	maps.DeleteFunc(servers, func(name string, _ any) bool { return !t.hasServer(name) })
	maps.DeleteFunc(tableAt(config, "shell_environment_policy", "set"), func(name string, value any) bool { return !harmless(name, fmt.Sprint(value)) })
	t.showHooks(toJSON(tableAt(config, "hooks")))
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

func (c codex) storedLogin(t *turn, config tomlTable) *lentLogin {
	users, folder := t.usersEnv(c.info()), codexFolder(t.Sandbox.Env)
	file := filepath.Join(folder, "auth.json")
	read, forget := func() []byte { return readState(file) }, func() {}
	if store := config["cli_auth_credentials_store"]; store == "keyring" || store == "auto" && paths.Missing(file) {
		account := fmt.Sprintf("cli|%.8x", sha256.Sum256([]byte(paths.Resolve(folder))))
		argv := []string{"secret-tool", "lookup", "service", "Codex Auth", "username", account}
		if runtime.GOOS == "darwin" {
			argv = []string{"security", "find-generic-password", "-w", "-s", "Codex Auth", "-a", account}
		}
		read, forget = every(2*time.Second, func() []byte {
			text, _ := outside(users, argv...) // Codex says that it is not logged in
			return text
		})
	}
	return &lentLogin{
		file: filepath.Join(t.Login, "auth.json"), folder: folder, read: read, forget: forget, strip: codexLent, reveal: t.reveal,
		renew: func() {
			_, _ = outside(users, "codex", "debug", "models") // the login shows how it went
		},
	}
}

// codexLent blanks the refresh token, which Codex does not let be missing.
func codexLent(original []byte) (lent []byte, expiry time.Time) {
	stored := objectOf(original)
	tokens := objectOf(stored["tokens"])
	if len(tokens) == 0 {
		return original, expiry // an API key
	}
	var access string
	var claims jwt.RegisteredClaims
	decodeEvent(tokens["access_token"], &access)
	if _, _, err := jwt.NewParser().ParseUnverified(access, &claims); err == nil && claims.ExpiresAt != nil {
		expiry = claims.ExpiresAt.Time
	}
	tokens["refresh_token"] = json.RawMessage(`""`)
	stored["tokens"] = json.RawMessage(toJSON(tokens))
	return []byte(toJSON(stored)), expiry
}
