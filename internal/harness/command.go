package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"hb/internal/environ"
	"hb/internal/job"
	"hb/internal/price"
)

// command is any program that reads a prompt on standard input and prints a result last.
type command struct{}

// exitBusy is EX_TEMPFAIL, with which a command says that its model is out of reach for now.
const exitBusy = 75

func (command) info() Info { return Info{Name: "command", Silence: true} }

func (command) logins(environ.List) []string { return nil }

func (command) input(t turn) (system, prompt string) {
	return "", paragraphs(t.System, t.Prompt, askForResult(t.Choices))
}

func (c command) launch(t turn) (launch, error) {
	if len(t.Command) == 0 {
		return launch{}, errors.New("the command harness has no program to run: set `command` in the persona's config.yaml")
	}
	_, prompt := c.input(t)
	l := launch{argv: slices.Concat(t.Command, t.Tuning.Args), stdin: prompt, showStderr: true}
	if t.wrapUp {
		l.env = []string{"HB_WRAP_UP=1"}
	}
	return l, nil
}

func (command) reader(_ turn, s *stream) reader {
	r := &commandReader{s: s, output: tail{max: maxLine}}
	r.lines = lines{stream: s, each: r.line}
	return r
}

type commandReader struct {
	s      *stream
	lines  lines
	output tail  // a result may span lines, or end one that is too long to keep
	parsed int64 // how much had been written when output was last searched
}

func (r *commandReader) Write(p []byte) (int, error) {
	_, _ = r.output.Write(p) // a tail never fails
	return r.lines.Write(p)
}

func (r *commandReader) line(line []byte) {
	if object, _ := lastResult(line); len(object) != len(bytes.TrimSpace(line)) {
		r.s.emit(job.Said, string(line))
	}
}

func (r *commandReader) poll(quiet time.Duration) {
	if quiet < linger || r.parsed == r.output.written {
		return
	}
	if rest := r.parse(); r.s.result != nil && len(bytes.Trim(rest, "` \t\r\n")) == 0 {
		r.s.doneAt = time.Now().Add(-quiet)
	}
}

func (r *commandReader) end(exit int) {
	r.lines.flush()
	r.parse()
	if exit == exitBusy {
		r.s.fail(job.ModelBusy, "exit status 75 says that its model is out of reach")
	}
}

// parse takes the result and its cost, and returns the output after it.
func (r *commandReader) parse() (rest []byte) {
	r.parsed = r.output.written
	object, rest := lastResult(r.output.bytes())
	r.s.offer(object)
	var cost struct{ USD, Tokens json.Number }
	_ = json.Unmarshal(object, &cost) // a cost that is no number stays unknown
	if tokens, err := cost.Tokens.Int64(); err == nil && tokens >= 0 {
		r.s.usage = r.s.estimate("", price.Tokens{Input: tokens}) // it does not say of which kind they are
	}
	if usd, err := cost.USD.Float64(); err == nil && usd >= 0 {
		r.s.usage.USD, r.s.usage.Estimated = &usd, 0
	}
	return rest
}
