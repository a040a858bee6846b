package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/paths"
	"hb/internal/sandbox/proxy"
	"hb/internal/state"
	"hb/internal/textfile"
)

// opencodeKept is the folder, in Request.Kept, of OpenCode's sessions and its copy of the login.
const opencodeKept = "opencode"

func (o Adapter) Furnish(t *adapter.Turn) (adapter.Home, error) {
	const folder, data = ".config/opencode", ".local/share/opencode"
	env := t.Sandbox.Env
	if err := errors.Join(t.Sandbox.Remove(folder), t.Sandbox.Remove(data), t.Keep(data, opencodeKept)); err != nil {
		return adapter.Home{}, err
	}
	h := adapter.Home{Copies: []string{t.InHome(folder), filepath.Join(t.Kept, opencodeKept, "auth.json")}}
	settings, err := copyOpencodeFolder(t, opencodeFolder(env), folder)
	if extra := adapter.Passed(env, "OPENCODE_CONFIG_DIR"); extra != "" && err == nil {
		var more string
		more, err = copyOpencodeFolder(t, extra, folder+"/extra")
		settings, h.Env = settings+more, append(h.Env, "OPENCODE_CONFIG_DIR="+t.InHome(folder+"/extra"))
	}
	if file := adapter.Passed(env, "OPENCODE_CONFIG"); file != "" && err == nil {
		var more string
		more, err = copyOpencodeConfig(t, file, folder+"/named/config.json")
		settings, h.Env = settings+more, append(h.Env, "OPENCODE_CONFIG="+t.InHome(folder+"/named/config.json"))
	}
	t.LendSharedSkills()
	t.Lend(t.Expand("~/.claude"), ".claude", "CLAUDE.md skills")
	cache := filepath.Join(adapter.HarnessFolder(env, "XDG_CACHE_HOME", ".cache"), "opencode")
	t.Lend(cache, ".cache/opencode", "models.json")
	shared := &login{users: filepath.Join(opencodeData(env), "auth.json"), kept: t.Kept, reveal: t.Reveal}
	allowProviders(t, settings+t.Tuning.Settings, adapter.ReadState(shared.users), adapter.ReadState(filepath.Join(cache, "models.json")))
	h.Login = shared
	return h, err
}

// copyOpencodeFolder returns the text of the settings that it has copied.
func copyOpencodeFolder(t *adapter.Turn, from, to string) (settings string, err error) {
	t.Lend(from, to, `AGENTS.md agent agents command commands mode modes plugin plugins skill skills tool tools themes
		node_modules package.json package-lock.json bun.lock tui.json`)
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		text, err := copyOpencodeConfig(t, filepath.Join(from, name), filepath.Join(to, name))
		if err != nil {
			return "", err
		}
		settings += text
	}
	return settings, nil
}

// copyOpencodeConfig leaves out the MCP servers that the persona does not name. It patches the text, because the order of rules counts.
func copyOpencodeConfig(t *adapter.Turn, from, to string) (string, error) {
	text := bytes.TrimSpace([]byte(textfile.Decode(adapter.ReadState(from))))
	if len(text) == 0 {
		return "", nil
	}
	config, err := hujson.Parse(text)
	if err != nil {
		return "", errors.New(from + ": " + err.Error())
	}
	config.Minimize()
	if servers := config.Find("/mcp"); servers != nil {
		if err := config.Patch([]byte(`[{"op":"replace","path":"/mcp","value":` + string(t.NamedServers(servers.Pack())) + `}]`)); err != nil {
			return "", err
		}
	}
	var named struct{ Instructions []string }
	adapter.DecodeEvent(config.Pack(), &named)
	for _, m := range regexp.MustCompile(`\{file:([^}"]+)\}`).FindAllStringSubmatch(config.String(), -1) {
		named.Instructions = append(named.Instructions, m[1])
	}
	for _, file := range named.Instructions {
		if filepath.IsAbs(t.Expand(file)) {
			t.Sandbox.Show(t.Expand(file))
		} else {
			t.Lend(filepath.Dir(from), filepath.Dir(to), file)
		}
	}
	t.AllowModelsIn(config.String())
	return config.String(), t.Sandbox.WriteFile(to, config.String())
}

// allowProviders allows those that the user has logged in to, has a key for, or names a model of.
func allowProviders(t *adapter.Turn, settings string, logins, catalogue []byte) {
	names := slices.Collect(maps.Keys(adapter.ObjectOf(logins)))
	for _, m := range regexp.MustCompile(`model"\s*:\s*"([\w-]+)/`).FindAllStringSubmatch(settings, -1) {
		names = append(names, m[1])
	}
	provider, _, _ := strings.Cut(t.Model, "/")
	names = append(names, cmp.Or(provider, "opencode"))
	names = append(names, providersWithKeys(t.Sandbox.Env)...)
	var known map[string]struct{ API string }
	adapter.DecodeEvent(catalogue, &known)
	for _, name := range names {
		t.Sandbox.Allow(append(adapter.ProviderHosts(name, t.Sandbox.Env), proxy.HostsOf(known[name].API)...)...)
	}
}

// providersWithKeys names the providers whose key is among the variables, as ANTHROPIC_API_KEY is for anthropic.
func providersWithKeys(env environ.List) []string {
	var names []string
	for _, entry := range env {
		if variable, _, _ := strings.Cut(entry, "="); strings.HasSuffix(variable, "_API_KEY") {
			name, _, _ := strings.Cut(strings.ToLower(variable), "_")
			names = append(names, name)
		}
	}
	return names
}

// An login is a copy that OpenCode renews by itself, since it has no
// command that renews one outside. Renewing spends the old refresh token, so
// hb carries new tokens back to the user's file. Nothing else goes back: an entry there can name a program.
type login struct {
	users, kept string
	reveal      func(string)
	inStep      []byte // the user's file when the copy was last the same
}

func (l *login) Tend() (changed bool, err error) {
	const name = opencodeKept + "/auth.json"
	kept, err := os.OpenRoot(l.kept)
	if err != nil {
		return false, err
	}
	defer kept.Close() //nolint:errcheck // only a handle
	users := adapter.ReadState(l.users)
	if l.inStep == nil || !bytes.Equal(users, l.inStep) {
		l.inStep = append([]byte{}, users...)
		l.reveal(string(users))
		return true, errors.Join(kept.RemoveAll(name), kept.WriteFile(name, []byte(adapter.ToJSON(adapter.ObjectOf(users))), 0o600))
	}
	if info, err := kept.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	renewed, some := withRenewedTokens(users, adapter.ReadState(filepath.Join(l.kept, name)))
	if !some {
		return false, nil
	}
	l.inStep = renewed
	l.reveal(string(renewed))
	return false, state.WriteFile(paths.Resolve(l.users), renewed)
}

// withRenewedTokens returns the user's logins with those tokens from the copy that replace one which was about to expire.
func withRenewedTokens(users, copied []byte) (renewed []byte, some bool) {
	type tokens struct {
		Type    string `json:"type"`
		Access  string `json:"access"`
		Refresh string `json:"refresh"`
		Expires int64  `json:"expires"` // in milliseconds
	}
	logins, copies := adapter.ObjectOf(users), adapter.ObjectOf(copied)
	for name, entry := range logins {
		var old, fresh tokens
		if json.Unmarshal(entry, &old) != nil || json.Unmarshal(copies[name], &fresh) != nil {
			continue
		}
		due := time.Until(time.UnixMilli(old.Expires)) < 10*time.Minute
		whole := fresh.Type == "oauth" && fresh.Access != "" && fresh.Refresh != ""
		if old.Type == "oauth" && due && whole && fresh.Expires > old.Expires {
			logins[name], some = adapter.Overlay(entry, []byte(adapter.ToJSON(fresh))), true
		}
	}
	return []byte(adapter.ToJSON(logins)), some
}
