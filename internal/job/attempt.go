package job

import (
	"time"
)

// Access is what a session may do in its workspace.
type Access string

// The levels of access.
const (
	Write Access = "write" // edits, runs and commits
	Read  Access = "read"  // reads the repository's own code
	// Untrusted reads an outsider's code: no shell, and nothing is loaded from the checkout.
	Untrusted Access = "untrusted"
)

// Ending says why a harness stopped.
type Ending string

// The endings. With the last three the model is unavailable, which is no fault of the issue.
const (
	Finished    Ending = "finished"     // it ended by itself, with or without a result
	Crashed     Ending = "crashed"      // it could not start, or ended with an error
	HitLimit    Ending = "limit"        // time, silence, turns, tokens or dollars
	Interrupted Ending = "interrupted"  // hb was told to stop it
	ModelBusy   Ending = "model-busy"   // a usage limit or an outage, which will pass
	BadLogin    Ending = "bad-login"    // a person must log in again, correct the model's name, or see to the account
	NoCredit    Ending = "out-of-money" // a person must add credit, or raise a spending limit
)

// Native identifies a session in its harness's own store, on one machine.
type Native struct {
	ID string `json:"id,omitempty"`
	// Total is what the whole native session has used so far. Some harnesses
	// report running totals when resumed, and hb subtracts this.
	Total Usage `json:"total,omitzero"`
}

// Attempt is what came of running a harness, wrap-up turn included.
type Attempt struct {
	Result  *Result   `json:"result,omitempty"` // checked; nil if there was none
	Ending  Ending    `json:"ending"`
	Detail  string    `json:"detail,omitempty"`  // for people: which limit, what error, what to do
	RetryAt time.Time `json:"retry_at,omitzero"` // with ModelBusy, if the provider said when
	Usage   Usage     `json:"usage"`
	Native  Native    `json:"native,omitzero"`
}

// EventKind sorts the lines of a transcript.
type EventKind string

// The kinds of event.
const (
	Said   EventKind = "said"   // the agent's words
	Tool   EventKind = "tool"   // a tool call
	Output EventKind = "output" // what a tool or command printed
	Info   EventKind = "notice" // from hb or the harness: a retry, a limit, a phase
)

// Event is one line of a transcript, the same for every harness.
type Event struct {
	Time time.Time `json:"time"`
	Kind EventKind `json:"kind"`
	Text string    `json:"text"`
}

// Unavailable reports whether the model could not be used.
func (e Ending) Unavailable() bool { return e == ModelBusy || e == BadLogin || e == NoCredit }
