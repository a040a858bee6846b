package harness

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
	// linger is how long a process may live after its result.
	linger = 3 * time.Second
	// grace is the time between SIGINT and harsher signals. Claude Code needs it to report its cost.
	grace     = 5 * time.Second
	pollEvery = 100 * time.Millisecond
)

// runTurn runs one process to its end. Earlier is what the session used before it.
func runTurn(ctx context.Context, a adapter, t turn, earlier job.Usage) verdict {
	if ctx.Err() != nil {
		return verdict{Attempt: interrupted().attempt(job.Attempt{Native: t.Resume})}
	}
	t, home, err := moveIn(a, t)
	var l launch
	if err == nil {
		l, err = a.launch(t)
	}
	var leave func() bool
	if err == nil {
		leave, err = home.inhabit(t)
	}
	if err != nil {
		return verdict{Attempt: crashed(t.Request, err)}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if t.Limits.Time > 0 {
		timer := time.AfterFunc(t.Limits.Time, func() { cancel(timeLimit(t.Limits)) })
		defer timer.Stop()
	}

	s := newStream(t, a.info())
	w := &watcher{stream: s, parser: a.reader(t, s), cancel: cancel, earlier: earlier, heard: time.Now()}
	stderrTail := tail{max: maxDetail}
	stderrLines := lines{stream: s, each: func(line []byte) { s.emit(job.Output, string(line)) }}
	var stderr io.Writer = &stderrTail
	if l.showStderr {
		stderr = io.MultiWriter(stderr, &stderrLines)
	}

	stopPolling := w.pollInBackground()
	cmd := t.command(l, home)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Spool = strings.NewReader(l.stdin), watched{w, w.parser}, watched{w, stderr}, t.Spool
	exit, err := sandbox.Run(ctx, cmd)
	cause := context.Cause(ctx)
	stopPolling()
	stderrLines.flush()
	w.parser.end(exit)
	w.reportUsage()

	switch {
	case cause != nil:
		var ours bool
		if s.stop, ours = errors.AsType[*stop](cause); !ours {
			s.stop = interrupted()
		}
	case err != nil:
		s.stop = &stop{ending: job.Crashed, detail: fmt.Sprintf("could not run %s: %v", l.argv[0], err)}
	}
	v := s.verdict(exit, stderrTail.words())
	v.loginChanged = leave()
	return v
}
