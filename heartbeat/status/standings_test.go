package status

import (
	"testing"
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

func TestLimitOn(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	cfg := &config.Config{Limits: config.Limits{
		Session: config.SessionLimits{Time: time.Hour, USD: 10}, Issue: config.IssueLimits{USD: 40}, Day: config.DayLimits{Sessions: 3, USD: 10},
	}}
	ended := func(hoursAgo time.Duration, usd float64) job.Session {
		return job.Session{Kind: job.BoardJob, Started: now.Add(-hoursAgo * time.Hour), Outcome: job.Done, Usage: job.Usage{}.AtLeast(usd)}
	}
	for name, c := range map[string]struct {
		day  []job.Session
		wait time.Duration
	}{
		"room":                     {[]job.Session{ended(20, 9)}, 0},
		"promised to a session":    {[]job.Session{{Kind: job.BoardJob, Started: now.Add(-time.Minute), Budget: 10}}, 0},
		"dollars":                  {[]job.Session{ended(20, 5), ended(2, 5)}, 4 * time.Hour},
		"sessions":                 {[]job.Session{ended(20, 0), ended(3, 0), ended(2, 0)}, 4 * time.Hour},
		"the oldest is not enough": {[]job.Session{ended(20, 1), ended(2, 10)}, 22 * time.Hour},
	} {
		limit, reached := limitOn(job.BoardJob, c.day, cfg, now)
		if reached != (c.wait > 0) || reached && limit.Until.Sub(now) != c.wait {
			t.Errorf("%s: got %+v, %v", name, limit, reached)
		}
	}
}
