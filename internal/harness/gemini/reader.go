package gemini

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
)

type event struct {
	Type, Role, Content, Message, Output string

	SessionID  string `json:"session_id"`
	Tool       string `json:"tool_name"`
	Call       string `json:"tool_id"`
	Parameters json.RawMessage
	Error      struct{ Type, Message string }
	Stats      struct {
		stats
		Models map[string]stats
	}
}

type stats struct {
	Total  int64 `json:"total_tokens"`
	Input  int64 `json:"input_tokens"` // cached ones included
	Cached int64
}

// tokens counts as output all that is not input, because thinking is billed as output.
func (g stats) tokens() price.Tokens {
	return price.Tokens{Input: g.Input - g.Cached, CacheRead: g.Cached, Output: g.Total - g.Input}
}

func (Adapter) Reader(_ adapter.Turn, s *adapter.Stream) adapter.Reader {
	r := &reader{said: adapter.Tail{Max: adapter.MaxLine}, tools: map[string]string{}, chats: map[string]*adapter.Follower{}, replies: map[string]job.Usage{}}
	r.LineReader = adapter.ReadLines(s, r.line)
	r.readChats()
	r.earlier = maps.Clone(r.replies) // what is there belongs to earlier runs
	return r
}

// A reader also follows the session's chat files, because the stream
// marks no model response and gives usage only at the end.
type reader struct {
	adapter.LineReader
	said    adapter.Tail // the pieces of the current message
	spoke   bool
	final   job.Usage // as the result event gives it
	failure string
	tools   map[string]string // by the id of the call, until that has its result

	chats   map[string]*adapter.Follower
	replies map[string]job.Usage // by message, since each is written again when it changes
	earlier map[string]job.Usage
}

func (r *reader) line(line []byte) {
	var e event
	if !adapter.DecodeEvent(line, &e) {
		return
	}
	s := r.S
	if e.Type == "message" && e.Role == "assistant" {
		r.spoke = true
		_, _ = r.said.Write([]byte(e.Content)) // a tail never fails
		return
	}
	r.endMessage()
	switch e.Type {
	case "init":
		s.Id = e.SessionID
	case "tool_use":
		r.spoke = true
		r.tools[e.Call] = e.Tool
		s.Calls.Made++
		s.Retract()
		var shell struct{ Command string }
		adapter.DecodeEvent(e.Parameters, &shell)
		s.Emit(job.Tool, cmp.Or(shell.Command, e.Tool+" "+string(e.Parameters)))
	case "tool_result":
		s.Emit(job.Output, cmp.Or(e.Output, e.Error.Message))
		if e.Error.Type == "policy_violation" || e.Error.Type == "tool_not_registered" { // a policy can take a whole tool away
			s.Calls.Deny(r.tools[e.Call], 1)
		}
		delete(r.tools, e.Call)
	case "error": // after a loop or an empty reply, there is only no result
		s.Emit(job.Info, e.Message)
	case "result":
		r.final = r.total(e)
		switch {
		case e.Error.Type == "FatalTurnLimitedError":
			s.Stop = &adapter.Stop{Ending: job.HitLimit, MayWrapUp: true, Detail: "the limit of turns in Gemini CLI's settings was reached (model.maxSessionTurns)"}
		case e.Error.Message != "":
			r.failure = e.Error.Message
		default:
			s.Done()
		}
	}
}

// total prices a result event's figures, model by model if it has them.
func (r *reader) total(e event) job.Usage {
	if len(e.Stats.Models) == 0 {
		return r.S.Estimate("", e.Stats.tokens())
	}
	var sum job.Usage
	for _, model := range slices.Sorted(maps.Keys(e.Stats.Models)) {
		sum = sum.Plus(r.S.Estimate(model, e.Stats.Models[model].tokens()))
	}
	return sum
}

func (r *reader) endMessage() {
	r.S.Offer(r.said.Bytes())
	r.S.Emit(job.Said, r.said.Words())
	r.said = adapter.Tail{Max: adapter.MaxLine}
}

func (r *reader) Poll(time.Duration) {
	r.readChats()
	r.S.Usage = r.recorded()
	if r.final.Tokens > r.S.Usage.Tokens {
		r.final.Turns = r.S.Usage.Turns
		r.S.Usage = r.final
	}
	if r.spoke {
		r.S.Usage.Turns = max(r.S.Usage.Turns, 1)
	}
}

func (r *reader) End(exit int) {
	const exitNoLogin = 41
	r.Flush()
	r.endMessage()
	r.Poll(0)
	switch {
	case r.failure != "":
		r.S.Fail(cause(r.failure, exit), r.failure)
		r.S.Stop.RetryAt = retryAt(r.failure, time.Now())
	case exit == exitNoLogin:
		r.S.Fail(adapter.BadLogin, "it has no login that works")
	}
}

func (r *reader) readChats() {
	if r.S.Kept == "" || r.S.Id == "" {
		return
	}
	short := r.S.Id[:min(len(r.S.Id), 8)]
	found, _ := fs.Glob(os.DirFS(r.S.Kept), Home+"/.gemini/tmp/*/chats/session-*-"+short+".jsonl")
	for _, name := range found {
		if r.chats[name] == nil {
			r.chats[name] = adapter.Follow(filepath.Join(r.S.Kept, name), r.record)
		}
		r.chats[name].Read()
	}
}

func (r *reader) record(line []byte) {
	var message struct {
		ID, Model string
		Tokens    struct{ Total, Input, Cached int64 }
	}
	if adapter.DecodeEvent(line, &message) && message.Tokens.Total > 0 {
		r.replies[message.ID] = r.S.Estimate(message.Model, stats(message.Tokens).tokens())
	}
}

// recorded sums this process's replies, always in one order, so that the same replies give the same dollars.
func (r *reader) recorded() job.Usage {
	var sum job.Usage
	for _, id := range slices.Sorted(maps.Keys(r.replies)) {
		if _, old := r.earlier[id]; !old {
			sum = sum.Plus(r.replies[id])
			sum.Turns++
		}
	}
	return sum
}

// cause sorts a failure by its words, or else by the exit status, which is the HTTP status modulo 256.
func cause(message string, exit int) adapter.Cause {
	if known := adapter.CauseInWords(message); known != adapter.Unknown {
		return known
	}
	if adapter.Says(message, "quota", "exhausted", "overloaded", "fetch failed") {
		return adapter.Busy
	}
	return adapter.CauseOfStatus(exit + 256)
}

// retryAt reads "retry after 3600s", "retry in 41.5s" and "reset after 1h2m3s".
func retryAt(message string, now time.Time) time.Time {
	if m := regexp.MustCompile(`(?:retry|reset) (?:after|in) ((?:[\d.]+(?:ms|h|m|s))+)`).FindStringSubmatch(message); m != nil {
		if wait, err := time.ParseDuration(m[1]); err == nil {
			return now.Add(wait)
		}
	}
	return time.Time{}
}
