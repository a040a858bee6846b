// Package command is the adapter for any program that reads a prompt and prints a result.
package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
)

// Attach opens a shell, since a command has no interface.
func (Adapter) Attach(adapter.Turn) (adapter.Launch, error) {
	return adapter.Launch{Argv: []string{cmp.Or(os.Getenv("SHELL"), "sh")}}, nil
}

// Adapter is any program that reads a prompt on standard input and prints a result last.
type Adapter struct{}

// exitBusy is EX_TEMPFAIL, with which a command says that its model is out of reach for now.
const exitBusy = 75

func (Adapter) Info() adapter.Info { return adapter.Info{Name: "command", Silence: true} }

func (Adapter) Logins(environ.List) []string { return nil }

func (Adapter) Input(t adapter.Turn) (system, prompt string) {
	return "", adapter.Paragraphs(t.System, t.Prompt, adapter.AskForResult(t.Choices))
}

func (c Adapter) Launch(t adapter.Turn) (adapter.Launch, error) {
	if len(t.Command) == 0 {
		return adapter.Launch{}, errors.New("the command harness has no program to run: set `command` in the persona's config.yaml")
	}
	_, prompt := c.Input(t)
	l := adapter.Launch{Argv: slices.Concat(t.Command, t.Tuning.Args), Stdin: prompt, ShowStderr: true}
	if t.WrapUp {
		l.Env = []string{"HB_WRAP_UP=1"}
	}
	return l, nil
}

func (Adapter) Reader(_ adapter.Turn, s *adapter.Stream) adapter.Reader {
	r := &reader{s: s, output: adapter.Tail{Max: adapter.MaxLine}}
	r.lines = adapter.Lines{Stream: s, Each: r.line}
	return r
}

type reader struct {
	s      *adapter.Stream
	lines  adapter.Lines
	output adapter.Tail // a result may span lines, or end one that is too long to keep
	parsed int64        // how much had been written when output was last searched
}

func (r *reader) Write(p []byte) (int, error) {
	_, _ = r.output.Write(p) // a tail never fails
	return r.lines.Write(p)
}

func (r *reader) line(line []byte) {
	if object, _ := adapter.LastResult(line); len(object) != len(bytes.TrimSpace(line)) {
		r.s.Emit(job.Said, string(line))
	}
}

func (r *reader) Poll(quiet time.Duration) {
	if quiet < adapter.Linger || r.parsed == r.output.Written {
		return
	}
	if rest := r.parse(); r.s.Result != nil && len(bytes.Trim(rest, "` \t\r\n")) == 0 {
		r.s.DoneAt = time.Now().Add(-quiet)
	}
}

func (r *reader) End(exit int) {
	r.lines.Flush()
	r.parse()
	if exit == exitBusy {
		r.s.Fail(adapter.Busy, "exit status 75 says that its model is out of reach")
	}
}

// parse takes the result and its cost, and returns the output after it.
func (r *reader) parse() (rest []byte) {
	r.parsed = r.output.Written
	object, rest := adapter.LastResult(r.output.Bytes())
	r.s.Offer(object)
	var cost struct{ USD, Tokens json.Number }
	_ = json.Unmarshal(object, &cost) // a cost that is no number stays unknown
	if tokens, err := cost.Tokens.Int64(); err == nil && tokens >= 0 {
		r.s.Usage = r.s.Estimate("", price.Tokens{Input: tokens}) // it does not say of which kind they are
	}
	if usd, err := cost.USD.Float64(); err == nil && usd >= 0 {
		r.s.Usage.USD, r.s.Usage.Estimated = &usd, 0
	}
	return rest
}
