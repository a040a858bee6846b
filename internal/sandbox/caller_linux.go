package sandbox

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// read copies from the caller's memory, up to the end of what is mapped there.
func (c call) read(address uint64, into []byte) (int, error) {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	return unix.ProcessVMReadv(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
}

// borrow returns a copy of one of the caller's descriptors.
func (c call) borrow(fd int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.thread))
	if err != nil {
		return -1, err
	}
	var process int
	_, rest, _ := strings.Cut(string(status), "\nTgid:")
	if _, err := fmt.Sscan(rest, &process); err != nil {
		return -1, err
	}
	return borrowFrom(process, fd)
}

func borrowFrom(process, fd int) (int, error) {
	handle, err := unix.PidfdOpen(process, 0)
	if err != nil {
		return -1, err
	}
	defer closeFD(handle)
	return unix.PidfdGetfd(handle, fd, 0)
}

// canBorrowSockets reports whether a process may take its children's descriptors.
// Docker's default profile forbids it, and so do Yama's two strictest settings.
func canBorrowSockets() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // there may be no Yama
	if strings.TrimSpace(string(scope)) > "1" {
		return false
	}
	fd, err := borrowFrom(os.Getpid(), 2)
	if err != nil {
		return false
	}
	closeFD(fd)
	return true
}

// open finds the file that the caller means by name, and returns a handle on it and where it really lies.
func (c call) open(name string) (fd int, place string, err error) {
	from := fmt.Sprintf("/proc/%d/", c.thread)
	if rest, own := strings.CutPrefix(name, "/proc/self/"); own { // a common way round the short limit on a socket's path
		name = from + rest
	} else if !strings.HasPrefix(name, "/") {
		name = from + "cwd/" + name
	}
	fd, err = unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, "", err
	}
	// In a mount namespace of the caller's making, a file could seem to lie elsewhere than it does.
	var opened, named unix.Stat_t
	place, err = os.Readlink(pathOfFD(fd))
	if err != nil || unix.Fstat(fd, &opened) != nil || unix.Lstat(place, &named) != nil || opened.Dev != named.Dev || opened.Ino != named.Ino {
		closeFD(fd)
		return -1, "", unix.EACCES
	}
	return fd, place, nil
}

func pathOfFD(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }

func closeFD(fd int) { _ = unix.Close(fd) } // nothing is buffered
