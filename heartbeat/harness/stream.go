package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hb/heartbeat/job"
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

// done notes that the agent has finished, so that the process should now exit.
func (s *stream) done() {
	if s.doneAt.IsZero() {
		s.doneAt = time.Now()
	}
}

// A verdict is what came of one process.
type verdict struct {
	job.Attempt
	mayWrapUp bool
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
	return verdict{why.attempt(job.Attempt{Result: s.result, Usage: s.usage, Native: s.native()}), why.mayWrapUp}
}

// A stop is a reason for a process to end. It is an error so that it can be a context's cause.
type stop struct {
	ending    job.Ending
	detail    string
	retryAt   time.Time
	mayWrapUp bool
}

func (s *stop) Error() string { return s.detail }

func (s *stop) attempt(a job.Attempt) job.Attempt {
	a.Ending, a.Detail, a.RetryAt = s.ending, clip(s.detail, 2*maxDetail), s.retryAt
	return a
}

func interrupted() *stop { return &stop{ending: job.Interrupted, detail: "the session was stopped"} }

func timeLimit(l Limits) *stop {
	return &stop{ending: job.HitLimit, mayWrapUp: true, detail: fmt.Sprintf("the time limit of %v was reached (limits.session.time)", l.Time)}
}

func turnLimit(l Limits) *stop {
	return &stop{ending: job.HitLimit, mayWrapUp: true, detail: fmt.Sprintf("the limit of %d turns was reached (the persona's max_turns)", l.Turns)}
}

func silenceLimit(l Limits) *stop {
	return &stop{ending: job.HitLimit, detail: fmt.Sprintf("the silence limit of %v was reached (limits.session.silence)", l.Silence)}
}

func tokenLimit(l Limits) *stop {
	return &stop{ending: job.HitLimit, detail: fmt.Sprintf("the limit of %d tokens was reached (limits.session.tokens)", l.Tokens)}
}

func dollarLimit(l Limits) *stop {
	return &stop{ending: job.HitLimit, detail: fmt.Sprintf("the cost limit of $%.2f was reached (limits.session.usd)", l.USD)}
}

// fail records an error in the harness's own words, followed by what to do about it.
func (s *stream) fail(ending job.Ending, message string) {
	detail := s.info.Name + ": " + clip(strings.TrimSpace(message), maxDetail)
	switch ending {
	case job.BadLogin:
		detail += fmt.Sprintf(" (run `%s`, or name %s under `env` in the config; also check the persona's model)", s.info.Login, s.info.Keys[0])
	case job.NoCredit:
		detail += " (add credit to the provider's account)"
	case job.ModelBusy:
		detail += " (hb will try again later)"
	}
	s.stop = &stop{ending: ending, detail: detail}
}

// endingOfStatus sorts a provider's HTTP status.
func endingOfStatus(status int) job.Ending {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		return job.BadLogin
	case status == http.StatusPaymentRequired:
		return job.NoCredit
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return job.ModelBusy
	}
	return job.Crashed
}

// decodeEvent reports whether line is JSON. Events of different types give one
// name to values of different shapes, so a field that does not fit stays zero.
func decodeEvent[E any](line []byte, event *E) bool {
	err := json.Unmarshal(line, event)
	_, misfit := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || misfit
}
