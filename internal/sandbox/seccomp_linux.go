package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filter says what seccomp does with the system calls that Landlock cannot judge.
// Each field is allow, ask or refuse.
type filter struct {
	inet     action // making an Internet socket
	unix     action // making a Unix socket. With ask, every connect goes to the supervisor
	truncate action // emptying a file by its name
}

type action uint32

const (
	allow  action = unix.SECCOMP_RET_ALLOW
	ask    action = unix.SECCOMP_RET_USER_NOTIF // the supervisor answers
	refuse        = unix.SECCOMP_RET_ERRNO | action(unix.EACCES)
	// absent makes a program fall back as it would on an older kernel.
	absent = unix.SECCOMP_RET_ERRNO | action(unix.ENOSYS)
	// pretend returns success and does nothing.
	pretend action = unix.SECCOMP_RET_ERRNO
)

// filterFor closes what p forbids and a Landlock of that version leaves open.
func filterFor(p Policy, abi int) filter {
	f := filter{inet: allow, unix: allow, truncate: allow}
	switch {
	case p.Network == NoSockets:
		f.inet, f.unix = refuse, refuse
	case abi >= abiSockets:
	case canBorrowSockets():
		f.unix = ask
	default:
		f.unix = refuse
	}
	if p.Network == Loopback {
		f.inet = ask
	}
	if abi < abiTruncate {
		f.truncate = ask
	}
	return f
}

func (f filter) asks() bool { return f.inet == ask || f.unix == ask || f.truncate == ask }

// install puts the filter on the calling thread, and returns the descriptor on
// which the supervisor is asked, or -1 if it never is.
func (f filter) install() (listener int, err error) {
	if !f.asks() {
		_, err := f.load(0)
		return -1, err
	}
	// With this flag, from Linux 5.19, a signal cannot make a call start again after it has been answered.
	listener, err = f.load(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		listener, err = f.load(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	// A process has one listener at most. Inside another hb, that one keeps the sockets on loopback.
	if errors.Is(err, unix.EBUSY) && (f.inet != ask || onLoopbackAlready()) {
		return f.withoutAsking().install()
	}
	return listener, err
}

func (f filter) withoutAsking() filter {
	f.inet = allow
	if f.unix == ask {
		f.unix = refuse
	}
	if f.truncate == ask {
		f.truncate = refuse
	}
	return f
}

func (f filter) load(flags uintptr) (int, error) {
	code := f.program()
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("install the socket filter: %w", errno)
	}
	return int(fd), nil
}

// program is the filter as classic BPF.
func (f filter) program() code {
	const (
		numberAt, architectureAt = 0, 4
		x32                      = 0x40000000 // marks a second table of system calls on amd64
	)
	architecture := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		architecture = unix.AUDIT_ARCH_AARCH64
	}
	calls := slices.Concat(load(numberAt), ifAtLeast(x32, then(absent)), f.socketRules(), f.truncateRules(), escapeRules(), then(allow))
	return slices.Concat(load(architectureAt), ifEqual(architecture, calls), then(absent))
}

func (f filter) socketRules() code {
	// Without Landlock's help, a datagram could be sent to any socket by its path, with no connect.
	connected := slices.Concat(argument(1), mask(socketTypeBits),
		ifEqual(unix.SOCK_STREAM, then(allow)), ifEqual(unix.SOCK_SEQPACKET, then(allow)), then(refuse))
	unixSocket, pair := then(f.unix), then(allow)
	var connect code
	if f.unix != allow {
		pair = connected
	}
	if f.unix == ask {
		unixSocket = connected
		// The supervisor could not borrow the sockets of a process that has made itself undumpable.
		stayDumpable := slices.Concat(argument(0), ifEqual(unix.PR_SET_DUMPABLE, then(pretend)), then(allow))
		connect = slices.Concat(ifEqual(unix.SYS_CONNECT, then(ask)), ifEqual(unix.SYS_PRCTL, stayDumpable))
	}
	socket := slices.Concat(argument(0),
		ifEqual(unix.AF_INET, then(f.inet)),
		ifEqual(unix.AF_INET6, then(f.inet)),
		ifEqual(unix.AF_UNIX, unixSocket),
		ifEqual(unix.AF_NETLINK, then(allow)),
		then(refuse))
	return slices.Concat(ifEqual(unix.SYS_SOCKET, socket), ifEqual(unix.SYS_SOCKETPAIR, pair), connect)
}

// truncateRules stand in for a Landlock that lets a program empty any file that it may read, or merely name.
func (f filter) truncateRules() code {
	if f.truncate == allow {
		return nil
	}
	byFlags := func(position uint32) code {
		return slices.Concat(argument(position), mask(unix.O_TRUNC|unix.O_ACCMODE),
			ifEqual(unix.O_TRUNC|unix.O_RDONLY, then(refuse)), ifEqual(unix.O_TRUNC|unix.O_ACCMODE, then(refuse)), then(allow))
	}
	rules := slices.Concat(
		ifEqual(unix.SYS_TRUNCATE, then(f.truncate)),
		ifEqual(unix.SYS_OPENAT, byFlags(2)),
		ifEqual(unix.SYS_OPENAT2, then(absent)), // its flags are in memory, which a filter cannot read
	)
	if runtime.GOARCH == "amd64" {
		const sysOpen = 2
		rules = append(rules, ifEqual(sysOpen, byFlags(1))...)
	}
	return rules
}

// escapeRules close io_uring, which makes sockets unseen, the kernel's keyrings,
// and typing into the terminal, which the user's shell would obey afterwards.
func escapeRules() code {
	var rules code
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		rules = append(rules, ifEqual(call, then(absent))...)
	}
	ioctl := slices.Concat(argument(1), ifEqual(unix.TIOCSTI, then(refuse)), ifEqual(unix.TIOCLINUX, then(refuse)), then(allow))
	return append(rules, ifEqual(unix.SYS_IOCTL, ioctl)...)
}

// socketTypeBits are those of a socket's type that are not flags.
const socketTypeBits = 0xf

// code is a part of a BPF program. The body of a condition always ends in then,
// so a condition that does not hold leaves the loaded value for the next one.
type code []unix.SockFilter

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// argument loads the low half of an argument, which is all that the kernel reads of an int.
func argument(position uint32) code { return load(16 + 8*position) }

func mask(bits uint32) code { return code{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}} }

func then(a action) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: uint32(a)}} }

func ifEqual(value uint32, body code) code { return branch(unix.BPF_JEQ, value, body) }

func ifAtLeast(value uint32, body code) code { return branch(unix.BPF_JGE, value, body) }

func branch(test uint16, value uint32, body code) code {
	return append(code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}
