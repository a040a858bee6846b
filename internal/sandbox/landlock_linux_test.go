package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hb/internal/paths"
)

func needABI(t *testing.T, want int) {
	t.Helper()
	if abi, _ := landlockABI(); abi < want {
		t.Skipf("needs Landlock ABI %d", want)
	}
}

func TestHBIsOutOfReach(t *testing.T) {
	text := `hb=$(cut -d' ' -f4 /proc/$PPID/stat); cat /proc/$hb/comm >/dev/null && echo found
	for pid in $hb $PPID; do for file in environ mem; do (: </proc/$pid/$file) 2>/dev/null && echo opened $file; done; done`
	_, out := startHB(t, text, "GH_TOKEN=made-up-token")
	if text, _ := io.ReadAll(out); !strings.HasPrefix(string(text), "found\nexit=") {
		t.Errorf("got %s", text)
	}
}

func TestSignalsStayInside(t *testing.T) {
	needABI(t, abiScopes)
	text := fmt.Sprintf("! kill -0 $PPID && ! kill -0 %d && kill -0 $$", os.Getpid())
	if exit, out := output(t, script(text, Policy{})); exit != 0 {
		t.Error(out)
	}
}

// onEachKernel runs a test with Landlock as this kernel has it, and as Ubuntu 22.04, Debian 12 and Ubuntu 24.04 do.
func onEachKernel(t *testing.T, test func(t *testing.T)) {
	for _, abi := range []string{"", "1", "2", "4"} {
		t.Run("ABI "+abi, func(t *testing.T) {
			t.Setenv(abiVariable, abi)
			test(t)
		})
	}
}

func tries(what, target string) string { return `ROLE=try "$SELF" ` + what + " '" + target + "'" }

func TestSockets(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := paths.Resolve(t.TempDir())
		must(t, errors.Join(os.Mkdir(dir+"/work", 0o700), os.Mkdir(dir+"/hid", 0o700), os.Symlink("../agent", dir+"/work/link")))
		for _, address := range []string{dir + "/agent", dir + "/hid/other", "@" + dir, dir + "/hid/door", dir + "/work/own"} {
			l, err := net.Listen("unix", address)
			must(t, err)
			t.Cleanup(func() { _ = l.Close() })
		}
		datagrams, err := net.ListenPacket("unixgram", dir+"/log")
		must(t, err)
		defer datagrams.Close() //nolint:errcheck // nothing is buffered
		for _, network := range []Network{Loopback, Anywhere} {
			expect(t, dir, Policy{Readable: []string{dir}, Writable: []string{dir + "/work"}, Sockets: []string{dir + "/hid/door"}, Network: network}, map[string]bool{
				tries("unix", dir+"/agent"): false, tries("unix", "hid/other"): false, tries("unix", "@"+dir): false,
				tries("unix", "work/link"): false, tries("unixgram", dir+"/log"): false,
				tries("unix", dir+"/hid/door"): true, tries("unix", "work/own"): true,
			})
		}
	})
}

func TestOnlyTCPReachesLoopback(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer l.Close() //nolint:errcheck // nothing is buffered
		tcp, udp := tries("tcp", l.Addr().String()), tries("udp", l.Addr().String())
		expect(t, "/", Policy{Network: Loopback}, map[string]bool{tcp: true, tries("listen", "localhost:0"): true, udp: false})
		expect(t, "/", Policy{Network: Loopback, UDP: true}, map[string]bool{udp: true})
		expect(t, "/", Policy{Network: Anywhere}, map[string]bool{tcp: true, udp: true})
		expect(t, "/", Policy{}, map[string]bool{tcp: false, udp: false})
		// hb can work on a project whose tests run hb.
		expect(t, "/", Policy{Network: Loopback, Writable: []string{os.DevNull}}, map[string]bool{
			tries("nested", `ROLE=try "$SELF" listen localhost:0`): true, tries("nested", `ROLE=try "$SELF" udp 127.0.0.1:9`): false,
		})
	})
}

func TestNoFileOutsideIsEmptied(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := paths.Resolve(t.TempDir())
		for _, name := range []string{"read/f", "closed/f", "work/f"} {
			plant(t, filepath.Join(dir, name), "x")
		}
		must(t, os.Symlink("../closed/f", dir+"/work/link"))
		expect(t, dir, Policy{Readable: []string{dir + "/read"}, Writable: []string{dir + "/work"}}, map[string]bool{
			tries("truncate", "read/f"): false, tries("truncate", dir+"/closed/f"): false, tries("truncate", "work/link"): false,
			tries("open-truncating", "read/f"): false, tries("truncate", "work/f") + " && test ! -s work/f": true,
		})
		expect(t, dir, Policy{}, map[string]bool{"test -s read/f && test -s closed/f": true})
	})
}

func TestOlderKernelsAreAskedOnlyForWhatTheyKnow(t *testing.T) {
	for abi, bits := range map[int]int{1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16, 8: 16, 9: 17, 99: 17} {
		attr := restrictions(abi)
		if attr.Handled_access_fs != 1<<bits-1 || (attr.Scoped != 0) != (abi >= 6) {
			t.Errorf("ABI %d: %+v", abi, attr)
		}
		if said := strings.Contains(describeABI(abi, false).String(), "no Unix socket works"); said != (abi < 9) {
			t.Errorf("ABI %d: %s", abi, describeABI(abi, false))
		}
	}
}
