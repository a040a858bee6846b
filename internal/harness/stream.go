package harness

import (
	"errors"
	"fmt"
	"time"

	"hb/internal/job"
)

// A stream is what a reader has learnt of one process so far.
type stream struct {
	turn
	info Info

	id    string    // of the native session
	usage job.Usage // of this process alone

	activeAt time.Time // the last sign of life that was not output

	result  *job.Result
	problem error     // what is wrong with the result, while there is none
	doneAt  time.Time // when the agent was seen to have finished
	stop    *stop     // why the process ended, if not in the ordinary way
}

var errNoResult = errors.New("no result was given")

func newStream(t turn, info Info) *stream {
	return &stream{turn: t, info: info, id: t.Resume.ID, problem: errNoResult}
}

// before is what the native session had used when this process started.
func (s *stream) before() job.Usage {
	if s.id != s.Resume.ID {
		return job.Usage{}
	}
	return s.Resume.Total
}

func (s *stream) native() job.Native {
	if s.id == "" {
		return job.Native{}
	}
	return job.Native{ID: s.id, Total: s.before().Plus(s.usage)}
}

// share is this process's part of a figure that covers the whole native
// session. A total that fell shows that the harness began counting afresh.
func share[N int64 | float64](total, before N) N {
	if total < before {
		return max(total, 0)
	}
	return total - before
}

// offer takes the last result object in text, if there is one, in place of any earlier one.
func (s *stream) offer(text []byte) {
	if object, _ := lastResult(text); object != nil {
		s.result, s.problem = decodeResult(object, s.Choices)
	}
}

// retract drops the result so far: a remark that more work follows was not one.
func (s *stream) retract() { s.result, s.problem = nil, errNoResult }

// done notes that the agent has finished, so that the process should now exit.
func (s *stream) done() {
	if s.doneAt.IsZero() {
		s.doneAt = time.Now()
	}
}

// A verdict is what came of one process.
type verdict struct {
	job.Attempt
	loginChanged bool // the harness may have been refused a token that has since been replaced
	mayWrapUp    bool
	unreported   bool // its cost is missing from the usage
}

func (s *stream) verdict(exit int, stderr string) verdict {
	why := s.stop
	if why == nil && exit != 0 {
		detail := fmt.Sprintf("%s exited with status %d", s.info.Name, exit)
		if stderr != "" {
			detail += ": " + stderr
		}
		why = &stop{ending: job.Crashed, detail: detail}
	}
	switch {
	case s.result != nil && (why == nil || why.ending != job.HitLimit && why.ending != job.Interrupted):
		why = &stop{ending: job.Finished}
	case why == nil || why.ending == job.Finished:
		why = &stop{ending: job.Finished, detail: s.problem.Error(), mayWrapUp: true}
	}
	return verdict{Attempt: why.attempt(job.Attempt{Result: s.result, Usage: s.usage, Native: s.native()}), mayWrapUp: why.mayWrapUp, unreported: s.unreported(why.ending)}
}
