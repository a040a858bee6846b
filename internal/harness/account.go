package harness

import (
	"context"
	"os"
	"slices"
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
	info := a.Info()
	for _, variable := range slices.Concat(info.Keys, info.Secrets) {
		if paid := slices.Contains(info.Keys, variable); paid && env.Get(variable) != "" {
			return "the API key in " + variable, nil
		} else if !paid && os.Getenv(variable) != "" {
			return "the login in " + variable, nil
		}
	}
	if asked, ok := a.(adapter.AccountTeller); ok {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		return asked.Account(ctx, env)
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
