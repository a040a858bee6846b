package harness

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/price"
)

// An opencodeEvent comes from OpenCode, or from hb's plugin if its type starts with hb_.
type opencodeEvent struct {
	Type, SessionID, Message, Model string

	Next  int64 // when the provider may be asked again, in milliseconds
	Part  opencodePart
	Error opencodeError
}

type opencodePart struct {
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

func (opencode) reader(_ turn, s *stream) reader {
	r := &opencodeReader{}
	r.lineReader = readLines(s, r.line)
	return r
}

type opencodeReader struct {
	lineReader
	said  string // the last text of the current step
	model string
}

func (r *opencodeReader) line(line []byte) {
	var e opencodeEvent
	if !decodeEvent(line, &e) {
		return
	}
	s := r.s
	s.id = cmp.Or(e.SessionID, s.id)
	switch e.Type {
	case "hb_session":
		r.model = e.Model
	case "step_start": // it goes on after compacting its history, even past an error
		r.said, s.doneAt, s.stop = "", time.Time{}, nil
	case "text":
		r.said = e.Part.Text
		s.emit(job.Said, e.Part.Text)
	case "hb_tool":
		var input struct{ Command, FilePath, Pattern, URL string }
		decodeEvent(e.Part.State.Input, &input)
		s.emit(job.Tool, cmp.Or(input.Command, strings.TrimSpace(e.Part.Tool+" "+cmp.Or(input.FilePath, input.Pattern, input.URL))))
	case "tool_use":
		s.emit(job.Output, cmp.Or(e.Part.State.Error, e.Part.State.Output))
	case "step_finish":
		r.finished(e.Part)
	case "hb_retry":
		s.emit(job.Info, "Trying again after: "+e.Message)
	case "hb_limit":
		s.fail(job.ModelBusy, e.Message)
		s.stop.retryAt = time.UnixMilli(e.Next)
	case "error":
		if s.stop == nil { // a vaguer one may follow
			s.fail(e.Error.ending(), cmp.Or(e.Error.Data.Message, e.Error.Name))
		}
	}
}

func (r *opencodeReader) finished(step opencodePart) {
	s, t := r.s, step.Tokens
	tokens := price.Tokens{Input: t.Input, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output + t.Reasoning}
	s.usage = s.usage.Plus(s.costOrEstimate(step.Cost, r.model, tokens))
	s.usage.Turns++
	if step.Reason == "tool-calls" {
		s.retract()
		return
	}
	if s.offer([]byte(r.said)); s.result != nil {
		s.done()
	}
}

func (e opencodeError) ending() job.Ending {
	words := e.Data.Message + e.Data.ResponseBody
	switch {
	case says(words, "credit balance", "insufficient_quota", "insufficient balance"):
		return job.NoCredit
	case e.Name == "ProviderAuthError", says(words, "model not found"):
		return job.BadLogin
	case e.Data.IsRetryable, says(words, "timed out"):
		return job.ModelBusy
	}
	return endingOfStatus(e.Data.StatusCode)
}
