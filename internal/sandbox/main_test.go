package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"hb/internal/paths"
)

// TestMain lets the test binary play hb, a daemon and a socket's client.
func TestMain(m *testing.M) {
	Main()
	switch os.Getenv("ROLE") {
	case "hb":
		playHB()
	case "daemon":
		cmd := exec.Command("sh", "-c", "trap '' INT TERM HUP; exec sleep 300")
		cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
		if cmd.Start() == nil {
			fmt.Println(cmd.Process.Pid)
		}
	case "try":
		if err := try(os.Args[1], os.Args[2]); err != nil {
			fmt.Println(err)
			syscall.Exit(1)
		}
	default:
		os.Exit(m.Run())
	}
	syscall.Exit(0)
}

// try does one thing that a shell cannot.
func try(what, target string) error {
	switch what {
	case "truncate":
		return os.Truncate(target, 0)
	case "open-truncating":
		_, err := syscall.Open(target, syscall.O_RDONLY|syscall.O_TRUNC, 0)
		return err
	case "listen":
		l, err := net.Listen("tcp", target)
		if err == nil {
			_, err = net.Dial("tcp", l.Addr().String())
		}
		return err
	case "nested":
		exit, err := Run(context.Background(), script(target, Policy{Network: Loopback}))
		if exit != 0 {
			return fmt.Errorf("exit %d: %w", exit, err)
		}
		return nil
	}
	_, err := net.Dial(what, target)
	return err
}

func playHB() {
	signal.Ignore(syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP)
	terminal := os.Getenv("TERMINAL") != ""
	if !terminal {
		signal.Ignore(syscall.SIGINT)
	}
	ctx := context.Background()
	if limit, err := time.ParseDuration(os.Getenv("LIMIT")); err == nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	c := script(os.Args[1], Policy{Writable: []string{os.DevNull}})
	c.Stdout, c.Spool, c.Terminal = os.Stdout, os.Getenv("SPOOL"), terminal
	exit, err := Run(ctx, c)
	fmt.Printf("exit=%d err=%v terminal=%t\n", exit, err, ownsTerminal())
}

func self() string {
	path, _ := os.Executable()
	return path
}

// script runs under p, with the system and this test's binary readable too.
func script(text string, p Policy) Cmd {
	p.Readable = slices.Concat(p.Readable, systemFolders(), []string{self(), "/dev/zero"})
	return Cmd{Argv: []string{"sh", "-c", text}, Env: []string{"PATH=/usr/bin:/bin", "SELF=" + self()}, Policy: p}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, c Cmd) (int, string) {
	t.Helper()
	var out strings.Builder
	c.Stdout, c.Stderr = &out, &out
	exit, err := Run(t.Context(), c)
	must(t, err)
	return exit, out.String()
}

func plant(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// startHB runs script under a separate hb, which the test can kill or freeze.
func startHB(t *testing.T, text string, env ...string) (*os.Process, *bufio.Reader) {
	t.Helper()
	cmd := exec.Command(self(), text)
	cmd.Env = append([]string{"ROLE=hb", "PATH=" + os.Getenv("PATH")}, env...)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process, bufio.NewReader(out)
}

func readPID(t *testing.T, r *bufio.Reader) int {
	t.Helper()
	line, _ := r.ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	must(t, err)
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	for limit := time.Now().Add(20 * time.Second); alive(pid); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("process %d survived", pid)
		}
	}
}

// scratchHome leaves the test with an environment of HOME and PATH alone.
func scratchHome(t *testing.T) string {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "TMPDIR" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	home := paths.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	return home
}
