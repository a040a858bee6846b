package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
)

func apiKey(env environ.List) string {
	return cmp.Or(env.Get("CODEX_API_KEY"), env.Get("OPENAI_API_KEY"))
}

// keyVariable puts the key where Codex looks for it, since it ignores OPENAI_API_KEY.
func keyVariable(env environ.List) environ.List {
	if apiKey(env) == "" {
		return nil
	}
	return environ.List{"CODEX_API_KEY=" + apiKey(env)}
}

// keyAddress is OPENAI_BASE_URL, which Codex ignores, if a session is to use it.
// It goes only with a key: a shell may set it for other programs, and a ChatGPT login must not be sent there.
func keyAddress(env environ.List, config codexConfig) string {
	if apiKey(env) == "" || config.BaseURL != "" {
		return ""
	}
	return adapter.Passed(env, "OPENAI_BASE_URL")
}

// otherProvider is the provider that the settings choose, if it has no use for a login at OpenAI.
func (c codexConfig) otherProvider() string {
	if c.Provider == "openai" || c.Providers[c.Provider].UsesLogin {
		return ""
	}
	return c.Provider
}

// Provider is nil for one that takes no key from a variable, since hb then has nothing to pass.
func (Adapter) Provider(env environ.List) *adapter.Provider {
	config := readCodexConfig(env, "")
	name := config.otherProvider()
	key := config.Providers[name].Key
	if key == "" {
		return nil
	}
	return &adapter.Provider{Name: name, Key: key, Env: env}
}

func (c Adapter) Account(ctx context.Context, env environ.List) (string, error) {
	config := readCodexConfig(env, "")
	if name := config.otherProvider(); name != "" {
		return fmt.Sprintf("the provider %q of its config.toml", name), nil
	}
	if account := adapter.AccountInVariables(c.Info(), env); account != "" {
		address, err := url.Parse(cmp.Or(keyAddress(env, config), config.BaseURL))
		if err == nil && address.Host != "" {
			account += ", at " + address.Host
		}
		return account, nil
	}
	out, err := adapter.AskStatus(ctx, append(environ.Own("CODEX_HOME"), env...), "codex", "login", "status")
	switch {
	case err != nil:
		return "", err
	case strings.Contains(out, "API key"): // which it goes on to quote in part
		return "the API key that `codex login` stored", nil
	case !strings.Contains(out, "ChatGPT"):
		return "its own login", nil
	case lacksToken(adapter.ReadState(c.Logins(env)[0])):
		return "", adapter.ErrLoggedOut
	}
	return "the ChatGPT plan of its login, unless that has lapsed", nil
}

// lacksToken reports whether a login file holds no token. Codex calls even an empty object a ChatGPT login.
func lacksToken(file []byte) bool {
	var login struct {
		Tokens struct {
			Access string `json:"access_token"`
		}
	}
	return json.Unmarshal(file, &login) == nil && login.Tokens.Access == ""
}
