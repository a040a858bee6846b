// Package adapter says what the adapter of a harness must do, and holds what all of
// them share: the private home, logins, the result's schema, and the running of one process.
package adapter

import (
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
	// Files is a folder outside Dir with the files that the prompt names, already readable. It is optional.
	Files  string
	Images []string // the paths of the images among them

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
	Images    bool // its model gets to see Request.Images
}

// An Adapter is all that hb knows of one harness.
type Adapter interface {
	Info() Info
	// Logins are the files that hold the harness's credentials.
	Logins(env environ.List) []string
	// Input is what the agent is told. Without a separate channel for it, system is empty.
	Input(t Turn) (system, prompt string)
	// Launch writes the files that the process needs and says how to start it.
	Launch(t Turn) (Launch, error)
	// Reader returns a parser that reports to s. It is called before the process starts.
	Reader(t Turn, s *Stream) Reader
}

// An Attacher can open the harness's own interface on a session, for a person.
type Attacher interface {
	Attach(t Turn) (Launch, error)
}

// A Turn is one process: the session itself, or its wrap-up.
type Turn struct {
	Request
	WrapUp   bool // only the result is wanted, and no tool may run
	Attended bool // a person is at the terminal
}

type Launch struct {
	Argv       []string
	Stdin      string
	Env        []string // NAME=value, on top of the request's
	Pass       []string // names of variables to take from hb's own environment
	ShowStderr bool     // standard error belongs in the transcript
}
