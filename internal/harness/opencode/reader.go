package opencode

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
)

// An event comes from OpenCode, or from hb's plugin if its type starts with hb_.
type event struct {
	Type, SessionID, Message, Model string

	Next  int64 // when the provider may be asked again, in milliseconds
	Part  part
	Error opencodeError
}

type part struct {
	Text, Tool, Reason string

	State struct {
		Input         json.RawMessage
		Output, Error string
	}
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

type opencodeError struct {
	Name string
	Data struct {
		Message, ResponseBody string
		StatusCode            int
		IsRetryable           bool
	}
}

func (Adapter) Reader(_ adapter.Turn, s *adapter.Stream) adapter.Reader {
	r := &reader{}
	r.LineReader = adapter.ReadLines(s, r.line)
	return r
}

type reader struct {
	adapter.LineReader
	said  string // the last text of the current step
	model string
}

func (r *reader) line(line []byte) {
	var e event
	if !adapter.DecodeEvent(line, &e) {
		return
	}
	s := r.S
	s.Id = cmp.Or(e.SessionID, s.Id)
	switch e.Type {
	case "hb_session":
		r.model = e.Model
	case "step_start": // it goes on after compacting its history, even past an error
		r.said, s.DoneAt, s.Stop = "", time.Time{}, nil
	case "text":
		r.said = e.Part.Text
		s.Emit(job.Said, e.Part.Text)
	case "hb_tool":
		var input struct{ Command, FilePath, Pattern, URL string }
		adapter.DecodeEvent(e.Part.State.Input, &input)
		s.Emit(job.Tool, cmp.Or(input.Command, strings.TrimSpace(e.Part.Tool+" "+cmp.Or(input.FilePath, input.Pattern, input.URL))))
	case "tool_use":
		s.Emit(job.Output, cmp.Or(e.Part.State.Error, e.Part.State.Output))
		r.count(e.Part)
	case "step_finish":
		r.finished(e.Part)
	case "hb_retry":
		s.Emit(job.Info, "Trying again after: "+e.Message)
	case "hb_limit":
		s.Fail(cmp.Or(adapter.CauseInWords(e.Message), adapter.Busy), e.Message)
		s.Stop.RetryAt = time.UnixMilli(e.Next)
	case "error":
		if s.Stop == nil { // a vaguer one may follow
			s.Fail(e.Error.cause(), cmp.Or(e.Error.Data.Message, e.Error.Name))
		}
	}
}

// count notes a tool call that has ended.
func (r *reader) count(call part) {
	r.S.Calls.Made++
	if adapter.Says(call.State.Error, "rule which prevents you from using", "user rejected permission") {
		r.S.Calls.Deny(call.Tool, 1)
	}
	// A rule that denies a whole tool takes it away, and the call goes to the tool named "invalid".
	var meant struct{ Tool, Error string }
	adapter.DecodeEvent(call.State.Input, &meant)
	if call.Tool == "invalid" && adapter.Says(meant.Error, "unavailable tool") {
		r.S.Calls.Deny(meant.Tool, 1)
	}
}

func (r *reader) finished(step part) {
	s, t := r.S, step.Tokens
	tokens := price.Tokens{Input: t.Input, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output + t.Reasoning}
	s.Usage = s.Usage.Plus(s.CostOrEstimate(step.Cost, r.model, tokens))
	s.Usage.Turns++
	if step.Reason == "tool-calls" {
		s.Retract()
		return
	}
	s.Offer([]byte(r.said))
	if s.Result != nil {
		s.Done()
	}
}

func (e opencodeError) cause() adapter.Cause {
	words := e.Data.Message + e.Data.ResponseBody
	if known := adapter.CauseInWords(words); known != adapter.Unknown {
		return known
	}
	switch {
	case e.Name == "ProviderAuthError", adapter.Says(words, "model not found"):
		return adapter.BadLogin
	case e.Data.IsRetryable, adapter.Says(words, "timed out"):
		return adapter.Busy
	}
	return adapter.CauseOfStatus(e.Data.StatusCode)
}
