// Package harness runs one bounded session of a coding agent and turns what it
// prints into events, usage and a checked result.
//
// An adapter knows one program: how to start it and how to read it. Limits, the
// wrap-up turn and the fall-back from a failed resume are the same for all.
package harness

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"hb/internal/environ"
	"hb/internal/job"
	"hb/internal/sandbox"
)

// Request describes one session.
type Request struct {
	Harness string
	// Command is the argv of the command harness.
	Command []string

	Dir   string // the workspace
	Temp  string // a private folder, already writable and named by TMPDIR
	Kept  string // a writable folder that lasts as long as the workspace
	Login string // a folder that the agent cannot write to, for a copy of the harness's login

	System string // hb's rules and the persona
	Prompt string // the job
	// FollowUp stands in for Prompt if the native session, which knows the job, is resumed.
	FollowUp string
	Choices  job.Choices

	Model, Effort string
	Access        job.Access
	Resume        job.Native // zero for a new session
	Limits        Limits
	Pricing       Pricing
	// Tuning is left out of an untrusted session.
	Tuning job.Tuning

	// Sandbox gains what the harness needs. Its variables gain the harness's own
	// settings and subscription token from hb's; a paid key never comes that way.
	Sandbox sandbox.Sandbox
	// Spool is the file that keeps the end of the output for Salvage.
	Spool string

	// OnEvent and OnUsage may be nil, and are never called at the same time.
	// An event's text is bounded, and not redacted.
	OnEvent func(job.Event)
	OnUsage func(job.Usage, job.Native) // the running total, whenever it changes
	// OnLogin, which may be nil, is given each login that a session gets, as JSON, so that it can be masked.
	OnLogin func(text string)
}

// Limits bound a session. Zero means no limit.
type Limits struct {
	Time, Silence time.Duration
	Turns         int
	USD           float64
	Tokens        int64
}

// Info describes a harness.
type Info struct {
	Name    string
	Program string   // empty when Request.Command names it
	Keys    []string // variables that hold a paid provider key
	Secrets []string // every variable that may hold its credentials
	Login   string   // the command that logs in

	// The limits that it can enforce, besides time.
	Silence, Turns, Tokens, USD bool
	// CostAtEnd is set if it says what it used only when it ends by itself.
	CostAtEnd bool

	Resumes   bool // it keeps native sessions
	Untrusted bool // it can promise job.Untrusted
}

// An adapter is all that hb knows of one harness.
type adapter interface {
	info() Info
	// logins are the files that hold the harness's credentials.
	logins(env environ.List) []string
	// input is what the agent is told. Without a separate channel for it, system is empty.
	input(t turn) (system, prompt string)
	// launch writes the files that the process needs and says how to start it.
	launch(t turn) (launch, error)
	// reader returns a parser that reports to s. It is called before the process starts.
	reader(t turn, s *stream) reader
}

// An attacher can open the harness's own interface on a session, for a person.
type attacher interface {
	attach(t turn) (launch, error)
}

// A turn is one process: the session itself, or its wrap-up.
type turn struct {
	Request
	wrapUp   bool // only the result is wanted, and no tool may run
	attended bool // a person is at the terminal
}

type launch struct {
	argv       []string
	stdin      string
	env        []string // NAME=value, on top of the request's
	pass       []string // names of variables to take from hb's own environment
	showStderr bool     // standard error belongs in the transcript
}

func adapters() []adapter {
	return []adapter{
		claude{},
		codex{},
		opencode{},
		gemini{},
		openclaw{},
		command{},
	}
}

func find(name string) (adapter, error) {
	i := job.IndexName(Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no harness %q: use one of %s", name, strings.Join(Names(), ", "))
	}
	return adapters()[i], nil
}

// Names lists the harnesses, in order of preference.
func Names() []string {
	var names []string
	for _, a := range adapters() {
		names = append(names, a.info().Name)
	}
	return names
}

// Describe says what the named harness needs and can do.
func Describe(name string) (Info, bool) {
	a, err := find(name)
	if err != nil {
		return Info{}, false
	}
	return a.info(), true
}

// Installed lists the harnesses whose program is on the PATH.
func Installed() []string {
	var names []string
	for _, a := range adapters() {
		if _, err := exec.LookPath(a.info().Program); err == nil {
			names = append(names, a.info().Name)
		}
	}
	return names
}

// Input is the text that the agent would get, or nothing for an unknown harness.
func Input(r Request) string {
	a, err := find(r.Harness)
	if err != nil {
		return ""
	}
	return paragraphs(a.input(turn{Request: r}))
}
