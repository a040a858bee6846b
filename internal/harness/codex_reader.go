package harness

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

	"hb/internal/job"
	"hb/internal/price"
)

type codexEvent struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Item          codexItem
	Error         struct{ Message string }
	Usage         codexUsage
}

type codexItem struct {
	Type, Text, Message, Command, Server, Tool, Query string

	Output  string `json:"aggregated_output"`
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

func (codex) reader(t turn, s *stream) reader {
	r := &codexReader{}
	r.lineReader = readLines(s, r.line)
	r.rollout = follow("", r.record)
	if t.Sandbox.Env != nil {
		r.sessions = codexSessions(t)
	}
	r.findRollout()
	r.rollout.skip()
	return r
}

// A codexReader also follows the session's rollout file, because the stream
// marks no model response and gives usage only once, on success.
type codexReader struct {
	lineReader
	steps int // tool calls and messages, which stand in for turns if there is no rollout

	sessions string // the folder of the rollouts
	rollout  *follower
	recorded job.Usage
	model    string // as the rollout names it
}

func (r *codexReader) line(line []byte) {
	var e codexEvent
	if !decodeEvent(line, &e) {
		return
	}
	s := r.s
	switch e.Type {
	case "thread.started":
		if e.ThreadID != s.id {
			s.id, r.rollout = e.ThreadID, follow("", r.record)
		}
	case "item.started":
		r.started(e.Item)
	case "item.completed":
		r.completed(e.Item)
	case "error": // only turn.failed is fatal
		s.emit(job.Info, e.Message)
	case "turn.completed":
		s.usage = r.ownShare(e.Usage.tokens())
		s.done()
	case "turn.failed":
		s.fail(codexEnding(e.Error.Message), e.Error.Message)
		s.stop.retryAt = codexRetryAt(e.Error.Message, time.Now())
	}
}

// ownShare is this process's part of the whole thread's tokens, at the thread's average price.
func (r *codexReader) ownShare(thread price.Tokens) job.Usage {
	own := share(thread.Total(), r.s.before().Tokens)
	if own == 0 {
		return job.Usage{}
	}
	usd := r.s.estimate(r.model, thread).Dollars() * float64(own) / float64(thread.Total())
	return job.Usage{Tokens: own, USD: &usd, Estimated: usd}
}

func (r *codexReader) started(item codexItem) {
	switch item.Type {
	case "command_execution":
		r.tool(item.Command)
	case "mcp_tool_call":
		r.tool(item.Server + " " + item.Tool)
	}
}

func (r *codexReader) completed(item codexItem) {
	switch item.Type {
	case "agent_message":
		r.s.offer([]byte(item.Text))
		r.steps = max(r.steps, 1)
		r.s.emit(job.Said, item.Text)
	case "command_execution":
		r.s.emit(job.Output, item.Output)
	case "file_change":
		var changes []string
		for _, change := range item.Changes {
			changes = append(changes, change.Kind+" "+change.Path)
		}
		r.tool(strings.Join(changes, ", "))
	case "web_search":
		r.tool("search " + item.Query)
	case "error":
		r.s.emit(job.Info, item.Message)
	}
}

func (r *codexReader) tool(text string) {
	r.s.retract() // the schema shapes remarks along the way too
	r.steps++
	r.s.emit(job.Tool, text)
}

func (r *codexReader) poll(time.Duration) {
	r.findRollout()
	r.rollout.read()
	if r.recorded.Tokens > 0 {
		r.s.usage = r.recorded
	}
	r.s.usage.Turns = cmp.Or(r.recorded.Turns, r.steps)
}

func (r *codexReader) end(int) {
	r.flush()
	r.poll(0)
}

func (r *codexReader) findRollout() {
	if r.rollout.path == "" && r.sessions != "" && r.s.id != "" {
		if found, _ := fs.Glob(os.DirFS(r.sessions), "*/*/*/rollout-*-"+r.s.id+".jsonl"); len(found) > 0 {
			r.rollout.path = filepath.Join(r.sessions, found[0])
		}
	}
}

func (r *codexReader) record(line []byte) {
	const usage, settings = "token_usage_record", "turn_context"
	var record struct {
		Type    string
		Payload struct {
			Model string
			Usage codexUsage
		}
	}
	wanted := bytes.Contains(line, []byte(usage)) || bytes.Contains(line, []byte(settings))
	if !wanted || !decodeEvent(line, &record) {
		return
	}
	switch record.Type {
	case settings:
		r.model = record.Payload.Model
	case usage:
		r.recorded = r.recorded.Plus(r.s.estimate(r.model, record.Payload.Usage.tokens()))
		r.recorded.Turns++
	}
}

// codexEnding sorts a failure by its words, since Codex gives no code.
func codexEnding(message string) job.Ending {
	switch {
	case says(message, "usage limit", "rate limit"):
		return job.ModelBusy
	case says(message, "quota exceeded", "insufficient_quota", "out of credits"):
		return job.NoCredit
	case says(message, "missing environment variable", "sign in again", "log in again", "model_not_found", "model is not supported"):
		return job.BadLogin
	case says(message, "/oauth/token"):
		// Codex tries to renew a login that was refused, which the sandbox does not allow.
		return job.BadLogin
	}
	if m := regexp.MustCompile(`status:? (\d{3})`).FindStringSubmatch(message); m != nil {
		status, _ := strconv.Atoi(m[1])
		return endingOfStatus(status)
	}
	if says(message, "high demand", "at capacity", "overloaded", "stream disconnected", "idle timeout", "error sending request", "connection failed") {
		return job.ModelBusy
	}
	return job.Crashed
}

// codexRetryAt reads "try again at 6:55 PM" and "try again at Jan 3rd, 2027 6:55 PM".
func codexRetryAt(message string, now time.Time) time.Time {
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
