package queue

import (
	"time"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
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

// AllowanceOf is the budget that sessions from this source draw on.
func AllowanceOf(source job.Source, cfg *config.Config) Allowance {
	a := Allowance{DayLimits: cfg.Limits.Day, Key: "limits.day", longest: 2 * cfg.Limits.Session.Time}
	if source == job.FromTriage {
		a.DayLimits, a.Key, a.triage = config.DayLimits(cfg.Triage.Limits.Day), "triage.limits.day", true
	}
	return a
}

// Charged lists the sessions that count against the allowance now. One that
// should have ended long ago has lost its runner, and costs its whole budget.
func (a Allowance) Charged(day []job.Session, now time.Time) []job.Session {
	var charged []job.Session
	for _, s := range day {
		if (s.Source == job.FromTriage) != a.triage || now.Sub(s.Started) >= Day {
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
