package harness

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
	"hb/internal/paths"
	"hb/internal/sandbox"
	"hb/internal/shell"
	"hb/internal/textfile"
)

func (c claude) furnish(t *turn) (home, error) {
	const folder = ".claude"
	users := claudeFolder(t.Sandbox.Env)
	if err := t.Sandbox.Remove(folder); err != nil {
		return home{}, err
	}
	t.lendInstructions(users, folder, "CLAUDE.md")
	t.lend(users, folder, "rules skills agents commands hooks output-styles keybindings.json")
	t.lendPlugins(users, folder)
	t.lendSharedSkills()
	settings := objectOf([]byte(textfile.Decode(readState(filepath.Join(users, "settings.json")))))
	t.showLocalPlugins(users, objectOf(settings["enabledPlugins"]))
	env := t.claudeVariables(settings)
	h := home{copies: []string{t.inHome(folder)}, env: environ.List{
		"CLAUDE_CONFIG_DIR=" + t.inHome(folder),
		"CLAUDE_SECURESTORAGE_CONFIG_DIR=" + t.Login,
		"ENABLE_CLAUDEAI_MCP_SERVERS=false", // the account's connectors reach other services
	}}
	if helper := t.claudeKeyHelper(settings); helper != nil {
		h.login = helper
	} else if stored, err := c.storedLogin(t, env); err == nil {
		h.login = stored
	} else {
		t.Sandbox.Share(t.expand("~/Library/Keychains"))
		h.env = append(h.env, "CLAUDE_SECURESTORAGE_CONFIG_DIR="+claudeStorage(t.Sandbox.Env))
	}
	text := toJSON(settings)
	t.showHooks(text)
	t.allowModelsIn(text)
	t.Sandbox.Allow(claudeHosts(env)...)
	return h, errors.Join(
		t.Sandbox.WriteFile(folder+"/settings.json", text),
		t.Sandbox.WriteFile(folder+"/.claude.json", t.claudeState()),
		t.keep(folder+"/projects", "claude"),
	)
}

// showLocalPlugins opens the enabled plugins of marketplaces that are folders of the user's, since Claude Code loads those in place.
func (t *turn) showLocalPlugins(users string, enabled jsonObject) {
	var markets map[string]struct{ InstallLocation string }
	decodeEvent(readState(filepath.Join(users, "plugins/known_marketplaces.json")), &markets)
	for name, market := range markets {
		if !filepath.IsAbs(market.InstallLocation) || paths.Within(market.InstallLocation, filepath.Join(users, "plugins")) {
			continue
		}
		index := filepath.Join(market.InstallLocation, ".claude-plugin/marketplace.json")
		var listed struct{ Plugins []jsonObject }
		decodeEvent(readState(index), &listed)
		t.Sandbox.Show(index)
		for _, plugin := range listed.Plugins {
			var id, source string // a source that is no string is fetched into the user's plugins folder
			decodeEvent(plugin["name"], &id)
			decodeEvent(plugin["source"], &source)
			folder := filepath.Join(market.InstallLocation, source)
			if source != "" && string(enabled[id+"@"+name]) == "true" && !paths.Within(users, folder) {
				t.Sandbox.Show(folder)
			}
		}
	}
}

// claudeVariables takes other services' secrets out of the settings' env, and
// the user's proxy, to which hb's own passes on. It returns all variables that the harness will have.
func (t *turn) claudeVariables(settings jsonObject) environ.List {
	variables := objectOf(settings["env"])
	var all environ.List
	maps.DeleteFunc(variables, func(name string, raw json.RawMessage) bool {
		value := strings.Trim(string(raw), `"`)
		decodeEvent(raw, &value)
		all = append(all, name+"="+value)
		isProxy := slices.Contains(strings.Fields(sandbox.ProxyVariables), name)
		return isProxy && t.Sandbox.Filtered() || !harmless(name, value, "ANTHROPIC_", "CLAUDE_", "AWS_BEARER_TOKEN_BEDROCK")
	})
	settings["env"] = json.RawMessage(toJSON(variables))
	t.Sandbox.UseProxy(all)
	return slices.Concat(environ.Own("CLAUDE_CODE_OAUTH_TOKEN"), t.Sandbox.Env, all)
}

// claudeHosts are where the model is, unless an address is configured.
func claudeHosts(env environ.List) []string {
	hosts := []string{"api.anthropic.com"}
	if env.Get("CLAUDE_CODE_USE_BEDROCK") != "" {
		hosts = append(hosts, bedrockHosts(env)...)
	}
	if env.Get("CLAUDE_CODE_USE_VERTEX") != "" {
		hosts = append(hosts, vertexHosts(env.Get("CLOUD_ML_REGION"))...)
	}
	if resource := env.Get("ANTHROPIC_FOUNDRY_RESOURCE"); resource != "" {
		hosts = append(hosts, strings.ToLower(resource)+".services.ai.azure.com")
	}
	return hosts
}

// claudeState is the part of ~/.claude.json that a session needs. The rest is
// the user's history, and their MCP servers for other folders.
func (t *turn) claudeState() string {
	state := objectOf(readState(claudeFile(t.Sandbox.Env)))
	trusted := t.attended // the person has not chosen the folder, and the agent has had its way there already
	for folder, project := range objectOf(state["projects"]) {
		trusted = trusted || paths.Within(t.Dir, folder) && string(objectOf(project)["hasTrustDialogAccepted"]) == "true"
	}
	maps.DeleteFunc(state, func(key string, _ json.RawMessage) bool {
		return !slices.Contains(strings.Fields(`mcpServers oauthAccount primaryApiKey customApiKeyResponses userID theme editorMode
			hasCompletedOnboarding lastOnboardingVersion`), key)
	})
	state["mcpServers"] = t.namedServers(state["mcpServers"])
	state["projects"] = fmt.Appendf(nil, `{%s:{"hasTrustDialogAccepted":%t}}`, toJSON(paths.Resolve(t.Dir)), trusted)
	return toJSON(state)
}

// claudeKeyHelper runs the user's apiKeyHelper outside, where their secret store is, and hands in only its answer.
func (t *turn) claudeKeyHelper(settings jsonObject) login {
	var helper string
	decodeEvent(settings["apiKeyHelper"], &helper)
	if helper == "" {
		return nil
	}
	file, env := filepath.Join(t.Login, "key"), t.usersEnv(Info{})
	settings["apiKeyHelper"] = json.RawMessage(toJSON("cat " + shell.Quote(file)))
	read, _ := every(4*time.Minute, func() []byte {
		key, _ := outside(env, "/bin/sh", "-c", helper) // Claude Code says that it has no key
		return key
	})
	return &lentLogin{
		file: file, read: read,
		strip:  func(key []byte) ([]byte, time.Time) { return key, time.Time{} },
		reveal: func(key string) { t.reveal(`{"apiKey":` + toJSON(key) + `}`) },
	}
}

// storedLogin lends the login of `claude auth login`. It fails if that is in a Keychain which hb cannot read.
func (c claude) storedLogin(t *turn, env environ.List) (login, error) {
	users := t.usersEnv(c.info())
	read, forget, err := claudeCredentials(users)
	if err != nil {
		return nil, err
	}
	unused := slices.ContainsFunc(c.info().Secrets, func(name string) bool { return env.Get(name) != "" })
	return &lentLogin{
		file: filepath.Join(t.Login, ".credentials.json"), read: read, forget: forget, reveal: t.reveal,
		folder: cmp.Or(claudeStorage(users), claudeFolder(users)),
		strip:  func(original []byte) ([]byte, time.Time) { return t.claudeLent(original, unused) },
		renew: func() {
			_, _ = outside(append(users, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"), "claude", "auth", "status") // the login shows how it went
		},
	}, nil
}

// claudeLent keeps the access tokens that the session needs.
func (t *turn) claudeLent(original []byte, unused bool) (lent []byte, expiry time.Time) {
	stored, kept := objectOf(original), jsonObject{}
	if own := objectOf(stored["claudeAiOauth"]); len(own) > 0 && !unused {
		var milliseconds int64
		decodeEvent(own["expiresAt"], &milliseconds)
		if milliseconds > 0 && len(own["refreshToken"]) > len("null") {
			expiry = time.UnixMilli(milliseconds)
		}
		delete(own, "refreshToken")
		kept["claudeAiOauth"] = json.RawMessage(toJSON(own))
	}
	servers := map[string]jsonObject{}
	for key, entry := range objectOf(stored["mcpOAuth"]) {
		if name, _, _ := strings.Cut(key, "|"); t.hasServer(name) {
			servers[key] = objectOf(entry)
			delete(servers[key], "refreshToken")
		}
	}
	kept["mcpOAuth"] = json.RawMessage(toJSON(servers))
	return []byte(toJSON(kept)), expiry
}

// claudeStorage is the folder that the user has named for their login, if they have.
func claudeStorage(env environ.List) string {
	return cmp.Or(passed(env, "CLAUDE_SECURESTORAGE_CONFIG_DIR"), passed(env, "CLAUDE_CONFIG_DIR"))
}

// claudeCredentials returns a reader of the stored login, which on macOS is in the Keychain.
func claudeCredentials(env environ.List) (read func() []byte, forget func(), err error) {
	service := "Claude Code-credentials"
	if dir := claudeStorage(env); dir != "" {
		service += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(dir)))
	}
	ask := func() ([]byte, error) { return outside(env, "security", "find-generic-password", "-w", "-s", service) }
	const noSuchEntry = 44
	_, err = ask()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.ExitCode() == noSuchEntry || errors.Is(err, exec.ErrNotFound) {
		file := filepath.Join(cmp.Or(claudeStorage(env), claudeFolder(env)), ".credentials.json")
		return func() []byte { return readState(file) }, func() {}, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("hb cannot read Claude Code's entry in the Keychain (%w), so sessions use that entry itself, refresh token included; "+
			"run `security find-generic-password -s %s -w` once, and choose Always Allow", err, shell.Quote(service))
	}
	read, forget = every(2*time.Second, func() []byte {
		text, _ := ask() // the copy stays as it is
		return text
	})
	return read, forget, nil
}

// LoginGap says why the named harness's sessions would have the user's whole login, if hb could do better.
func LoginGap(name string, env environ.List) error {
	if name != (claude{}).info().Name {
		return nil
	}
	_, _, err := claudeCredentials(env)
	return err
}
