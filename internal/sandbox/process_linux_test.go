package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// strays prints the numbers of two processes that hold stdout: a daemon and an orphan.
const strays = `ROLE=daemon "$SELF"; (sleep 300 & echo $!); `

func TestDescendantsEndWithTheProgram(t *testing.T) {
	for _, p := range []Policy{{Disabled: true}, {Writable: []string{os.DevNull}}} {
		_, out := output(t, script(strays, p))
		lines := bufio.NewReader(strings.NewReader(out))
		for range 2 {
			if pid := readPID(t, lines); alive(pid) {
				t.Errorf("%+v: process %d survived", p, pid)
			}
		}
	}
}

func TestDescendantsEndWithHB(t *testing.T) {
	hb, out := startHB(t, strays+"echo $$; exec sleep 300")
	pids := []int{readPID(t, out), readPID(t, out), readPID(t, out)}
	must(t, hb.Kill())
	for _, pid := range pids {
		awaitDeath(t, pid)
	}
}

func TestProgramStartsClean(t *testing.T) {
	_, out := startHB(t, "ls /proc/$$/fd; exec cat /proc/self/status")
	text, err := io.ReadAll(out)
	must(t, err)
	for _, want := range []string{
		"0\n1\n2\nName:", "SigIgn:\t0000000000000000", "SigBlk:\t0000000000000000",
		"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "NoNewPrivs:\t1",
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestTerminalBelongsToTheProgram(t *testing.T) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	defer closeAll(keyboard)
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)

	hb := exec.Command(self(), `echo ready; read line; echo "got $line"; exec sleep 300`)
	hb.Env = []string{"ROLE=hb", "TERMINAL=1", "LIMIT=30s", "PATH=" + os.Getenv("PATH")}
	hb.Stdin, hb.Stdout, hb.Stderr = tty, tty, tty
	hb.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, hb.Start())
	closeAll(tty)
	screen := bufio.NewScanner(keyboard)
	for _, step := range [][2]string{{"ready", "\x1ahello\n"}, {"got hello", "\x03"}, {"exit=130 err=<nil> terminal=true", ""}} {
		for !strings.Contains(screen.Text(), step[0]) {
			if !screen.Scan() {
				t.Fatalf("never saw %q", step[0])
			}
		}
		time.Sleep(50 * time.Millisecond)
		_, _ = keyboard.WriteString(step[1])
	}
	must(t, hb.Wait())
}

// TestAsOrdinaryUser runs this package's tests again without root's privileges.
func TestAsOrdinaryUser(t *testing.T) {
	const nobody = 65534
	if os.Getuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	dir, err := os.MkdirTemp("", "hb-nobody-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	if err := os.Chown(dir, nobody, nobody); err != nil {
		t.Skipf("this user namespace has no other user: %v", err)
	}
	binary, err := os.ReadFile(self())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "test"), binary, 0o755))

	cmd := exec.Command(filepath.Join(dir, "test"))
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"), "HB_TEST_TOOLS=" + os.Getenv("HB_TEST_TOOLS")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
