package harness

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"hb/heartbeat/job"
)

type geminiEvent struct {
	Type, Role, Content, Message, Output string

	SessionID  string `json:"session_id"`
	Tool       string `json:"tool_name"`
	Parameters json.RawMessage
	Error      struct{ Type, Message string }
	Stats      struct {
		Tokens int64 `json:"total_tokens"`
	}
}

func (gemini) reader(_ turn, s *stream) reader {
	r := &geminiReader{said: tail{max: maxLine}, chats: map[string]*follower{}, replies: map[string]int64{}}
	r.lineReader = readLines(s, r.line)
	r.readChats()
	r.earlier = r.recorded() // what is there belongs to earlier runs
	return r
}

// A geminiReader also follows the session's chat files, because the stream
// marks no model response and gives usage only at the end.
type geminiReader struct {
	lineReader
	said    tail // the pieces of the current message
	spoke   bool
	tokens  int64
	failure string

	chats   map[string]*follower
	replies map[string]int64 // tokens by message, since each is written again when it changes
	earlier job.Usage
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
		s.emit(job.Notice, e.Message)
	case "result":
		r.tokens = e.Stats.Tokens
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

func (r *geminiReader) endMessage() {
	r.s.offer(r.said.bytes())
	r.s.emit(job.Said, r.said.words())
	r.said = tail{max: maxLine}
}

func (r *geminiReader) poll(time.Duration) {
	r.readChats()
	now := r.recorded()
	r.s.usage.Turns = now.Turns - r.earlier.Turns
	if r.spoke {
		r.s.usage.Turns = max(r.s.usage.Turns, 1)
	}
	r.s.usage.Tokens = max(now.Tokens-r.earlier.Tokens, r.tokens, 0)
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
	if r.s.Home == "" || r.s.id == "" {
		return
	}
	short := r.s.id[:min(len(r.s.id), 8)]
	found, _ := fs.Glob(os.DirFS(r.s.Home), geminiHome+"/.gemini/tmp/*/chats/session-*-"+short+".jsonl")
	for _, name := range found {
		if r.chats[name] == nil {
			r.chats[name] = follow(filepath.Join(r.s.Home, name), r.record)
		}
		r.chats[name].read()
	}
}

func (r *geminiReader) record(line []byte) {
	var message struct {
		ID     string
		Tokens struct{ Total int64 }
	}
	if decodeEvent(line, &message) && message.Tokens.Total > 0 {
		r.replies[message.ID] = message.Tokens.Total
	}
}

func (r *geminiReader) recorded() job.Usage {
	usage := job.Usage{Turns: len(r.replies)}
	for _, tokens := range r.replies {
		usage.Tokens += tokens
	}
	return usage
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
