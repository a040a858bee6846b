package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Verb is what the model does in one step.
type Verb string

// The verbs. In a script's text form, each is followed by its argument.
const (
	Say    Verb = "say"    // TEXT: answer in words, which ends the turn without a result
	Shell  Verb = "shell"  // CMD: call the shell tool
	MCP    Verb = "mcp"    // SERVER TOOL: call an MCP tool, with no arguments
	Call   Verb = "call"   // TOOL JSON: call any tool; not in OpenAI's protocol
	Result Verb = "result" // JSON: give the result, in the way that the harness asks for it
	Loop   Verb = "loop"   // [CMD]: call the shell tool until a request offers none, as in a wrap-up
	Stall  Verb = "stall"  // never answer this one request
	Fail   Verb = "fail"   // login, limit, credit, outage or STATUS MESSAGE: refuse every request from here on
)

// The arguments of Fail.
const (
	BadLogin   = "login"
	UsageLimit = "limit" // it resets an hour later
	NoCredit   = "credit"
	Outage     = "outage"
)

// A Step answers one request.
type Step struct {
	Verb Verb
	Arg  string
}

// Parse reads a script with one step on each line. Blank lines and lines that start with # are skipped.
func Parse(script string) ([]Step, error) {
	var steps []Step
	for i, line := range strings.Split(script, "\n") {
		verb, arg, _ := strings.Cut(strings.TrimSpace(line), " ")
		if verb == "" || verb[0] == '#' {
			continue
		}
		step := Step{Verb(verb), strings.TrimSpace(arg)}
		if !step.valid() {
			return nil, fmt.Errorf("line %d: %q is none of: say TEXT, shell CMD, mcp SERVER TOOL, call TOOL JSON, result JSON, loop [CMD], stall, fail login|limit|credit|outage, fail STATUS MESSAGE",
				i+1, strings.TrimSpace(line))
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (s Step) valid() bool {
	switch s.Verb {
	case Say, Shell, Result:
		return s.Arg != ""
	case MCP:
		return len(strings.Fields(s.Arg)) == 2
	case Call:
		return len(strings.Fields(s.Arg)) > 1
	case Loop:
		return true
	case Stall:
		return s.Arg == ""
	case Fail:
		status, _ := s.refusal()
		return status != 0 || slices.Contains([]string{BadLogin, UsageLimit, NoCredit, Outage}, s.Arg)
	}
	return false
}

// tool is an MCP step's server and tool as one name.
func (s Step) tool(separator string) string { return strings.Join(strings.Fields(s.Arg), separator) }

// refusal reads a Fail step that gives its own status and message. For any other the status is 0.
func (s Step) refusal() (status int, message string) {
	number, message, _ := strings.Cut(s.Arg, " ")
	status, err := strconv.Atoi(number)
	if err != nil || status < 400 || status > 599 || message == "" {
		return 0, ""
	}
	return status, message
}
