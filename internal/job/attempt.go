package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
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
	Calls   ToolCalls `json:"tool_calls,omitzero"`
}

// ToolCalls counts what an agent asked of its tools, apart from giving its result.
type ToolCalls struct {
	Made int `json:"made,omitempty"`
	// Denied counts, by tool, the calls that the harness did not allow, or had no tool on offer for.
	Denied map[string]int `json:"denied,omitempty"`
	// Untrusted means that the session read an outsider's code, where no setting can allow more.
	Untrusted bool `json:"untrusted,omitempty"`
}

// Plus adds the calls of a later turn.
func (c ToolCalls) Plus(later ToolCalls) ToolCalls {
	sum := ToolCalls{Made: c.Made + later.Made, Untrusted: c.Untrusted || later.Untrusted}
	for _, denied := range []map[string]int{c.Denied, later.Denied} {
		for tool, count := range denied {
			sum.Deny(tool, count)
		}
	}
	return sum
}

// Deny records that some calls of a tool were denied.
func (c *ToolCalls) Deny(tool string, count int) {
	if c.Denied == nil {
		c.Denied = map[string]int{}
	}
	c.Denied[tool] += count
}

func (c ToolCalls) deniedCount() int {
	total := 0
	for _, count := range c.Denied {
		total += count
	}
	return total
}

// AllDenied reports whether the agent called tools, and none of them ran.
func (c ToolCalls) AllDenied() bool { return len(c.Denied) > 0 && c.deniedCount() >= c.Made }

// DeniedNote tells the report's readers of denied tool calls. It is "" if there were none, or if a is nil.
// The tools' names come from the model, so the text is not yet safe to post.
func (a *Attempt) DeniedNote() string {
	if a == nil || len(a.Calls.Denied) == 0 {
		return ""
	}
	const mostTools = 10
	var tools []string
	for _, tool := range slices.Sorted(maps.Keys(a.Calls.Denied)) {
		name := strings.ReplaceAll(OneLine(tool), "`", "'")
		tools = append(tools, fmt.Sprintf("`%s` (%d)", name, a.Calls.Denied[tool]))
	}
	if len(tools) > mostTools {
		tools = append(tools[:mostTools], "and others")
	}
	remedy := "If the work needs them, allow them in the harness's permission rules and hooks, or in the persona's `settings`. A read-only persona cannot edit."
	if a.Calls.Untrusted {
		remedy = "That is intended: a session on an outsider's code may only read its checkout."
	}
	denied := a.Calls.deniedCount()
	return fmt.Sprintf("The harness denied %d of %d tool calls: %s. %s", denied, max(a.Calls.Made, denied), strings.Join(tools, ", "), remedy)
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
