package adapter

import (
	"fmt"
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
