package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func needABI(t *testing.T, want int) {
	t.Helper()
	if abi, _ := landlockABI(); abi < want {
		t.Skipf("needs Landlock ABI %d", want)
	}
}

func TestHBIsOutOfReach(t *testing.T) {
	script := `hb=$(cut -d' ' -f4 /proc/$PPID/stat); cat /proc/$hb/comm >/dev/null && echo found
	for pid in $hb $PPID; do for file in environ mem; do (: </proc/$pid/$file) 2>/dev/null && echo opened $file; done; done`
	_, out := startHB(t, script, "GH_TOKEN=made-up-token")
	if text, _ := io.ReadAll(out); !strings.HasPrefix(string(text), "found\nexit=") {
		t.Errorf("got %s", text)
	}
}

func TestSignalsStayInside(t *testing.T) {
	needABI(t, abiScopes)
	script := fmt.Sprintf("! kill -0 $PPID && ! kill -0 %d && kill -0 $$", os.Getpid())
	if exit, out := output(t, shell(script, Policy{})); exit != 0 {
		t.Error(out)
	}
}

func TestSockets(t *testing.T) {
	needABI(t, abiSockets)
	dir := t.TempDir()
	must(t, os.Mkdir(dir+"/work", 0o700))
	must(t, os.Mkdir(dir+"/hid", 0o700))
	p := Policy{Writable: []string{dir + "/work"}, Hidden: []string{dir + "/hid"}, Sockets: []string{dir + "/hid/door"}}
	for address, want := range map[string]int{
		dir + "/agent": 1, dir + "/hid/other": 1, "@" + dir: 1, dir + "/hid/door": 0, dir + "/work/own": 0,
	} {
		l, err := net.Listen("unix", address)
		must(t, err)
		if exit, out := output(t, Cmd{Argv: []string{self(), address}, Env: []string{"ROLE=dial"}, Policy: p}); exit != want {
			t.Errorf("%s: exit %d %s", address, exit, out)
		}
		must(t, l.Close())
	}
}

func TestOlderKernelsAreAskedOnlyForWhatTheyKnow(t *testing.T) {
	for abi, bits := range map[int]int{1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16, 8: 16, 9: 17, 99: 17} {
		attr := restrictions(abi)
		if attr.Handled_access_fs != 1<<bits-1 || (attr.Scoped != 0) != (abi >= 6) {
			t.Errorf("ABI %d: %+v", abi, attr)
		}
		if said := strings.Contains(describeABI(abi).String(), "SSH agent"); said != (abi < 9) {
			t.Errorf("ABI %d: %s", abi, describeABI(abi))
		}
	}
}

func TestProgramFoldersInCachesStayReadOnly(t *testing.T) {
	home := scratchHome(t)
	bin := filepath.Join(home, ".npm/_npx/bin")
	plant(t, bin+"/tool", "x")
	plant(t, home+"/.npm/_cacache/entry", "x")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	expect(t, home, DefaultPolicy(home+"/state"), map[string]bool{"echo >.npm/_npx/bin/git": false, "echo >.npm/_cacache/new": true})
}
