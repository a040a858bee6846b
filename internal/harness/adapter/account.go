package adapter

import (
	"context"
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

// ErrLoggedOut is a harness that is known to have no login.
var ErrLoggedOut = errors.New("it is not logged in")

// AccountInVariables names the variable that a session would pay with, or is "" if there is none.
func AccountInVariables(info Info, env environ.List) string {
	for _, key := range info.Keys {
		if env.Get(key) != "" {
			return "the API key in " + key
		}
	}
	for _, secret := range info.Secrets {
		if !slices.Contains(info.Keys, secret) && os.Getenv(secret) != "" {
			return "the login in " + secret
		}
	}
	return ""
}

// An AccountTeller knows more of its login than whether a variable or a file is there.
type AccountTeller interface {
	Account(ctx context.Context, env environ.List) (string, error)
}

// AskStatus runs a harness's status command away from any checkout's settings.
func AskStatus(ctx context.Context, env environ.List, argv ...string) (string, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", env, time.Second
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return string(out), nil
	case cmd.ProcessState.ExitCode() == 1:
		return "", ErrLoggedOut
	}
	return "", fmt.Errorf("`%s` failed (%w): %.200s", strings.Join(argv, " "), err, job.OneLine(string(out)))
}

// A LoginHider may be unable to keep part of the user's login from a session.
type LoginHider interface {
	LoginGap(env environ.List) error
}
