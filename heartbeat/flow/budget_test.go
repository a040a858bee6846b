package flow

import (
	"strings"
	"testing"
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

func TestBudget(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	cfg := &config.Config{Limits: config.Limits{
		Session: config.SessionLimits{Time: time.Hour, USD: 10}, Issue: config.IssueLimits{USD: 40}, Day: config.DayLimits{Sessions: 9, USD: 20},
	}}
	cfg.Triage.Limits.Day.Sessions, cfg.Triage.Limits.Day.USD = 9, 5
	ended := func(source job.Kind, usd float64) job.Session {
		return job.Session{Kind: source, Started: now.Add(-time.Hour), Outcome: job.Done, Usage: job.Usage{}.AtLeast(usd)}
	}
	for name, c := range map[string]struct {
		source job.Kind
		other  job.Session
		issue  float64
		want   float64
		why    string
	}{
		"room":                     {job.BoardJob, ended(job.TriageJob, 50), 0, 10, ""},
		"the rest of the day":      {job.BoardJob, ended(job.BoardJob, 17), 0, 3, ""},
		"an estimate ends the day": {job.BoardJob, ended(job.BoardJob, 21), 0, 0, "~$21.00 was spent"},
		"a runner that died":       {job.BoardJob, job.Session{Started: now.Add(-3 * time.Hour), Budget: 16}, 0, 4, ""},
		"the rest of the issue":    {job.BoardJob, job.Session{}, 38, 2, ""},
		"a spent issue":            {job.BoardJob, job.Session{}, 40, 0, "limits.issue.usd"},
		"triage's own day":         {job.TriageJob, ended(job.TriageJob, 5), 0, 0, "triage.limits.day.usd"},
		"triage past the issue's":  {job.TriageJob, job.Session{}, 41, 0, "limits.issue.usd"},
	} {
		got, skip := Budget(job.Session{Run: "new", Kind: c.source, Started: now}, []job.Session{c.other}, job.Tally{USD: c.issue}, cfg)
		if got != c.want || (skip == nil) != (c.why == "") || skip != nil && !strings.Contains(skip.Why, c.why) {
			t.Errorf("%s: got %v, %+v", name, got, skip)
		}
	}
}
