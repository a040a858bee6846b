package sandbox

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"hb/internal/environ"
)

const defaultGrace = 5 * time.Second

// abiVariable holds hb to an older Landlock than the kernel's, to try how it works there.
const abiVariable = "HB_LANDLOCK_ABI"

// Cmd is a program to run.
type Cmd struct {
	Argv []string // Argv[0] is looked up on Env's PATH
	Dir  string
	Env  []string // the whole environment; of two entries with one name, the later wins

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Policy Policy

	// Grace bounds a cancellation: SIGINT to the program's process group, then
	// SIGTERM, then SIGKILL to every descendant. The default is five seconds.
	Grace time.Duration

	// Spool names a file that receives the last MiB of stdout, unredacted, once
	// the program has ended, even if hb died first. See ReadSpool.
	Spool string

	// Terminal gives the program hb's own stdin, stdout and stderr, and makes it
	// the terminal's foreground job, so that Ctrl-C reaches it and not hb.
	Terminal bool
}

// Run starts hb's own executable again as a supervisor. The supervisor starts the
// program inside the sandbox, stays outside it, and ends all of the program's
// descendants when the program exits, when it is cancelled, when its deadline
// passes and when hb dies.
//
// Run returns when the program and all its descendants are gone. Death by
// signal n is exit status 128+n. The error says that c could not be started or
// supervised, or is ctx's cause if ctx stopped it.
func Run(ctx context.Context, c Cmd) (exit int, err error) {
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	o, err := newOrder(ctx, c)
	if err != nil {
		return -1, err
	}
	s, err := startSupervisor(c, o)
	if err != nil {
		return -1, fmt.Errorf("start %s: %w", c.Argv[0], err)
	}
	defer s.lifeline.Close() //nolint:errcheck // nothing is buffered
	defer s.reports.Close()  //nolint:errcheck // only read

	// A failed send means that the supervisor is gone, which wait reports.
	orders := gob.NewEncoder(s.lifeline)
	_ = orders.Encode(o)
	defer context.AfterFunc(ctx, func() { _ = orders.Encode(true) })()

	end, err := s.wait()
	if end.Stopped {
		return end.Exit, cause(ctx)
	}
	if err != nil {
		return end.Exit, fmt.Errorf("run %s: %w", c.Argv[0], err)
	}
	return end.Exit, nil
}

// cause explains a stop. The supervisor's wall clock can reach the deadline
// before ctx's timer does: by a moment, or by hours if the machine slept.
func cause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Second):
		return context.DeadlineExceeded
	}
}

func newOrder(ctx context.Context, c Cmd) (order, error) {
	if !mainCalled.Load() {
		// Otherwise the new process would run the whole program again, without end.
		return order{}, errors.New("sandbox.Main must be the first call in main or TestMain")
	}
	if len(c.Argv) == 0 {
		return order{}, errors.New("no program to run")
	}
	if c.Dir != "" {
		if _, err := os.Stat(c.Dir); err != nil {
			return order{}, fmt.Errorf("working folder of %s: %w", c.Argv[0], err)
		}
	}
	env := environ.List(c.Env).Compact()
	path, err := lookPath(c.Argv[0], env)
	if err != nil {
		return order{}, err
	}
	deadline, _ := ctx.Deadline()
	return order{
		Path: path, Argv: c.Argv, Dir: c.Dir, Env: env, Policy: c.Policy,
		Grace: cmp.Or(c.Grace, defaultGrace), Deadline: deadline,
		Spool: c.Spool != "", Foreground: c.Terminal && ownsTerminal(), Group: syscall.Getpgrp(),
	}, nil
}

// lookPath skips relative PATH entries, which would let a workspace supply the program.
func lookPath(name string, env environ.List) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// supervisor is hb's handle on the supervising process.
type supervisor struct {
	cmd      *exec.Cmd
	lifeline *os.File
	reports  *os.File
}

func startSupervisor(c Cmd, o order) (_ *supervisor, err error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{supervisorName}, Env: append([]string{}, environ.Own(abiVariable)...),
		Stdout: c.Stdout, Stderr: c.Stderr,
		// A session of its own keeps away the signals meant for hb's group, and
		// leaves the program no terminal to prompt on or type into.
		SysProcAttr: &syscall.SysProcAttr{Setsid: !o.Foreground, Setpgid: o.Foreground},
		// Only a process outside the tree can still hold a pipe by then.
		WaitDelay: 5 * time.Second,
	}
	s := &supervisor{cmd: cmd}
	defer func() {
		closeAll(cmd.ExtraFiles...)
		if err != nil {
			closeAll(s.lifeline, s.reports)
		}
	}()

	cmd.ExtraFiles = make([]*os.File, 3) // lifelineFD, reportsFD, spoolFD
	cmd.ExtraFiles[0], s.lifeline, err = os.Pipe()
	if err != nil {
		return nil, err
	}
	s.reports, cmd.ExtraFiles[1], err = os.Pipe()
	if err != nil {
		return nil, err
	}
	if o.Spool {
		cmd.ExtraFiles[2], err = createSpool(c.Spool)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case c.Terminal:
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	case c.Stdin != nil:
		// Copied here, because exec's Wait would wait for a reader that never ends.
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		go func() {
			_, _ = io.Copy(stdin, c.Stdin) // the program need not read it all
			_ = stdin.Close()
		}()
	}
	return s, cmd.Start()
}

func (s *supervisor) wait() (report, error) {
	var last report
	for reports := gob.NewDecoder(s.reports); reports.Decode(&last) == nil; {
	}
	if !last.Done && last.Child != 0 {
		// The supervisor was killed. The program's group is all that hb knows of the tree.
		_ = syscall.Kill(-last.Child, syscall.SIGKILL)
	}
	err := s.cmd.Wait()
	switch {
	case !last.Done:
		return report{Exit: -1}, fmt.Errorf("its supervisor ended early (%s)", s.cmd.ProcessState)
	case last.Failure != "":
		return last, errors.New(last.Failure)
	case errors.Is(err, exec.ErrWaitDelay):
		return last, nil
	}
	return last, err
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // nil is allowed
	}
}
