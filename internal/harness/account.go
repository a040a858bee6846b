package harness

import (
	"context"
	"os"
	"strings"
	"time"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
)

// ErrLoginUnknown is a harness that hb finds no login for, but which may have one that hb cannot see.
var ErrLoginUnknown = adapter.ErrLoginUnknown

// Account says who pays for sessions whose allow-listed environment is env. It
// calls no model, so it cannot tell whether the provider accepts the login.
func Account(ctx context.Context, name string, env environ.List) (string, error) {
	a, err := find(name)
	if err != nil {
		return "", err
	}
	if p := adapter.ProviderOf(a, env); p != nil {
		return "your account at " + p.Name, nil
	}
	if asked, ok := a.(adapter.AccountTeller); ok {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		return asked.Account(ctx, env)
	}
	if account := adapter.AccountInVariables(a.Info(), env); account != "" {
		return account, nil
	}
	for _, path := range a.Logins(env) {
		if _, err := os.Stat(path); err == nil && !strings.Contains(path[strings.LastIndex(path, "/"):], "mcp-") {
			return "whichever account is in " + path, nil
		}
	}
	return "", ErrLoginUnknown
}

// LoginGap says why the named harness's sessions would have the user's whole login, if hb could do better.
func LoginGap(name string, env environ.List) error {
	a, _ := find(name)
	if hider, can := a.(adapter.LoginHider); can {
		return hider.LoginGap(env)
	}
	return nil
}

// ProviderOf is the cloud or other provider that the named harness is set to use, or nil if it uses its own login.
func ProviderOf(name string, env environ.List) *Provider {
	a, _ := find(name)
	return adapter.ProviderOf(a, env)
}

// ProviderVariables names the variables in hb's environment that lead a harness to a cloud. None is secret.
func ProviderVariables() []string {
	var names []string
	for _, a := range adapters() {
		names = append(names, adapter.ProviderOf(a, environ.Own("HOME")).Passed()...)
	}
	return names
}
