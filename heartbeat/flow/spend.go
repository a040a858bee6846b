package flow

import (
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

// Day is the window of the daily limits.
const Day = 24 * time.Hour

// Allowance is one of the two daily budgets: triage's, or that of all other work.
type Allowance struct {
	config.DayLimits
	Key string // of the limits in the config

	triage  bool
	longest time.Duration // that a session can take, its setup and checks included
}

// AllowanceOf is the budget that sessions of this kind draw on.
func AllowanceOf(kind job.Kind, cfg *config.Config) Allowance {
	a := Allowance{DayLimits: cfg.Limits.Day, Key: "limits.day", longest: 2 * cfg.Limits.Session.Time}
	if kind == job.TriageJob {
		a.DayLimits, a.Key, a.triage = cfg.Triage.Limits.Day, "triage.limits.day", true
	}
	return a
}

// Charged lists the sessions that count against the allowance now. One that
// should have ended long ago has lost its runner, and costs its whole budget.
func (a Allowance) Charged(day []job.Session, now time.Time) []job.Session {
	var charged []job.Session
	for _, s := range day {
		if (s.Kind == job.TriageJob) != a.triage || now.Sub(s.Started) >= Day {
			continue
		}
		if s.Outcome == "" && !a.running(s, now) {
			s.Usage = s.AtLeast(s.Budget)
		}
		charged = append(charged, s)
	}
	return charged
}

func (a Allowance) running(s job.Session, now time.Time) bool {
	return s.Outcome == "" && now.Sub(s.Started) < a.longest
}
