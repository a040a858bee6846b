package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/shell"
)

// realHarness checks the name of a harness. It is empty for the scripted agent.
func realHarness(name string) (string, error) {
	info, known := harness.Describe(name)
	switch {
	case name != "" && !known:
		return "", &config.Error{Key: "--harness", Problem: fmt.Sprintf("there is no harness %q", name), Remedy: config.Suggest(name, harness.Names())}
	case info.Program == "":
		return "", nil
	case !slices.Contains(harness.Installed(), info.Name):
		return "", &config.Error{Key: "--harness", Problem: info.Program + " is not on the PATH", Remedy: "install it, or leave the flag out for the scripted agent"}
	}
	return info.Name, nil
}

// exports point hb, gh and git at the playground.
func (p *Playground) exports() []string {
	return append(p.hub.Env(p.URL, User, p.path("gh")), "HB_STATE_DIR="+p.path("state"), urlVariable+"="+p.URL, "HB_NOTIFY=off")
}

// plainGit leaves out the user's own settings, such as signing, hooks and proxies.
func plainGit() []string { return []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"} }

// environ is what the demo's own runs of hb get. No real token is in it.
func (p *Playground) environ() []string {
	env := []string{"HOME=" + p.path("home"), "TMPDIR=" + os.TempDir()}
	if p.Harness != "" { // a real agent needs its login and settings
		env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
			prefix, _, _ := strings.Cut(entry, "_")
			return slices.Contains([]string{"GH", "GITHUB", "GIT", "HB"}, prefix)
		})
	}
	return slices.Concat(env, plainGit(), p.exports(), []string{"PATH=" + p.path("bin") + ":" + os.Getenv("PATH")})
}

// EnvFile is the script that points a shell at the playground.
func (p *Playground) EnvFile() string { return p.path("env") }

// writeEnv comes last and is atomic, so that a script can wait for the file.
func (p *Playground) writeEnv() error {
	text := "# Points hb and gh at the playground. Use a shell of its own: plain HTTP reaches nothing else.\n"
	for _, entry := range append(p.exports(), secretVariable+"="+p.secret) {
		name, value, _ := strings.Cut(entry, "=")
		text += "export " + name + "=" + shell.Quote(value) + "\n"
	}
	text += "unset HB_CONFIG GIT_ASKPASS\nPATH=" + shell.Quote(p.path("bin")) + ":$PATH\n"
	return renameio.WriteFile(p.EnvFile(), []byte(text), 0o600, renameio.WithTempDir(p.path("home")))
}

// writePrograms writes the scripted agent, and a bin folder with hb itself, which
// under `go run` is on no PATH. Without a sandbox, it keeps the real agents from running.
func (p *Playground) writePrograms() error {
	const refusal = "#!/bin/sh\necho 'This playground has no sandbox, so it runs only the scripted agent.' >&2\nexit 1\n"
	err := errors.Join(
		os.Mkdir(p.path("home"), 0o700), os.Mkdir(p.path("bin"), 0o700),
		os.WriteFile(p.path("agent.sh"), agentScript, 0o700), os.Symlink(p.program, p.path("bin", "hb")),
	)
	for _, name := range harness.Installed() {
		if info, _ := harness.Describe(name); p.Unconfined {
			err = errors.Join(err, os.WriteFile(p.path("bin", info.Program), []byte(refusal), 0o700))
		}
	}
	return err
}

// hb runs the real hb in the checkout, and returns its standard output.
func (p *Playground) hb(ctx context.Context, args ...string) ([]byte, error) {
	return p.hbWith(ctx, p.environ(), args...)
}

func (p *Playground) hbWith(ctx context.Context, env []string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.Checkout(), env, &stderr
	// In a group of its own it gets one signal for a Ctrl-C, not two, and so ends in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	out, err := cmd.Output()
	problem := strings.TrimPrefix(strings.TrimSpace(stderr.String()), "hb: ")
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == 2: // of the user's making, that leaves only the board
		return nil, &config.Error{File: p.Board, Problem: fmt.Sprintf("`hb %s` refused it: %s", args[0], problem)}
	}
	return nil, fmt.Errorf("`hb %s` failed (%w): %s", args[0], err, problem)
}
