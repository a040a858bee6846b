package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"hb/internal/job"
	"hb/internal/redact"
)

// progress shows a running session on standard error: every event with echo,
// and otherwise, on a terminal, one line that keeps changing.
type progress struct {
	out        io.Writer
	echo, live bool

	mu     sync.Mutex
	run    string // whose heading has been printed
	began  time.Time
	latest string
	clock  *time.Timer
}

func newProgress(a *app, echo bool) *progress {
	return &progress{out: a.stderr, echo: echo, live: !echo && isTerminal(a.stderr)}
}

func (p *progress) show(run job.Run, e job.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.echo && !p.live {
		return
	}
	if p.run != run.ID {
		p.run, p.began = run.ID, time.Now()
		fmt.Fprintln(p.out, redact.Plain(fmt.Sprintf("%s %s → %s", run.Job.Ref, run.Job.Title, run.Job.Persona)))
	}
	if p.echo {
		printEvent(p.out, e)
	} else if text := job.OneLine(redact.Plain(e.Text)); e.Kind != job.Output && text != "" {
		p.latest = text
		p.draw()
	}
}

// draw is called with mu held, and again each second while there is something to show.
func (p *progress) draw() {
	if p.clock != nil {
		p.clock.Stop()
	}
	if p.latest == "" {
		return
	}
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	line := fmt.Sprintf("  %s  %s", time.Since(p.began).Round(time.Second), p.latest)
	fmt.Fprint(p.out, "\r\x1b[K", clip(line, max(width, 40)-1))
	p.clock = time.AfterFunc(time.Second, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.draw()
	})
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest != "" {
		p.latest = ""
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

// printEvent prints one event of a transcript, marked by its kind.
func printEvent(w io.Writer, e job.Event) {
	mark := map[job.EventKind]string{job.Tool: "$ ", job.Output: "  | ", job.Info: "· "}[e.Kind]
	for line := range strings.Lines(strings.TrimRight(redact.Plain(e.Text), "\n")) {
		fmt.Fprintln(w, mark+strings.TrimSuffix(line, "\n"))
	}
}
