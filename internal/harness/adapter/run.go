package adapter

import (
	"time"

	"hb/internal/environ"
	"hb/internal/job"
)

// After returns what is left of the dollars and tokens, and whether there is some of both.
func (l Limits) After(used job.Usage) (left Limits, some bool) {
	left, some = l, true
	if l.USD > 0 {
		left.USD -= used.Dollars()
		some = left.USD > 0
	}
	if l.Tokens > 0 {
		left.Tokens -= used.Tokens
		some = some && left.Tokens > 0
	}
	return left, some
}

func Replay(a Adapter, r Request, output []byte) job.Attempt {
	t := Turn{Request: r}
	s := NewStream(t, a.Info())
	s.provider = ProviderOf(a, environ.Own("HOME"))
	parser := a.Reader(t, s)
	_, _ = parser.Write(output) // a reader never fails
	parser.End(0)
	v := s.Verdict(0, "")
	if v.Result == nil && (v.Ending == job.Finished || v.Ending == job.Crashed) {
		v.Ending, v.Detail = job.Crashed, "hb died before the session gave a result"
	}
	return v.Attempt
}

func Crashed(r Request, err error) job.Attempt {
	return job.Attempt{Ending: job.Crashed, Detail: err.Error(), Native: r.Resume}
}

func (r Request) Reveal(login string) {
	if r.OnLogin != nil {
		r.OnLogin(login)
	}
}

func (r Request) Emit(kind job.EventKind, text string) {
	if r.OnEvent != nil && text != "" {
		r.OnEvent(job.Event{Time: time.Now(), Kind: kind, Text: clip(text, MaxEvent)})
	}
}
