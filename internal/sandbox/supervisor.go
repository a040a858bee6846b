package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// supervisorName is the supervisor's argv[0], which is how Main knows it.
const supervisorName = "hb-supervisor"

// The descriptors that hb hands to the supervisor.
const (
	lifelineFD = 3 + iota // an order, then perhaps a request to stop; end of file means that hb died
	reportsFD
	spoolFD
)

// sweepLimit is how long the supervisor keeps trying to kill what will not die.
const sweepLimit = 10 * time.Second

// order tells the supervisor what to run. It travels by pipe, so that the
// program's environment does not show in the supervisor's own.
type order struct {
	Path, Dir  string
	Argv, Env  []string
	Policy     Policy
	Grace      time.Duration
	Deadline   time.Time
	Spool      bool
	Foreground bool
	Group      int // hb's process group, which gets the terminal back
}

// report is sent once when the program has started, and once when all is over.
type report struct {
	Child   int
	Done    bool
	Exit    int
	Stopped bool // by cancellation or the deadline
	Failure string
}

var mainCalled atomic.Bool

// Main must be the first call in main and in TestMain. If this process was
// started as a supervisor, it never returns.
func Main() {
	mainCalled.Store(true)
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	for fd := lifelineFD; fd <= spoolFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	reports := gob.NewEncoder(os.NewFile(reportsFD, "reports"))
	end, err := supervise(gob.NewDecoder(os.NewFile(lifelineFD, "lifeline")), reports)
	if err != nil {
		end.Exit, end.Failure = -1, err.Error()
	}
	end.Done = true
	_ = reports.Encode(end) // hb may be dead
	syscall.Exit(0)         // os.Exit would linger for a second under the race detector
}

func supervise(orders *gob.Decoder, reports *gob.Encoder) (report, error) {
	// A signal that is caught here starts at its default in the program, even if
	// hb inherited it as ignored. Catching SIGPIPE also lets the spool outlive hb.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	var o order
	if err := orders.Decode(&o); err != nil {
		return report{}, err
	}
	attr := &syscall.ProcAttr{
		Dir: o.Dir, Env: o.Env, Files: []uintptr{0, 1, 2},
		Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: o.Foreground},
	}
	if o.Spool {
		s, err := startSpool(os.NewFile(spoolFD, "spool"), os.Stdout)
		if err != nil {
			return report{}, err
		}
		defer s.finish()
		attr.Files[1] = s.in.Fd()
	}
	if o.Foreground {
		defer giveTerminalTo(o.Group)
	}
	child, err := spawn(o, attr)
	if err != nil {
		return report{}, err
	}
	_ = reports.Encode(report{Child: child})

	t := watchTree(child, o.Foreground)
	stopped := t.await(o, orders, stop)
	if !t.kill() {
		return report{}, fmt.Errorf("some of its processes outlived SIGKILL for %s; look for children of process %d", sweepLimit, child)
	}
	<-t.exited
	return report{Exit: t.exit, Stopped: stopped}, nil
}

// tree is the program and its descendants.
type tree struct {
	child     int
	exit      int           // set before exited is closed
	exited    chan struct{} // the program has ended
	childless chan struct{} // so has every orphan that the supervisor adopted
	finder    finder
}

func watchTree(child int, foreground bool) *tree {
	t := &tree{child: child, exited: make(chan struct{}), childless: make(chan struct{})}
	go func() {
		defer close(t.childless)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
			switch {
			case errors.Is(err, syscall.ECHILD):
				return
			case pid != child:
			case status.Exited():
				t.exit = status.ExitStatus()
				close(t.exited)
				child = 0 // the number may be used again
			case status.Signaled():
				t.exit = 128 + int(status.Signal())
				close(t.exited)
				child = 0
			case foreground:
				// No shell watches this job, so Ctrl-Z would leave the terminal stuck.
				_ = syscall.Kill(-child, syscall.SIGCONT)
			}
		}
	}()
	return t
}

// await returns when it is time to kill whatever is left. It reports whether
// the program was told to stop by hb or by the deadline.
func (t *tree) await(o order, orders *gob.Decoder, signalled <-chan os.Signal) (stopped bool) {
	cancelled, orphaned := make(chan struct{}, 1), make(chan struct{})
	go func() {
		for orders.Decode(new(bool)) == nil {
			cancelled <- struct{}{}
		}
		close(orphaned)
	}()

	var term, kill <-chan time.Time
	interrupt := func() {
		if term == nil {
			_ = syscall.Kill(-t.child, syscall.SIGINT)
			term, kill = time.After(o.Grace*6/10), time.After(o.Grace*9/10)
		}
	}
	// Timers stand still while a laptop sleeps, so the deadline is polled.
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-t.exited:
			return stopped
		case <-orphaned:
			return true
		case <-kill:
			return stopped
		case <-term:
			t.signal(syscall.SIGTERM)
		case <-signalled:
			interrupt()
		case <-cancelled:
			stopped = true
			interrupt()
		case <-tick.C:
			t.finder.track()
			if !o.Deadline.IsZero() && time.Now().After(o.Deadline) {
				stopped = true
				interrupt()
			}
		}
	}
}

// kill ends every descendant, and reports whether they are gone. It takes
// rounds, because a process may fork between being listed and being killed.
func (t *tree) kill() bool {
	for limit := time.Now().Add(sweepLimit); time.Now().Before(limit); {
		select {
		case <-t.childless:
			if adoptsOrphans || t.signal(syscall.SIGKILL) == 0 {
				return true
			}
			time.Sleep(2 * time.Millisecond)
		case <-time.After(2 * time.Millisecond):
			t.signal(syscall.SIGKILL)
		}
	}
	return false
}

// signal sends sig to every descendant and returns how many there were.
func (t *tree) signal(sig syscall.Signal) int {
	found := t.finder.descendants()
	for _, p := range found {
		_ = syscall.Kill(p.pid, sig) // it may have just ended
		if sig == syscall.SIGKILL && p.group == t.child {
			// A signal to a group cannot be outrun by forking.
			_ = syscall.Kill(-p.group, sig)
		}
	}
	return len(found)
}

type process struct{ pid, parent, group int }

// below returns the processes that descend from any of roots.
func below(all []process, roots ...int) []process {
	children := map[int][]process{}
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
	}
	var found []process
	for i := 0; i < len(roots); i++ {
		for _, p := range children[roots[i]] {
			found, roots = append(found, p), append(roots, p.pid)
		}
		delete(children, roots[i])
	}
	return found
}
