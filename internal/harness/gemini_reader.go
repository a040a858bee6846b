package harness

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

	"hb/internal/job"
	"hb/internal/price"
)

type geminiEvent struct {
	Type, Role, Content, Message, Output string

	SessionID  string `json:"session_id"`
	Tool       string `json:"tool_name"`
	Parameters json.RawMessage
	Error      struct{ Type, Message string }
	Stats      struct {
		geminiStats
		Models map[string]geminiStats
	}
}

type geminiStats struct {
	Total  int64 `json:"total_tokens"`
	Input  int64 `json:"input_tokens"` // cached ones included
	Cached int64
}

// tokens counts as output all that is not input, because thinking is billed as output.
func (g geminiStats) tokens() price.Tokens {
	return price.Tokens{Input: g.Input - g.Cached, CacheRead: g.Cached, Output: g.Total - g.Input}
}

func (gemini) reader(_ turn, s *stream) reader {
	r := &geminiReader{said: tail{max: maxLine}, chats: map[string]*follower{}, replies: map[string]job.Usage{}}
	r.lineReader = readLines(s, r.line)
	r.readChats()
	r.earlier = maps.Clone(r.replies) // what is there belongs to earlier runs
	return r
}

// A geminiReader also follows the session's chat files, because the stream
// marks no model response and gives usage only at the end.
type geminiReader struct {
	lineReader
	said    tail // the pieces of the current message
	spoke   bool
	final   job.Usage // as the result event gives it
	failure string

	chats   map[string]*follower
	replies map[string]job.Usage // by message, since each is written again when it changes
	earlier map[string]job.Usage
}

func (r *geminiReader) line(line []byte) {
	var e geminiEvent
	if !decodeEvent(line, &e) {
		return
	}
	s := r.s
	if e.Type == "message" && e.Role == "assistant" {
		r.spoke = true
		_, _ = r.said.Write([]byte(e.Content)) // a tail never fails
		return
	}
	r.endMessage()
	switch e.Type {
	case "init":
		s.id = e.SessionID
	case "tool_use":
		r.spoke = true
		s.retract()
		var shell struct{ Command string }
		decodeEvent(e.Parameters, &shell)
		s.emit(job.Tool, cmp.Or(shell.Command, e.Tool+" "+string(e.Parameters)))
	case "tool_result":
		s.emit(job.Output, cmp.Or(e.Output, e.Error.Message))
	case "error": // after a loop or an empty reply, there is only no result
		s.emit(job.Info, e.Message)
	case "result":
		r.final = r.total(e)
		switch {
		case e.Error.Type == "FatalTurnLimitedError":
			s.stop = &stop{ending: job.HitLimit, mayWrapUp: true, detail: "the limit of turns in Gemini CLI's settings was reached (model.maxSessionTurns)"}
		case e.Error.Message != "":
			r.failure = e.Error.Message
		default:
			s.done()
		}
	}
}

// total prices a result event's figures, model by model if it has them.
func (r *geminiReader) total(e geminiEvent) job.Usage {
	if len(e.Stats.Models) == 0 {
		return r.s.estimate("", e.Stats.tokens())
	}
	var sum job.Usage
	for _, model := range slices.Sorted(maps.Keys(e.Stats.Models)) {
		sum = sum.Plus(r.s.estimate(model, e.Stats.Models[model].tokens()))
	}
	return sum
}

func (r *geminiReader) endMessage() {
	r.s.offer(r.said.bytes())
	r.s.emit(job.Said, r.said.words())
	r.said = tail{max: maxLine}
}

func (r *geminiReader) poll(time.Duration) {
	r.readChats()
	r.s.usage = r.recorded()
	if r.final.Tokens > r.s.usage.Tokens {
		r.final.Turns = r.s.usage.Turns
		r.s.usage = r.final
	}
	if r.spoke {
		r.s.usage.Turns = max(r.s.usage.Turns, 1)
	}
}

func (r *geminiReader) end(exit int) {
	const exitNoLogin = 41
	r.flush()
	r.endMessage()
	r.poll(0)
	switch {
	case r.failure != "":
		r.s.fail(geminiEnding(r.failure, exit), r.failure)
		r.s.stop.retryAt = geminiRetryAt(r.failure, time.Now())
	case exit == exitNoLogin:
		r.s.fail(job.BadLogin, "it has no login that works")
	}
}

func (r *geminiReader) readChats() {
	if r.s.Kept == "" || r.s.id == "" {
		return
	}
	short := r.s.id[:min(len(r.s.id), 8)]
	found, _ := fs.Glob(os.DirFS(r.s.Kept), geminiHome+"/.gemini/tmp/*/chats/session-*-"+short+".jsonl")
	for _, name := range found {
		if r.chats[name] == nil {
			r.chats[name] = follow(filepath.Join(r.s.Kept, name), r.record)
		}
		r.chats[name].read()
	}
}

func (r *geminiReader) record(line []byte) {
	var message struct {
		ID, Model string
		Tokens    struct{ Total, Input, Cached int64 }
	}
	if decodeEvent(line, &message) && message.Tokens.Total > 0 {
		r.replies[message.ID] = r.s.estimate(message.Model, geminiStats(message.Tokens).tokens())
	}
}

// recorded sums this process's replies, always in one order, so that the same replies give the same dollars.
func (r *geminiReader) recorded() job.Usage {
	var sum job.Usage
	for _, id := range slices.Sorted(maps.Keys(r.replies)) {
		if _, old := r.earlier[id]; !old {
			sum = sum.Plus(r.replies[id])
			sum.Turns++
		}
	}
	return sum
}

// geminiEnding sorts a failure by its words, or else by the exit status, which is the HTTP status modulo 256.
func geminiEnding(message string, exit int) job.Ending {
	switch {
	case says(message, "credits are depleted", "credits_balance", "spending cap"):
		return job.NoCredit
	case says(message, "api key not valid", "api key expired", "invalid_grant"):
		return job.BadLogin
	case says(message, "quota", "exhausted", "overloaded", "fetch failed"):
		return job.ModelBusy
	}
	return endingOfStatus(exit + 256)
}

// geminiRetryAt reads "retry after 3600s", "retry in 41.5s" and "reset after 1h2m3s".
func geminiRetryAt(message string, now time.Time) time.Time {
	if m := regexp.MustCompile(`(?:retry|reset) (?:after|in) ((?:[\d.]+(?:ms|h|m|s))+)`).FindStringSubmatch(message); m != nil {
		if wait, err := time.ParseDuration(m[1]); err == nil {
			return now.Add(wait)
		}
	}
	return time.Time{}
}
