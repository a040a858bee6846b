package sandbox

import "fmt"

const remedy = "use Linux 5.14 or later with landlock among its security modules (the lsm= boot option), " +
	"and in a container allow the landlock and seccomp system calls"

// confineThread applies p to the calling thread and what it starts, for good.
// Landlock guards files, and a seccomp filter guards sockets.
func confineThread(p Policy) error {
	abi, err := landlockABI()
	if err != nil {
		return err
	}
	zones, f := p.zones(), filterFor(p, abi)
	if err := enterLandlock(abi, zones, p.Sockets); err != nil {
		return err
	}
	listener, err := f.install()
	if err != nil || listener < 0 {
		return err
	}
	b, err := newBroker(listener, p, zones)
	if err != nil {
		return err
	}
	// The runtime never clones a locked thread, so the broker runs outside the sandbox.
	go b.serve()
	return nil
}

func describe() Report {
	abi, _ := landlockABI() // the canary has just run under it
	return describeABI(abi, canBorrowSockets())
}

func describeABI(abi int, borrows bool) Report {
	r := Report{Mechanism: fmt.Sprintf("Landlock ABI %d", abi), Open: []string{
		"the names of your files can be listed, and their modes and times changed",
		"your other terminals and shared memory can be opened",
	}}
	if abi < abiScopes {
		r.Open = append(r.Open, "your other processes, hb included, can be signalled; Linux 6.12 prevents that")
	}
	if abi < abiRefer {
		r.Broken = append(r.Broken, "moving a file between folders fails inside, which breaks some builds; Linux 5.19 allows it")
	}
	if abi < abiSockets && !borrows {
		r.Broken = append(r.Broken, "no Unix socket works inside, not even in sandbox.sockets, because hb may not call pidfd_getfd here; "+
			"in a container, add the capability SYS_PTRACE")
	}
	return r
}
