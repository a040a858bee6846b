// Command hb turns a GitHub Project into a work queue for coding agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"hb/heartbeat"
	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/redact"
	"hb/internal/sandbox"
	"hb/internal/state"
)

// The exit codes are a contract with schedulers.
const (
	exitNeedsPerson = 1
	exitUsage       = 2
	exitTryLater    = 75
)

func main() {
	sandbox.Main()
	// hb mostly waits, and threads that look for work would add a tenth to a short command's CPU time.
	runtime.GOMAXPROCS(1)
	// The first signal lets a beat save and report its work; a second ends hb at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	a := &app{stdin: os.Stdin, stdout: inert(os.Stdout), stderr: inert(os.Stderr)}
	err := plainUsage(newRootCommand(a).ExecuteContextC(a.log.Install(ctx)))
	code := explain(a.stderr, err)
	if err != nil && code != exitUsage && a.log.IsHeld() {
		a.keepLog(err)
	}
	os.Exit(code)
}

// keepLog saves the diagnostic log of a failed beat, and names the file.
func (a *app) keepLog(failure error) {
	log := a.log.Logger()
	log.Error().Err(failure).Msg("the beat failed")
	dir, err := config.StateDir()
	var path string
	if err == nil {
		path, err = a.log.Keep(state.Dir(dir))
	}
	if err != nil {
		fmt.Fprintf(a.stderr, "The diagnostic log could not be kept (%s); --verbose shows it.\n", redact.Plain(err.Error()))
		return
	}
	fmt.Fprintln(a.stderr, diagnostic.KeptNotice+redact.Plain(path))
}

// usageError is a mistake on the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitError ends hb with its own code.
type exitError struct {
	error
	code int
}

// explain prints err and chooses the exit code.
func explain(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(w, "hb:", redact.Plain(redact.New().String(err.Error())))
	var exit exitError
	switch {
	case errors.As(err, &exit):
		return exit.code
	case errors.As(err, new(usageError)), errors.As(err, new(*config.Error)), errors.Is(err, heartbeat.ErrNoSuchIssue):
		return exitUsage
	case errors.Is(err, syscall.ENOSPC):
		fmt.Fprintln(w, "The disk is full. What hb had saved is safe; free some space, and the next beat carries on.")
	case machine.IsOutage(err):
		return exitTryLater
	}
	return exitNeedsPerson
}
