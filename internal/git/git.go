// Package git runs the git program, and keeps hb's mirrors of repositories.
//
// In a mirror, go-git reads refs and commits and writes records' commits. The git
// program does the rest: the network, changes to refs, merges, diffs and checkouts.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
)

// Repo is a repository that no agent can write to: the user's checkout or a
// mirror. Git obeys a repository's hooks and settings, so in a workspace it
// runs only through the sandbox.
type Repo struct {
	Dir string
	Env []string // added to hb's own environment
}

// Error is a git command that failed.
type Error struct {
	Command string
	Exit    int
	Stderr  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s", e.Command, cmp.Or(e.Stderr, fmt.Sprint("exit status ", e.Exit)))
}

// Is lets a full disk be recognised although git reports it only in words.
func (e *Error) Is(target error) bool {
	said := strings.ToLower(e.Stderr)
	refUnwritten := strings.Contains(said, "cannot update ref") && strings.Contains(said, "couldn't write '") // git names no cause for this
	return target == syscall.ENOSPC && (strings.Contains(said, syscall.ENOSPC.Error()) || strings.Contains(said, "out of diskspace") || refUnwritten)
}

// Exited reports whether err is git ending with that status.
func Exited(err error, status int) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Exit == status
}

// Run returns git's output without its final newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Feed is Run with text on git's standard input.
func (r Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	var stdin io.Reader
	if input != "" {
		stdin = strings.NewReader(input)
	}
	err := r.Stream(ctx, stdin, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Stream connects git to stdin and stdout, either of which may be nil.
func (r Repo) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Dir, stdin, stdout, &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), namesRepository), []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0"}, r.Env)
	// A group of its own keeps Ctrl-C from a push that is saving work, and
	// SIGTERM lets git remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second

	began := time.Now()
	err := cmd.Run()
	line := zerolog.Ctx(ctx).Debug().Strs("args", withoutLogins(args)).Int64("ms", time.Since(began).Milliseconds()).Int("exit", cmd.ProcessState.ExitCode())
	if err != nil && stderr.Len() > 0 {
		line = line.Str("said", strings.TrimSpace(stderr.String()))
	}
	line.Msg("git") // without the environment, which holds the token

	var exit *exec.ExitError
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &exit):
		return &Error{Command: args[0], Exit: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return err
}

// withoutLogins drops the user and password from each address among args.
func withoutLogins(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if address, err := url.Parse(arg); err == nil && address.User != nil {
			address.User = nil
			args[i] = address.String()
		}
	}
	return args
}

// namesRepository picks out what git sets for its hooks, which would turn a
// command meant for a mirror on the user's checkout.
func namesRepository(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
}
