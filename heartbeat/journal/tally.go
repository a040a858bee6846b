package journal

import (
	"hb/internal/job"
)

// Group is the jobs that are counted together.
type Group struct {
	Day     string // when they ended, by this machine's calendar: 2027-01-04
	Repo    string
	Persona string
	Outcome job.Outcome
}

// Tally is what some jobs came to.
type Tally struct {
	Jobs      int     `json:"jobs"`
	Seconds   int     `json:"seconds"`
	USD       float64 `json:"usd"`
	Estimated float64 `json:"estimated_usd,omitempty"` // the part of USD that is an estimate
	Unknown   int     `json:"unknown_cost"`            // sessions whose harness did not say
}

// Add counts u's jobs too.
func (t *Tally) Add(u Tally) {
	t.Jobs, t.Seconds, t.USD, t.Unknown = t.Jobs+u.Jobs, t.Seconds+u.Seconds, t.USD+u.USD, t.Unknown+u.Unknown
	t.Estimated += u.Estimated
}

// Cost is the known cost in words.
func (t Tally) Cost() string { return job.Cost(t.USD, t.Estimated) }

// Tally counts e alone. A job that ran no agent costs nothing.
func (e Entry) Tally() Tally {
	t := Tally{Jobs: 1, Seconds: e.Seconds, USD: e.Dollars(), Estimated: e.Estimated}
	if e.USD == nil && e.Harness != "" {
		t.Unknown = 1
	}
	return t
}

// Sum is a group's tally.
type Sum struct {
	Group
	Tally
}
