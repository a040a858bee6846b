package adapter

import (
	"errors"
	"fmt"
	"time"

	"hb/internal/job"
)

// A Stream is what a reader has learnt of one process so far.
type Stream struct {
	Turn
	info     Info
	provider *Provider // nil if the harness uses its own login

	Id    string    // of the native session
	Usage job.Usage // of this process alone
	Calls job.ToolCalls

	ActiveAt time.Time // the last sign of life that was not output

	Result  *job.Result
	problem error     // what is wrong with the result, while there is none
	DoneAt  time.Time // when the agent was seen to have finished
	Stop    *Stop     // why the process ended, if not in the ordinary way
}

var errNoResult = errors.New("no result was given")

func NewStream(t Turn, info Info) *Stream {
	return &Stream{Turn: t, info: info, Id: t.Resume.ID, problem: errNoResult}
}

// Before is what the native session had used when this process started.
func (s *Stream) Before() job.Usage {
	if s.Id != s.Resume.ID {
		return job.Usage{}
	}
	return s.Resume.Total
}

func (s *Stream) native() job.Native {
	if s.Id == "" {
		return job.Native{}
	}
	return job.Native{ID: s.Id, Total: s.Before().Plus(s.Usage)}
}

// Share is this process's part of a figure that covers the whole native
// session. A total that fell shows that the harness began counting afresh.
func Share[N int64 | float64](total, before N) N {
	if total < before {
		return max(total, 0)
	}
	return total - before
}

// Offer takes the last result object in text, if there is one, in place of any earlier one.
func (s *Stream) Offer(text []byte) {
	if object, _ := LastResult(text); object != nil {
		s.Result, s.problem = decodeResult(object, s.Choices)
	}
}

// Retract drops the result so far: a remark that more work follows was not one.
func (s *Stream) Retract() { s.Result, s.problem = nil, errNoResult }

// Done notes that the agent has finished, so that the process should now exit.
func (s *Stream) Done() {
	if s.DoneAt.IsZero() {
		s.DoneAt = time.Now()
	}
}

// A Verdict is what came of one process.
type Verdict struct {
	job.Attempt
	LoginChanged bool // the harness may have been refused a token that has since been replaced
	MayWrapUp    bool
	Unreported   bool // its cost is missing from the usage
}

func (s *Stream) Verdict(exit int, stderr string) Verdict {
	why := s.Stop
	if why == nil && exit != 0 {
		detail := fmt.Sprintf("%s exited with status %d", s.info.Name, exit)
		if stderr != "" {
			detail += ": " + stderr
		}
		why = &Stop{Ending: job.Crashed, Detail: detail}
	}
	switch {
	case s.Result != nil && (why == nil || why.Ending != job.HitLimit && why.Ending != job.Interrupted):
		why = &Stop{Ending: job.Finished}
	case why == nil || why.Ending == job.Finished:
		why = &Stop{Ending: job.Finished, Detail: s.problem.Error(), MayWrapUp: true}
	}
	a := job.Attempt{Result: s.Result, Usage: s.Usage, Native: s.native(), Calls: s.Calls}
	a.Calls.Untrusted = s.Access == job.Untrusted
	return Verdict{Attempt: why.attempt(a), MayWrapUp: why.MayWrapUp, Unreported: s.unreported(why.Ending)}
}
