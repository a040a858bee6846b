package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/job"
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
	l, err := a.launch(t)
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
	exit, err := sandbox.Run(ctx, sandbox.Cmd{
		Argv:   l.argv,
		Dir:    t.Dir,
		Env:    slices.Concat(inherit(l.pass), t.Env, l.env),
		Stdin:  strings.NewReader(l.stdin),
		Stdout: watched{w, w.parser},
		Stderr: watched{w, stderr},
		Policy: confine(a, t, l),
		Grace:  grace,
		Spool:  t.Spool,
	})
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
	return s.verdict(exit, stderrTail.words())
}

// confine opens the harness's own state, and hides the logins of the others
// unless the user has opened them, as a command that wraps a harness needs.
func confine(a adapter, t turn, l launch) sandbox.Policy {
	p := t.Policy
	p.Hidden = slices.Clone(p.Hidden)
	for _, other := range adapters() {
		for _, login := range other.logins(t.Env) {
			opened := slices.Contains(p.Writable, login) || slices.Contains(p.Writable, filepath.Dir(login))
			if other != a && !opened {
				p.Hidden = append(p.Hidden, login)
			}
		}
	}
	p.Writable = slices.Concat(p.Writable, l.state)
	return p
}
