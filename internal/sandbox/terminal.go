package sandbox

import (
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownsTerminal reports whether stdin is a terminal with hb as its foreground job.
func ownsTerminal() bool {
	group, err := unix.IoctlGetInt(0, unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

func giveTerminalTo(group int) {
	signal.Ignore(syscall.SIGTTOU)                        // a background job may do this only while it ignores the signal
	_ = unix.IoctlSetPointerInt(0, unix.TIOCSPGRP, group) // the group, or the terminal, may be gone
}
