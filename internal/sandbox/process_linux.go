package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// As a subreaper the supervisor inherits every orphan, so when it has no
// children it has no descendants.
const adoptsOrphans = true

// executable stays valid when the file is replaced by an upgrade.
func executable() (string, error) { return "/proc/self/exe", nil }

// spawn starts the program from a thread that is confined first and discarded
// afterwards. Landlock and capabilities belong to threads, so the rest of the
// supervisor stays outside the sandbox.
func spawn(o order, attr *syscall.ProcAttr) (pid int, err error) {
	if err := errors.Join(
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		// While that thread lives, the program must not reach this memory through it.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	); err != nil {
		return 0, fmt.Errorf("become a supervisor: %w", err)
	}
	onSpareThread(func() {
		if !o.Policy.Disabled {
			err = confineThread(o.Policy)
			if err != nil {
				return
			}
		}
		err = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
		if err == nil {
			pid, err = syscall.ForkExec(o.Path, o.Argv, attr)
		}
	})
	return pid, err
}

// onSpareThread runs f on a thread that ends with it.
func onSpareThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			f()
			return
		}
		// The main thread never ends. While it is held here, the next try gets another.
		onSpareThread(f)
		runtime.UnlockOSThread()
	}()
	<-done
}

// finder lists the supervisor's descendants.
type finder struct{}

// track has nothing to remember: orphans stay in the tree.
func (finder) track() {}

func (finder) descendants() []process {
	entries, _ := os.ReadDir("/proc") // the supervisor was started through it
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// The name, in brackets, may hold anything. State, parent and group follow.
		p, state := process{pid: pid}, ""
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return below(all, os.Getpid())
}
