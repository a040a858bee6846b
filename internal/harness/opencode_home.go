package harness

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
	"hb/internal/paths"
	"hb/internal/sandbox/proxy"
	"hb/internal/state"
	"hb/internal/textfile"
)

// opencodeKept is the folder, in Request.Kept, of OpenCode's sessions and its copy of the login.
const opencodeKept = "opencode"

func (o opencode) furnish(t *turn) (home, error) {
	const folder, data = ".config/opencode", ".local/share/opencode"
	env := t.Sandbox.Env
	if err := errors.Join(t.Sandbox.Remove(folder), t.Sandbox.Remove(data), t.keep(data, opencodeKept)); err != nil {
		return home{}, err
	}
	h := home{copies: []string{t.inHome(folder), filepath.Join(t.Kept, opencodeKept, "auth.json")}}
	settings, err := t.copyOpencodeFolder(opencodeFolder(env), folder)
	if extra := passed(env, "OPENCODE_CONFIG_DIR"); extra != "" && err == nil {
		var more string
		more, err = t.copyOpencodeFolder(extra, folder+"/extra")
		settings, h.env = settings+more, append(h.env, "OPENCODE_CONFIG_DIR="+t.inHome(folder+"/extra"))
	}
	if file := passed(env, "OPENCODE_CONFIG"); file != "" && err == nil {
		var more string
		more, err = t.copyOpencodeConfig(file, folder+"/named/config.json")
		settings, h.env = settings+more, append(h.env, "OPENCODE_CONFIG="+t.inHome(folder+"/named/config.json"))
	}
	t.lendSharedSkills()
	t.lend(t.expand("~/.claude"), ".claude", "CLAUDE.md skills")
	cache := filepath.Join(harnessFolder(env, "XDG_CACHE_HOME", ".cache"), "opencode")
	t.lend(cache, ".cache/opencode", "models.json")
	shared := &opencodeLogin{users: filepath.Join(opencodeData(env), "auth.json"), kept: t.Kept, reveal: t.reveal}
	t.allowProviders(settings+t.Tuning.Settings, readState(shared.users), readState(filepath.Join(cache, "models.json")))
	h.login = shared
	return h, err
}

// copyOpencodeFolder returns the text of the settings that it has copied.
func (t *turn) copyOpencodeFolder(from, to string) (settings string, err error) {
	t.lend(from, to, `AGENTS.md agent agents command commands mode modes plugin plugins skill skills tool tools themes
		node_modules package.json package-lock.json bun.lock tui.json`)
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		text, err := t.copyOpencodeConfig(filepath.Join(from, name), filepath.Join(to, name))
		if err != nil {
			return "", err
		}
		settings += text
	}
	return settings, nil
}

// copyOpencodeConfig leaves out the MCP servers that the persona does not name. It patches the text, because the order of rules counts.
func (t *turn) copyOpencodeConfig(from, to string) (string, error) {
	text := bytes.TrimSpace([]byte(textfile.Decode(readState(from))))
	if len(text) == 0 {
		return "", nil
	}
	config, err := hujson.Parse(text)
	if err != nil {
		return "", errors.New(from + ": " + err.Error())
	}
	config.Minimize()
	if servers := config.Find("/mcp"); servers != nil {
		if err := config.Patch([]byte(`[{"op":"replace","path":"/mcp","value":` + string(t.namedServers(servers.Pack())) + `}]`)); err != nil {
			return "", err
		}
	}
	var named struct{ Instructions []string }
	decodeEvent(config.Pack(), &named)
	for _, m := range regexp.MustCompile(`\{file:([^}"]+)\}`).FindAllStringSubmatch(config.String(), -1) {
		named.Instructions = append(named.Instructions, m[1])
	}
	for _, file := range named.Instructions {
		if filepath.IsAbs(t.expand(file)) {
			t.Sandbox.Show(t.expand(file))
		} else {
			t.lend(filepath.Dir(from), filepath.Dir(to), file)
		}
	}
	t.allowModelsIn(config.String())
	return config.String(), t.Sandbox.WriteFile(to, config.String())
}

// allowProviders allows those that the user has logged in to, has a key for, or names a model of.
func (t *turn) allowProviders(settings string, logins, catalogue []byte) {
	names := slices.Collect(maps.Keys(objectOf(logins)))
	for _, m := range regexp.MustCompile(`model"\s*:\s*"([\w-]+)/`).FindAllStringSubmatch(settings, -1) {
		names = append(names, m[1])
	}
	provider, _, _ := strings.Cut(t.Model, "/")
	names = append(names, cmp.Or(provider, "opencode"))
	names = append(names, providersWithKeys(t.Sandbox.Env)...)
	var known map[string]struct{ API string }
	decodeEvent(catalogue, &known)
	for _, name := range names {
		t.Sandbox.Allow(append(providerHosts(name, t.Sandbox.Env), proxy.HostsOf(known[name].API)...)...)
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

// An opencodeLogin is a copy that OpenCode renews by itself, since it has no
// command that renews one outside. Renewing spends the old refresh token, so
// hb carries new tokens back to the user's file. Nothing else goes back: an entry there can name a program.
type opencodeLogin struct {
	users, kept string
	reveal      func(string)
	inStep      []byte // the user's file when the copy was last the same
}

func (l *opencodeLogin) tend() (changed bool, err error) {
	const name = opencodeKept + "/auth.json"
	kept, err := os.OpenRoot(l.kept)
	if err != nil {
		return false, err
	}
	defer kept.Close() //nolint:errcheck // only a handle
	users := readState(l.users)
	if l.inStep == nil || !bytes.Equal(users, l.inStep) {
		l.inStep = append([]byte{}, users...)
		l.reveal(string(users))
		return true, errors.Join(kept.RemoveAll(name), kept.WriteFile(name, []byte(toJSON(objectOf(users))), 0o600))
	}
	if info, err := kept.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	renewed, some := withRenewedTokens(users, readState(filepath.Join(l.kept, name)))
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
	logins, copies := objectOf(users), objectOf(copied)
	for name, entry := range logins {
		var old, fresh tokens
		if json.Unmarshal(entry, &old) != nil || json.Unmarshal(copies[name], &fresh) != nil {
			continue
		}
		due := time.Until(time.UnixMilli(old.Expires)) < 10*time.Minute
		whole := fresh.Type == "oauth" && fresh.Access != "" && fresh.Refresh != ""
		if old.Type == "oauth" && due && whole && fresh.Expires > old.Expires {
			logins[name], some = overlay(entry, []byte(toJSON(fresh))), true
		}
	}
	return []byte(toJSON(logins)), some
}
