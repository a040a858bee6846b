package harness

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
)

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

// says reports whether message holds, in any case, one of the lower-case phrases.
func says(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(message, p) })
}
