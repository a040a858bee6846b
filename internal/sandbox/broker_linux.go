package sandbox

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"hb/internal/paths"
)

// A broker answers the system calls that the filter hands to the supervisor. It
// makes each call itself. Checking the arguments and letting the call go on
// would let another thread change them in between.
type broker struct {
	listener int
	zones    []zone
	sockets  []string // resolved
	udp      bool
}

// call is the kernel's struct seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32 // the architecture, which the filter has checked
	_      uint64
	args   [6]uint64
}

// answer is struct seccomp_notif_resp.
type answer struct {
	id    uint64
	_     int64
	errno int32 // negative
	_     uint32
}

// handover is struct seccomp_notif_addfd.
type handover struct {
	id        uint64
	flags     uint32
	source    uint32
	_         uint32
	fileFlags uint32
}

func newBroker(listener int, p Policy, zones []zone) (*broker, error) {
	b := &broker{listener: listener, zones: zones, sockets: paths.ResolveAll(p.Sockets), udp: p.UDP}
	// No call has this id, so a kernel that knows the flag says so.
	if err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &handover{flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(listener)}); !errors.Is(err, unix.ENOENT) {
		return nil, fmt.Errorf("this kernel cannot hand sockets to a filtered program: %w", err)
	}
	return b, nil
}

func ioctl[T any](fd int, request uintptr, value *T) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(value))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// serve returns when no filtered process is left.
func (b *broker) serve() {
	for {
		ready := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var c call
		if ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c) != nil {
			continue // the caller was interrupted
		}
		switch c.number {
		case unix.SYS_SOCKET:
			if err := b.socket(c); err != nil {
				b.answer(c, err)
			}
		case unix.SYS_CONNECT:
			go func() { b.answer(c, b.connect(c)) }() // it may block
		case unix.SYS_TRUNCATE:
			b.answer(c, b.truncate(c))
		}
	}
}

func (b *broker) answer(c call, err error) {
	var errno unix.Errno
	if err != nil && !errors.As(err, &errno) {
		errno = unix.EACCES
	}
	_ = ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer{id: c.id, errno: -int32(errno)}) // the caller may have died
}

// socket hands over an Internet socket that is bound to loopback, which also answers the call.
// Without CAP_NET_RAW the binding cannot be changed. UDP can get past it, so it needs the user's leave.
func (b *broker) socket(c call) error {
	family, kind, protocol := int(int32(c.args[0])), int(int32(c.args[1])), int(int32(c.args[2]))
	tcp := kind&socketTypeBits == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	udp := kind&socketTypeBits == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	if !tcp && !(udp && b.udp) { //nolint:staticcheck // clearer than its negation
		return unix.EACCES
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	if err := unix.BindToDevice(fd, loopbackDevice); err != nil {
		return err
	}
	if tcp {
		// A connection to another host then fails after three seconds, and not after two minutes.
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_SYNCNT, 1)
	}
	return ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &handover{
		id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd), fileFlags: uint32(kind & unix.SOCK_CLOEXEC),
	})
}

const loopbackDevice = "lo"

// onLoopbackAlready reports whether something above this process binds its sockets to loopback.
func onLoopbackAlready() bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer closeFD(fd)
	device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE)
	return device == loopbackDevice
}

// connect connects the caller's socket. A Unix socket must lie in a writable
// folder or be named by the policy; an abstract one has no place, and is refused.
func (b *broker) connect(c call) error {
	const longestAddress = 128
	size := uint32(c.args[2])
	if size < 2 || size > longestAddress {
		return unix.EINVAL
	}
	address := make([]byte, size)
	if n, err := c.read(c.args[1], address); err != nil || n != len(address) {
		return unix.EFAULT
	}
	fd, err := c.borrow(int(int32(c.args[0])))
	if err != nil {
		return err
	}
	defer closeFD(fd)
	family, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	if err != nil {
		return err
	}
	if err := b.stillWaits(c); err != nil {
		return err
	}
	if family != unix.AF_UNIX {
		if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(size)); errno != 0 {
			return errno
		}
		return nil
	}
	return b.withFile(c, unix.ByteSliceToString(address[2:]), b.sockets, func(path string) error {
		return unix.Connect(fd, &unix.SockaddrUnix{Name: path})
	})
}

func (b *broker) truncate(c call) error {
	name := make([]byte, unix.PathMax)
	if _, err := c.read(c.args[0], name); err != nil {
		return unix.EFAULT
	}
	return b.withFile(c, unix.ByteSliceToString(name), nil, func(path string) error { return unix.Truncate(path, int64(c.args[1])) })
}

// withFile calls use if the file that the caller means by name is writable for
// it, or is within also. The path that use gets leads to that very file, whatever is renamed meanwhile.
func (b *broker) withFile(c call, name string, also []string, use func(path string) error) error {
	if name == "" {
		return unix.EACCES
	}
	fd, place, err := c.open(name)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	if err := b.stillWaits(c); err != nil {
		return err
	}
	if accessAt(b.zones, place) != writable && !paths.WithinAny(place, also) {
		return unix.EACCES
	}
	return use(pathOfFD(fd))
}

// stillWaits fails if the caller has died, after which its number may name another process.
func (b *broker) stillWaits(c call) error {
	return ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id)
}
