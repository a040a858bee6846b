package codex

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
)

type event struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Item          codexItem
	Error         struct{ Message string }
	Usage         codexUsage
}

type codexItem struct {
	Type, Text, Message, Command, Server, Tool, Query string

	Output  string `json:"aggregated_output"`
	Error   struct{ Message string }
	Changes []struct{ Path, Kind string }
}

type codexUsage struct {
	Input  int64 `json:"input_tokens"` // cached ones included
	Cached int64 `json:"cached_input_tokens"`
	Stored int64 `json:"cache_write_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (u codexUsage) tokens() price.Tokens {
	return price.Tokens{Input: u.Input - u.Cached - u.Stored, CacheRead: u.Cached, CacheWrite: u.Stored, Output: u.Output}
}

func (Adapter) Reader(t adapter.Turn, s *adapter.Stream) adapter.Reader {
	r := &reader{tools: map[string]string{}}
	r.LineReader = adapter.ReadLines(s, r.line)
	r.rollout = adapter.Follow("", r.record)
	if t.Sandbox.Env != nil {
		r.sessions = sessions(t)
	}
	r.findRollout()
	r.rollout.Skip()
	return r
}

// A reader also follows the session's rollout file, because the stream
// marks no model response and gives usage only once, on success.
type reader struct {
	adapter.LineReader
	steps int // tool calls and messages, which stand in for turns if there is no rollout

	sessions string // the folder of the rollouts
	rollout  *adapter.Follower
	recorded job.Usage
	model    string            // as the rollout names it
	calls    int               // in the rollout, which also has those that never started
	tools    map[string]string // by the id of the call, until that has its output
}

func (r *reader) line(line []byte) {
	var e event
	if !adapter.DecodeEvent(line, &e) {
		return
	}
	s := r.S
	switch e.Type {
	case "thread.started":
		if e.ThreadID != s.Id {
			s.Id, r.rollout = e.ThreadID, adapter.Follow("", r.record)
		}
	case "item.started":
		r.started(e.Item)
	case "item.completed":
		r.completed(e.Item)
	case "error": // only turn.failed is fatal
		s.Emit(job.Info, e.Message)
	case "turn.completed":
		s.Usage = r.ownShare(e.Usage.tokens())
		s.Done()
	case "turn.failed":
		s.Fail(cause(e.Error.Message), e.Error.Message)
		s.Stop.RetryAt = retryAt(e.Error.Message, time.Now())
	}
}

// ownShare is this process's part of the whole thread's tokens, at the thread's average price.
func (r *reader) ownShare(thread price.Tokens) job.Usage {
	own := adapter.Share(thread.Total(), r.S.Before().Tokens)
	if own == 0 {
		return job.Usage{}
	}
	usd := r.S.Estimate(r.model, thread).Dollars() * float64(own) / float64(thread.Total())
	return job.Usage{Tokens: own, USD: &usd, Estimated: usd}
}

func (r *reader) started(item codexItem) {
	switch item.Type {
	case "command_execution":
		r.tool(item.Command)
	case "mcp_tool_call":
		r.tool(item.Server + " " + item.Tool)
	}
}

func (r *reader) completed(item codexItem) {
	switch item.Type {
	case "agent_message":
		r.S.Offer([]byte(item.Text))
		r.steps = max(r.steps, 1)
		r.S.Emit(job.Said, item.Text)
	case "command_execution":
		r.S.Emit(job.Output, item.Output)
	case "mcp_tool_call":
		if adapter.Says(item.Error.Message, "requires approval") {
			r.S.Calls.Deny(item.Server+" "+item.Tool, 1)
		}
	case "file_change":
		var changes []string
		for _, change := range item.Changes {
			changes = append(changes, change.Kind+" "+change.Path)
		}
		r.tool(strings.Join(changes, ", "))
	case "web_search":
		r.tool("search " + item.Query)
	case "error":
		r.S.Emit(job.Info, item.Message)
	}
}

func (r *reader) tool(text string) {
	r.S.Retract() // the schema shapes remarks along the way too
	r.steps++
	r.S.Calls.Made++
	r.S.Emit(job.Tool, text)
}

func (r *reader) Poll(time.Duration) {
	r.findRollout()
	r.rollout.Read()
	if r.recorded.Tokens > 0 {
		r.S.Usage = r.recorded
	}
	r.S.Usage.Turns = cmp.Or(r.recorded.Turns, r.steps)
}

func (r *reader) End(int) {
	r.Flush()
	r.Poll(0)
	r.S.Calls.Made = max(r.S.Calls.Made, r.calls)
}

func (r *reader) findRollout() {
	if r.rollout.Path == "" && r.sessions != "" && r.S.Id != "" {
		if found, _ := fs.Glob(os.DirFS(r.sessions), "*/*/*/rollout-*-"+r.S.Id+".jsonl"); len(found) > 0 {
			r.rollout.Path = filepath.Join(r.sessions, found[0])
		}
	}
}

func (r *reader) record(line []byte) {
	const usage, settings, item = "token_usage_record", "turn_context", "response_item"
	var record struct {
		Type    string
		Payload payload
	}
	wanted := bytes.Contains(line, []byte(usage)) || bytes.Contains(line, []byte(settings)) || bytes.Contains(line, []byte(`"call_id"`))
	if !wanted || !adapter.DecodeEvent(line, &record) {
		return
	}
	switch record.Type {
	case settings:
		r.model = record.Payload.Model
	case usage:
		r.recorded = r.recorded.Plus(r.S.Estimate(r.model, record.Payload.Usage.tokens()))
		r.recorded.Turns++
	case item:
		r.count(record.Payload)
	}
}

// A payload is what one line of the rollout records.
type payload struct {
	Type, Model, Name, Output string

	Call  string `json:"call_id"`
	Usage codexUsage
}

// rejection is how the output of a denied call starts. That of a command which ran starts with Codex's own header.
var rejection = regexp.MustCompile(`^(\w+ failed.*Rejected\(|patch rejected|approval policy is|unsupported (custom tool )?call)`)

// count follows the calls in the rollout, because one that is rejected leaves nothing in the stream.
func (r *reader) count(p payload) {
	switch p.Type {
	case "function_call", "custom_tool_call":
		r.calls++
		r.tools[p.Call] = p.Name
	case "function_call_output", "custom_tool_call_output":
		if rejection.MatchString(p.Output) {
			r.S.Calls.Deny(r.tools[p.Call], 1)
		}
		delete(r.tools, p.Call)
	}
}

// cause sorts a failure by its words, since Codex gives no code.
func cause(message string) adapter.Cause {
	if known := adapter.CauseInWords(message); known != adapter.Unknown {
		return known
	}
	switch {
	case adapter.Says(message, "usage limit", "rate limit"):
		return adapter.Busy
	case adapter.Says(message, "quota exceeded"):
		return adapter.NoCredit
	case adapter.Says(message, "missing environment variable", "sign in again", "log in again", "model_not_found", "model is not supported"):
		return adapter.BadLogin
	case adapter.Says(message, "routing discovery unauthorized", "missing from routing discovery", "requires a chatgpt account id"):
		return adapter.BadLogin
	case adapter.Says(message, "routing discovery"): // a ChatGPT login's first request
		return adapter.Busy
	case adapter.Says(message, "requires a newer version of codex"):
		return adapter.Outdated
	case adapter.Says(message, "/oauth/token"):
		// Codex tries to renew a login that was refused, which the sandbox does not allow.
		return adapter.BadLogin
	}
	if m := regexp.MustCompile(`status:? (\d{3})`).FindStringSubmatch(message); m != nil {
		status, _ := strconv.Atoi(m[1])
		return adapter.CauseOfStatus(status)
	}
	if adapter.Says(message, "high demand", "at capacity", "capacity is unavailable", "overloaded", "stream disconnected", "idle timeout", "error sending request", "connection failed") {
		return adapter.Busy
	}
	return adapter.Unknown
}

// retryAt reads "try again at 6:55 PM" and "try again at Jan 3rd, 2027 6:55 PM".
func retryAt(message string, now time.Time) time.Time {
	m := regexp.MustCompile(`(?i)try again at (?:(\w+ \d+)\w*(, \d+) )?(\d+:\d+ [AP]M)`).FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	day := cmp.Or(m[1]+m[2], now.Format("Jan 2, 2006"))
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+m[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute) // the seconds were cut off
}
