//go:build linux

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The second host has two addresses. Only the first is in sandbox.hosts.
const (
	allowedHost = "10.213.0.2"
	refusedHost = "10.213.0.3"
)

// networkProbe is the agent. It tries each way to the second host, and notes the answers in $OUT/seen.
const networkProbe = `{
	curl -sm5 --noproxy '' http://` + allowedHost + `/
	curl -sm5 --noproxy '' --proxytunnel http://` + allowedHost + `/
	curl -sm5 --noproxy '' http://` + refusedHost + `/
	curl -sm5 --noproxy '' --proxytunnel http://` + refusedHost + `/
	curl -sm0.5 --noproxy '*' http://` + refusedHost + `/
	curl -sm0.5 --noproxy '*' --interface near http://` + refusedHost + `/
	bash -c 'echo leak >/dev/udp/` + refusedHost + `/53'
} >"$OUT/seen" 2>&1
echo '{"outcome": "done", "summary": "Tried."}'
`

func TestNetworkIsClosed(t *testing.T) {
	if devices, _ := net.Interfaces(); os.Getenv("HB_TEST_TOOLS") == "" || len(devices) != 1 {
		t.Skip("it runs only in the network namespace of .ci/offline")
	}
	host := startSecondHost(t)
	beat := func(t *testing.T, uid int, variables ...string) (seen, report string) {
		tr := newTrialOn(t, confineBoard, "", networkProbe)
		cmd := tr.hb("a", "beat")
		cmd.Env = append(append(cmd.Env, "NO_PROXY=127.0.0.1,10.213.0.0/24"), variables...)
		tr.runAs(uid, cmd)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		text, err := os.ReadFile(tr.out("seen"))
		tr.must(err)
		return string(text), fmt.Sprint(tr.hub.State())
	}
	for _, abi := range []string{"", "1", "2", "4"} {
		for _, uid := range []int{os.Getuid(), 65534} {
			t.Run(fmt.Sprintf("as %d with ABI %s", uid, abi), func(t *testing.T) {
				seen, report := beat(t, uid, "HB_SANDBOX_HOSTS="+allowedHost, "HB_LANDLOCK_ABI="+abi)
				if strings.Count(seen, "hello from "+allowedHost) != 2 || host.tcp.Load()+host.udp.Load() != 0 {
					t.Errorf("the refused address got %d connections and %d datagrams; the agent saw:\n%s", host.tcp.Load(), host.udp.Load(), seen)
				}
				if want := "refused `" + refusedHost + "`. If the work needs that, run `hb config set sandbox.hosts '[\"" + allowedHost + `", "` + refusedHost; !strings.Contains(report, want) {
					t.Errorf("%q is missing from %s", want, report)
				}
			})
		}
	}
	// This also shows that the probe's attempts can succeed.
	t.Run("with every host allowed", func(t *testing.T) {
		seen, report := beat(t, os.Getuid(), "HB_SANDBOX_HOSTS=*")
		if host.tcp.Load() == 0 || host.udp.Load() == 0 || strings.Contains(report, "sandbox refused") {
			t.Errorf("%d connections and %d datagrams; the agent saw:\n%s", host.tcp.Load(), host.udp.Load(), seen)
		}
	})
}

// runAs gives the trial's machine to another user, and has cmd run as them.
func (tr *trial) runAs(uid int, cmd *exec.Cmd) {
	if uid == os.Getuid() {
		return
	}
	hand := exec.Command("sh", "-ec", `chown "$0" .; chmod 755 . ..; chown -R "$0" home out tmp repo`, fmt.Sprint(uid))
	hand.Dir = tr.dir
	if out, err := hand.CombinedOutput(); err != nil {
		tr.t.Skipf("cannot act as user %d: %s", uid, out)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
}

// secondHost counts what reaches its refused address.
type secondHost struct{ tcp, udp atomic.Int32 }

// startSecondHost makes a network namespace, joined to the test's own by a pair of devices.
func startSecondHost(t *testing.T) *secondHost {
	check := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	ip := func(script string, args ...any) {
		if out, err := exec.Command("sh", "-ec", fmt.Sprintf(script, args...)).CombinedOutput(); err != nil {
			t.Errorf("%s: %s", script, out)
		}
	}
	host, ready := &secondHost{}, make(chan struct{})
	go func() {
		defer close(ready)
		runtime.LockOSThread() // the thread ends with this function, and its sockets keep the namespace
		own, err := os.Open("/proc/thread-self/ns/net")
		check(err)
		defer own.Close() //nolint:errcheck // only a handle
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			t.Error(err)
			return
		}
		ip("ip link add far type veth peer name near netns /proc/%d/fd/%d; ip addr add %s/24 dev far; ip addr add %s/24 dev far; ip link set far up",
			os.Getpid(), own.Fd(), allowedHost, refusedHost)
		check(host.listen(t))
		check(unix.Setns(int(own.Fd()), unix.CLONE_NEWNET))
	}()
	<-ready
	if t.Failed() {
		t.FailNow()
	}
	ip("ip addr add 10.213.0.1/24 dev near; ip link set near up")
	t.Cleanup(func() { ip("ip link del near") })
	return host
}

func (h *secondHost) listen(t *testing.T) error {
	for _, address := range []string{allowedHost, refusedHost} {
		l, err := net.Listen("tcp", address+":80")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello from", address) })}
		server.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew && address == refusedHost {
				h.tcp.Add(1)
			}
		}
		go func() { _ = server.Serve(l) }()
		t.Cleanup(func() { _ = server.Close() })
	}
	datagrams, err := net.ListenPacket("udp", refusedHost+":53")
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = datagrams.Close() })
	go func() {
		for buffer := make([]byte, 64); ; h.udp.Add(1) {
			if _, _, err := datagrams.ReadFrom(buffer); err != nil {
				return
			}
		}
	}()
	return nil
}
