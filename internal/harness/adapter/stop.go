package adapter

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
)

// A Stop is a reason for a process to end. It is an error so that it can be a context's cause.
type Stop struct {
	Ending    job.Ending
	Detail    string
	RetryAt   time.Time
	MayWrapUp bool
}

func (s *Stop) Error() string { return s.Detail }

func (s *Stop) attempt(a job.Attempt) job.Attempt {
	a.Ending, a.Detail, a.RetryAt = s.Ending, clip(s.Detail, 2*maxDetail), s.RetryAt
	return a
}

func interrupted() *Stop { return &Stop{Ending: job.Interrupted, Detail: "the session was stopped"} }

func TimeLimit(l Limits) *Stop {
	return &Stop{Ending: job.HitLimit, MayWrapUp: true, Detail: fmt.Sprintf("the time limit of %v was reached (limits.session.time)", l.Time)}
}

func TurnLimit(l Limits) *Stop {
	return &Stop{Ending: job.HitLimit, MayWrapUp: true, Detail: fmt.Sprintf("the limit of %d turns was reached (the persona's max_turns)", l.Turns)}
}

func silenceLimit(l Limits) *Stop {
	return &Stop{Ending: job.HitLimit, Detail: fmt.Sprintf("the silence limit of %v was reached (limits.session.silence)", l.Silence)}
}

func tokenLimit(l Limits) *Stop {
	return &Stop{Ending: job.HitLimit, Detail: fmt.Sprintf("the limit of %d tokens was reached (limits.session.tokens)", l.Tokens)}
}

func DollarLimit(l Limits) *Stop {
	return &Stop{Ending: job.HitLimit, Detail: fmt.Sprintf("the cost limit of $%.2f was reached (limits.session.usd)", l.USD)}
}

// Fail records an error in the harness's own words, followed by what to do about it.
func (s *Stream) Fail(ending job.Ending, message string) {
	detail := s.info.Name + ": " + clip(strings.TrimSpace(message), maxDetail)
	switch ending {
	case job.BadLogin:
		detail += fmt.Sprintf(" (run `%s`, or name %s under `env` in the config; also check the persona's model)", s.info.Login, s.info.Keys[0])
	case job.NoCredit:
		detail += " (add credit to the provider's account)"
	case job.ModelBusy:
		detail += " (hb will try again later)"
	}
	s.Stop = &Stop{Ending: ending, Detail: detail}
}

// EndingOfStatus sorts a provider's HTTP status.
func EndingOfStatus(status int) job.Ending {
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

// Says reports whether message holds, in any case, one of the lower-case phrases.
func Says(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(message, p) })
}
