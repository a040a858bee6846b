package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/sandbox"
)

const (
	// Linger is how long a process may live after its result.
	Linger = 3 * time.Second
	// grace is the time between SIGINT and harsher signals. Claude Code needs it to report its cost.
	grace     = 5 * time.Second
	pollEvery = 100 * time.Millisecond
)

// RunTurn runs one process to its end. Earlier is what the session used before it.
func RunTurn(ctx context.Context, a Adapter, t Turn, earlier job.Usage) Verdict {
	if ctx.Err() != nil {
		return Verdict{Attempt: interrupted().attempt(job.Attempt{Native: t.Resume})}
	}
	t, home, err := MoveIn(a, t)
	var l Launch
	if err == nil {
		l, err = a.Launch(t)
	}
	var leave func() bool
	if err == nil {
		leave, err = home.Inhabit(t)
	}
	if err != nil {
		return Verdict{Attempt: Crashed(t.Request, err)}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if t.Limits.Time > 0 {
		timer := time.AfterFunc(t.Limits.Time, func() { cancel(TimeLimit(t.Limits)) })
		defer timer.Stop()
	}

	s := NewStream(t, a.Info())
	s.provider = ProviderOf(a, t.Sandbox.Env)
	w := &watcher{stream: s, parser: a.Reader(t, s), cancel: cancel, earlier: earlier, heard: time.Now()}
	stderrTail := Tail{Max: maxDetail}
	stderrLines := Lines{Stream: s, Each: func(line []byte) { s.Emit(job.Output, string(line)) }}
	var stderr io.Writer = &stderrTail
	if l.ShowStderr {
		stderr = io.MultiWriter(stderr, &stderrLines)
	}

	stopPolling := w.pollInBackground()
	cmd := t.Process(l, home)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Spool = strings.NewReader(l.Stdin), watched{w, w.parser}, watched{w, stderr}, t.Spool
	exit, err := sandbox.Run(ctx, cmd)
	cause := context.Cause(ctx)
	stopPolling()
	stderrLines.Flush()
	w.parser.End(exit)
	w.reportUsage()

	switch {
	case cause != nil:
		var ours bool
		s.Stop, ours = errors.AsType[*Stop](cause)
		if !ours {
			s.Stop = interrupted()
		}
	case err != nil:
		s.Stop = &Stop{Ending: job.Crashed, Detail: fmt.Sprintf("could not run %s: %v", l.Argv[0], err)}
	}
	v := s.Verdict(exit, stderrTail.Words())
	v.LoginChanged = leave()
	return v
}
