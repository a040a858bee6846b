package claude

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/paths"
	"hb/internal/sandbox"
	"hb/internal/shell"
	"hb/internal/textfile"
)

func (c Adapter) Furnish(t *adapter.Turn) (adapter.Home, error) {
	const folder = ".claude"
	users := claudeFolder(t.Sandbox.Env)
	if err := t.Sandbox.Remove(folder); err != nil {
		return adapter.Home{}, err
	}
	t.LendInstructions(users, folder, "CLAUDE.md")
	t.Lend(users, folder, "rules skills agents commands hooks output-styles keybindings.json")
	t.LendPlugins(users, folder)
	t.LendSharedSkills()
	settings := userSettings(t.Sandbox.Env)
	showLocalPlugins(t, users, adapter.ObjectOf(settings["enabledPlugins"]))
	env := claudeVariables(t, settings)
	h := adapter.Home{Copies: []string{t.InHome(folder)}, Env: environ.List{
		"CLAUDE_CONFIG_DIR=" + t.InHome(folder),
		"CLAUDE_SECURESTORAGE_CONFIG_DIR=" + t.Login,
		"ENABLE_CLAUDEAI_MCP_SERVERS=false", // the account's connectors reach other services
	}}
	if helper := keyHelper(t, settings); helper != nil {
		h.Login = helper
	} else if stored, err := c.storedLogin(t, env); err == nil {
		h.Login = stored
	} else {
		t.Sandbox.Share(t.Expand("~/Library/Keychains"))
		h.Env = append(h.Env, "CLAUDE_SECURESTORAGE_CONFIG_DIR="+storage(t.Sandbox.Env))
	}
	text := adapter.ToJSON(settings)
	t.ShowHooks(text)
	t.AllowModelsIn(text)
	t.Sandbox.Allow("api.anthropic.com")
	t.Sandbox.Allow(providerHosts(c.Provider(t.Sandbox.Env))...)
	return h, errors.Join(
		t.Sandbox.WriteFile(folder+"/settings.json", text),
		t.Sandbox.WriteFile(folder+"/.claude.json", claudeState(t)),
		t.Keep(folder+"/projects", "claude"),
	)
}

// showLocalPlugins opens the enabled plugins of marketplaces that are folders of the user's, since Claude Code loads those in place.
func showLocalPlugins(t *adapter.Turn, users string, enabled adapter.JSONObject) {
	var markets map[string]struct{ InstallLocation string }
	adapter.DecodeEvent(adapter.ReadState(filepath.Join(users, "plugins/known_marketplaces.json")), &markets)
	for name, market := range markets {
		if !filepath.IsAbs(market.InstallLocation) || paths.Within(market.InstallLocation, filepath.Join(users, "plugins")) {
			continue
		}
		index := filepath.Join(market.InstallLocation, ".claude-plugin/marketplace.json")
		var listed struct{ Plugins []adapter.JSONObject }
		adapter.DecodeEvent(adapter.ReadState(index), &listed)
		t.Sandbox.Show(index)
		for _, plugin := range listed.Plugins {
			var id, source string // a source that is no string is fetched into the user's plugins folder
			adapter.DecodeEvent(plugin["name"], &id)
			adapter.DecodeEvent(plugin["source"], &source)
			folder := filepath.Join(market.InstallLocation, source)
			if source != "" && string(enabled[id+"@"+name]) == "true" && !paths.Within(users, folder) {
				t.Sandbox.Show(folder)
			}
		}
	}
}

// claudeVariables takes other services' secrets out of the settings' env, and
// the user's proxy, to which hb's own passes on. It returns all variables that the harness will have.
func claudeVariables(t *adapter.Turn, settings adapter.JSONObject) environ.List {
	all := variablesIn(settings)
	variables := adapter.ObjectOf(settings["env"])
	maps.DeleteFunc(variables, func(name string, _ json.RawMessage) bool {
		isProxy := slices.Contains(strings.Fields(sandbox.ProxyVariables), name)
		return isProxy && t.Sandbox.Filtered() || !harmless(name, all.Get(name))
	})
	settings["env"] = json.RawMessage(adapter.ToJSON(variables))
	t.Sandbox.UseProxy(all)
	return slices.Concat(environ.Own("CLAUDE_CODE_OAUTH_TOKEN"), t.Sandbox.Env, all)
}

func userSettings(env environ.List) adapter.JSONObject {
	file := filepath.Join(claudeFolder(env), "settings.json")
	return adapter.ObjectOf([]byte(textfile.Decode(adapter.ReadState(file))))
}

func variablesIn(settings adapter.JSONObject) environ.List {
	var all environ.List
	for name, raw := range adapter.ObjectOf(settings["env"]) {
		value := strings.Trim(string(raw), `"`)
		adapter.DecodeEvent(raw, &value)
		all = append(all, name+"="+value)
	}
	return all
}

func harmless(name, value string) bool {
	return adapter.Harmless(name, value, "ANTHROPIC_", "CLAUDE_", "AWS_BEARER_TOKEN_BEDROCK")
}

// claudeState is the part of ~/.claude.json that a session needs. The rest is
// the user's history, and their MCP servers for other folders.
func claudeState(t *adapter.Turn) string {
	state := adapter.ObjectOf(adapter.ReadState(claudeFile(t.Sandbox.Env)))
	trusted := t.Attended // the person has not chosen the folder, and the agent has had its way there already
	for folder, project := range adapter.ObjectOf(state["projects"]) {
		trusted = trusted || paths.Within(t.Dir, folder) && string(adapter.ObjectOf(project)["hasTrustDialogAccepted"]) == "true"
	}
	maps.DeleteFunc(state, func(key string, _ json.RawMessage) bool {
		return !slices.Contains(strings.Fields(`mcpServers oauthAccount primaryApiKey customApiKeyResponses userID theme editorMode
			hasCompletedOnboarding lastOnboardingVersion`), key)
	})
	state["mcpServers"] = t.NamedServers(state["mcpServers"])
	state["projects"] = fmt.Appendf(nil, `{%s:{"hasTrustDialogAccepted":%t}}`, adapter.ToJSON(paths.Resolve(t.Dir)), trusted)
	return adapter.ToJSON(state)
}

// keyHelper runs the user's apiKeyHelper outside, where their secret store is, and hands in only its answer.
func keyHelper(t *adapter.Turn, settings adapter.JSONObject) adapter.Login {
	var helper string
	adapter.DecodeEvent(settings["apiKeyHelper"], &helper)
	if helper == "" {
		return nil
	}
	file, env := filepath.Join(t.Login, "key"), t.UsersEnv(adapter.Info{})
	settings["apiKeyHelper"] = json.RawMessage(adapter.ToJSON("cat " + shell.Quote(file)))
	read, _ := adapter.Every(4*time.Minute, func() []byte {
		key, _ := adapter.Outside(env, "/bin/sh", "-c", helper) // Claude Code says that it has no key
		return key
	})
	return &adapter.LentLogin{
		File: file, Read: read,
		Strip:  func(key []byte) ([]byte, time.Time) { return key, time.Time{} },
		Reveal: func(key string) { t.Reveal(`{"apiKey":` + adapter.ToJSON(key) + `}`) },
	}
}

// storedLogin lends the login of `claude auth login`. It fails if that is in a Keychain which hb cannot read.
func (c Adapter) storedLogin(t *adapter.Turn, env environ.List) (adapter.Login, error) {
	users := t.UsersEnv(c.Info())
	read, forget, err := credentials(users)
	if err != nil {
		return nil, err
	}
	hasKey := slices.ContainsFunc(c.Info().Secrets, func(name string) bool { return env.Get(name) != "" })
	unused := hasKey || c.Provider(t.Sandbox.Env) != nil
	return &adapter.LentLogin{
		File: filepath.Join(t.Login, ".credentials.json"), Read: read, Forget: forget, Reveal: t.Reveal,
		Folder: cmp.Or(storage(users), claudeFolder(users)),
		Strip:  func(original []byte) ([]byte, time.Time) { return claudeLent(t, original, unused) },
		Renew: func() {
			_, _ = adapter.Outside(append(users, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"), "claude", "auth", "status") // the login shows how it went
		},
	}, nil
}

// claudeLent keeps the access tokens that the session needs.
func claudeLent(t *adapter.Turn, original []byte, unused bool) (lent []byte, expiry time.Time) {
	stored, kept := adapter.ObjectOf(original), adapter.JSONObject{}
	if !unused {
		kept, expiry = withoutRefreshToken(stored)
	}
	servers := map[string]adapter.JSONObject{}
	for key, entry := range adapter.ObjectOf(stored["mcpOAuth"]) {
		if name, _, _ := strings.Cut(key, "|"); t.HasServer(name) {
			servers[key] = adapter.ObjectOf(entry)
			delete(servers[key], "refreshToken")
		}
	}
	kept["mcpOAuth"] = json.RawMessage(adapter.ToJSON(servers))
	return []byte(adapter.ToJSON(kept)), expiry
}

// withoutRefreshToken keeps only the account's own login. The expiry is zero if it cannot be renewed.
func withoutRefreshToken(stored adapter.JSONObject) (kept adapter.JSONObject, expiry time.Time) {
	own := adapter.ObjectOf(stored["claudeAiOauth"])
	if len(own) == 0 {
		return adapter.JSONObject{}, expiry
	}
	var milliseconds int64
	adapter.DecodeEvent(own["expiresAt"], &milliseconds)
	if milliseconds > 0 && len(own["refreshToken"]) > len("null") {
		expiry = time.UnixMilli(milliseconds)
	}
	delete(own, "refreshToken")
	return adapter.JSONObject{"claudeAiOauth": json.RawMessage(adapter.ToJSON(own))}, expiry
}

// storage is the folder that the user has named for their login, if they have.
func storage(env environ.List) string {
	return cmp.Or(adapter.Passed(env, "CLAUDE_SECURESTORAGE_CONFIG_DIR"), adapter.Passed(env, "CLAUDE_CONFIG_DIR"))
}

// credentials returns a reader of the stored login, which on macOS is in the Keychain.
func credentials(env environ.List) (read func() []byte, forget func(), err error) {
	service := "Claude Code-credentials"
	if dir := storage(env); dir != "" {
		service += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(dir)))
	}
	ask := func() ([]byte, error) {
		return adapter.Outside(env, "security", "find-generic-password", "-w", "-s", service)
	}
	const noSuchEntry = 44
	_, err = ask()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.ExitCode() == noSuchEntry || errors.Is(err, exec.ErrNotFound) {
		file := filepath.Join(cmp.Or(storage(env), claudeFolder(env)), ".credentials.json")
		return func() []byte { return adapter.ReadState(file) }, func() {}, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("hb cannot read Claude Code's entry in the Keychain (%w), so sessions use that entry itself, refresh token included; "+
			"run `security find-generic-password -s %s -w` once, and choose Always Allow", err, shell.Quote(service))
	}
	read, forget = adapter.Every(2*time.Second, func() []byte {
		text, _ := ask() // the copy stays as it is
		return text
	})
	return read, forget, nil
}

func (Adapter) LoginGap(env environ.List) error {
	_, _, err := credentials(env)
	return err
}
