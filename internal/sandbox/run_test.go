package sandbox

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"hb/internal/paths"
)

func TestRunPassesStreamsAndStatus(t *testing.T) {
	dir := paths.Resolve(t.TempDir())
	c := script(`cat; echo "$A$HOME"; pwd >&2; exit 7`, Policy{})
	c.Dir, c.Stdin, c.Env = dir, strings.NewReader("in\n"), append(c.Env, "A=old", "A=caf\xe9")
	if exit, out := output(t, c); exit != 7 || out != "in\ncaf\xe9\n"+dir+"\n" {
		t.Errorf("got %d, %q", exit, out)
	}
	if exit, _ := output(t, script("kill -9 $$", Policy{})); exit != 137 {
		t.Errorf("a killed program exits %d", exit)
	}
}

func TestRunSaysWhyItCannotStart(t *testing.T) {
	if _, err := Run(t.Context(), Cmd{Argv: []string{"sh"}, Env: []string{"PATH=/nowhere"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a program that is only on hb's own PATH: %v", err)
	}
	for want, c := range map[string]Cmd{
		"no program":     {},
		"/nowhere/agent": {Argv: []string{"/nowhere/agent"}, Policy: Policy{Disabled: true}},
		"working folder": {Argv: []string{"/bin/sh"}, Dir: "/nowhere"},
		"/nowhere/spool": {Argv: []string{"/bin/sh"}, Spool: "/nowhere/spool"},
	} {
		if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestRunIgnoresEndlessStdin(t *testing.T) {
	stdin, w := io.Pipe()
	defer w.Close() //nolint:errcheck // cannot fail
	c := script("exit 3", Policy{})
	c.Stdin = stdin
	if exit, _ := output(t, c); exit != 3 {
		t.Errorf("exit %d", exit)
	}
}

func TestCancellationEscalates(t *testing.T) {
	for _, tc := range []struct {
		traps string
		grace time.Duration
		want  int
	}{
		{"trap 'exit 4' INT", time.Minute, 4},
		{"trap '' INT", time.Second, 143},
		{"trap '' INT TERM", 100 * time.Millisecond, 137},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		reason := errors.New("the lease was lost")
		r, w := io.Pipe()
		go func() {
			_, _ = bufio.NewReader(r).ReadString('\n')
			cancel(reason)
		}()
		c := script(tc.traps+"; echo ready; while :; do sleep 0.1; done", Policy{})
		c.Stdout, c.Grace = w, tc.grace
		if exit, err := Run(ctx, c); exit != tc.want || !errors.Is(err, reason) {
			t.Errorf("%s: got %d, %v", tc.traps, exit, err)
		}
	}
}

func TestDeadlineReturnsItsCause(t *testing.T) {
	reason := errors.New("out of time")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, reason)
	defer cancel()
	if _, err := Run(ctx, script("exec sleep 300", Policy{})); !errors.Is(err, reason) {
		t.Errorf("got %v", err)
	}
}

func TestFrozenHBCannotOverspend(t *testing.T) {
	hb, out := startHB(t, "echo $$; exec sleep 300", "LIMIT=1s")
	pid := readPID(t, out)
	must(t, hb.Signal(syscall.SIGSTOP))
	awaitDeath(t, pid)
	must(t, hb.Signal(syscall.SIGCONT))
	if line, _ := out.ReadString('\n'); !strings.Contains(line, "exit=130 err=context deadline exceeded") {
		t.Errorf("got %q", line)
	}
}

func TestKilledSupervisorIsReported(t *testing.T) {
	ready, w := io.Pipe()
	go func() {
		line, _ := bufio.NewReader(ready).ReadString('\n')
		_ = exec.Command("sh", "-c", "kill -9 "+line).Run()
	}()
	c := script("sleep 0.3; echo $PPID; exec sleep 300", Policy{})
	c.Stdout = w
	if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), "supervisor ended early") {
		t.Errorf("got %v", err)
	}
}

func TestSpoolKeepsTheEnd(t *testing.T) {
	c := script("head -c 5000000 /dev/zero; echo result", Policy{})
	c.Spool = filepath.Join(t.TempDir(), "spool")
	if got, err := ReadSpool(c.Spool); got != nil || err != nil {
		t.Errorf("a missing spool gives %q, %v", got, err)
	}
	_, out := output(t, c)
	got, err := ReadSpool(c.Spool)
	must(t, err)
	if len(out) != 5000007 || string(got) != out[len(out)-spoolSize:] {
		t.Errorf("%d bytes passed, %d kept", len(out), len(got))
	}
	if info, err := os.Stat(c.Spool); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	c.Argv[2] = "echo again"
	output(t, c)
	if got, _ := ReadSpool(c.Spool); string(got) != "again\n" {
		t.Errorf("a reused spool holds %d bytes", len(got))
	}
}

func TestSpoolOutlivesHB(t *testing.T) {
	spool := filepath.Join(t.TempDir(), "spool")
	hb, out := startHB(t, `printf '%s\nresult\n' $$; exec sleep 300`, "SPOOL="+spool)
	pid := readPID(t, out)
	must(t, hb.Kill())
	got, err := ReadSpool(spool)
	if err != nil || !strings.HasSuffix(string(got), "\nresult\n") || alive(pid) {
		t.Errorf("got %q, %v; alive: %t", got, err, alive(pid))
	}
}

func BenchmarkRun(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	c := script(":", New(Options{Env: Environ()}).Policy)
	for b.Loop() {
		_, err := Run(b.Context(), c)
		must(b, err)
	}
}
