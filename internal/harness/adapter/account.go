package adapter

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"hb/internal/environ"
	"hb/internal/job"
)

// ErrLoginUnknown is a harness that hb finds no login for, but which may have one that hb cannot see.
var ErrLoginUnknown = errors.New("no login was found")

// An AccountTeller has a command that reports its login.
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
		return "", errors.New("it is not logged in")
	}
	return "", fmt.Errorf("`%s` failed (%w): %.200s", strings.Join(argv, " "), err, job.OneLine(string(out)))
}

// A LoginHider may be unable to keep part of the user's login from a session.
type LoginHider interface {
	LoginGap(env environ.List) error
}
