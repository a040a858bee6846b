package sandbox

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS has no subreaper: orphans go to launchd.
const adoptsOrphans = false

func executable() (string, error) { return os.Executable() }

func spawn(o order, attr *syscall.ProcAttr) (int, error) {
	if o.Policy.Disabled {
		return syscall.ForkExec(o.Path, o.Argv, attr)
	}
	argv := append(seatbeltArgv(o.Policy), o.Path)
	return syscall.ForkExec(argv[0], append(argv, o.Argv[1:]...), attr)
}

// finder lists the supervisor's descendants. It remembers those it has seen, by
// number and start time, to know them as orphans. A daemon that leaves both the
// tree and the session between two looks is missed.
type finder struct{ seen map[int]unix.Timeval }

func (f *finder) track() { f.descendants() }

func (f *finder) descendants() []process {
	const zombie = 5
	self := os.Getpid()
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid()) // the next look tries again
	var all []process
	started := map[int]unix.Timeval{}
	for _, k := range procs {
		p := process{pid: int(k.Proc.P_pid), parent: int(k.Eproc.Ppid), group: int(k.Eproc.Pgid)}
		if p.pid == self || k.Proc.P_stat == zombie {
			continue
		}
		started[p.pid] = k.Proc.P_starttime
		if session, _ := unix.Getsid(p.pid); session == self || f.seen[p.pid] == k.Proc.P_starttime {
			p.parent = self
		}
		all = append(all, p)
	}
	found := below(all, self)
	if f.seen == nil {
		f.seen = map[int]unix.Timeval{}
	}
	for _, p := range found {
		f.seen[p.pid] = started[p.pid]
	}
	return found
}

const remedy = "run hb outside any other sandbox, since sandbox-exec cannot be nested"

func describe() Report {
	return Report{Mechanism: "sandbox-exec", Open: []string{
		"the names of your files can be listed",
		"the Keychain's service can be reached, although its files cannot be read",
		"the environment of your other processes, hb included, may be readable",
		"system services such as launchd can be asked to start programs",
		"this profile has never been run by hb's authors",
		"a daemon that detaches quickly can outlive its session",
	}}
}
