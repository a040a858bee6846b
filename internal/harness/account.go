package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"hb/internal/environ"
	"hb/internal/job"
)

// ErrLoginUnknown is a harness that hb finds no login for, but which may have one that hb cannot see.
var ErrLoginUnknown = errors.New("no login was found")

// Account says who pays for sessions whose allow-listed environment is env. It
// calls no model, so it cannot tell whether the provider accepts the login.
func Account(ctx context.Context, name string, env environ.List) (string, error) {
	a, err := find(name)
	if err != nil {
		return "", err
	}
	info := a.info()
	for _, variable := range slices.Concat(info.Keys, info.Secrets) {
		if paid := slices.Contains(info.Keys, variable); paid && env.Get(variable) != "" {
			return "the API key in " + variable, nil
		} else if !paid && os.Getenv(variable) != "" {
			return "the login in " + variable, nil
		}
	}
	if asked, ok := a.(accountTeller); ok {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		return asked.account(ctx, env)
	}
	for _, path := range a.logins(env) {
		if _, err := os.Stat(path); err == nil && !strings.Contains(path[strings.LastIndex(path, "/"):], "mcp-") {
			return "whichever account is in " + path, nil
		}
	}
	return "", ErrLoginUnknown
}

// An accountTeller has a command that reports its login.
type accountTeller interface {
	account(ctx context.Context, env environ.List) (string, error)
}

func (claude) account(ctx context.Context, env environ.List) (string, error) {
	env = slices.Concat(environ.Own("CLAUDE_CONFIG_DIR"), env, []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"})
	out, err := askStatus(ctx, env, "claude", "auth", "status")
	var s struct{ AuthMethod, APIProvider, APIKeySource, Email, SubscriptionType string }
	_ = json.NewDecoder(strings.NewReader(out[max(strings.Index(out, "{"), 0):])).Decode(&s) // the exit status is the verdict
	switch {
	case err != nil:
		return "", err
	case s.APIProvider != "" && s.APIProvider != "firstParty":
		return "your account at " + s.APIProvider, nil
	case s.APIKeySource != "":
		return "the API key from " + s.APIKeySource, nil
	case s.SubscriptionType != "":
		return fmt.Sprintf("the %s subscription of %s", s.SubscriptionType, cmp.Or(s.Email, "its login")), nil
	}
	return "its own login (" + cmp.Or(s.Email, s.AuthMethod, "unnamed") + ")", nil
}

func (codex) account(ctx context.Context, env environ.List) (string, error) {
	out, err := askStatus(ctx, append(environ.Own("CODEX_HOME"), env...), "codex", "login", "status")
	settings := string(readState(codexFile(env)))
	switch {
	case strings.Contains(settings, "model_provider") && err != nil: // another provider needs no login
		return "", ErrLoginUnknown
	case err != nil:
		return "", err
	case strings.Contains(out, "API key"): // which it goes on to quote in part
		return "the API key that `codex login` stored", nil
	case strings.Contains(out, "ChatGPT"):
		return "the ChatGPT plan of its login", nil
	}
	return "its own login", nil
}

// askStatus runs a harness's status command away from any checkout's settings.
func askStatus(ctx context.Context, env environ.List, argv ...string) (string, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", env, time.Second
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return string(out), nil
	case cmd.ProcessState.ExitCode() == 1:
		return "", errors.New("it is not logged in")
	}
	return "", fmt.Errorf("`%s` failed (%w): %.200s", strings.Join(argv, " "), err, job.OneLine(string(out)))
}
