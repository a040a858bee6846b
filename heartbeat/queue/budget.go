package queue

import (
	"cmp"
	"fmt"
	"time"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
)

// Day is the window of the daily limits.
const Day = 24 * time.Hour

// Budget is the dollars that session s may spend, given the day's other
// sessions, or why it may not run.
//
// It is asked again once s is in its record. Of several runners that start
// together the last then sees all, so together they never exceed the number of
// sessions. Dollars are promised to running sessions in the order they started.
// Triage has a day's budget of its own.
func Budget(s job.Session, day []job.Session, tally job.Tally, cfg *config.Config) (float64, *job.Skip) {
	limits, key, triage := cfg.Limits, "limits.day", s.Source == job.FromTriage
	if triage {
		limits.Day, key = config.DayLimits(cfg.Triage.Limits.Day), "triage.limits.day"
	}
	sessions, spent, promised, until := 0, 0.0, 0.0, s.Started.Add(Day)
	for _, other := range day {
		if other.Run == s.Run || (other.Source == job.FromTriage) != triage || s.Started.Sub(other.Started) >= Day {
			continue
		}
		sessions++
		spent += other.Dollars()
		until = minTime(until, other.Started.Add(Day))
		running := other.Outcome == "" && s.Started.Sub(other.Started) < 2*limits.Session.Time
		if running && cmp.Or(other.Started.Compare(s.Started), cmp.Compare(other.Run, s.Run)) < 0 {
			promised += other.Budget
		}
	}
	const cent = 0.01
	switch left := limits.Day.USD - spent; {
	case sessions >= limits.Day.Sessions:
		return 0, &job.Skip{Standing: job.Ready, Until: until, Why: fmt.Sprintf("%s ran in the last 24 hours (%s.sessions)", job.Plural(sessions, "session"), key)}
	case left < cent:
		return 0, &job.Skip{Standing: job.Ready, Until: until, Why: fmt.Sprintf("$%.2f was spent in the last 24 hours (%s.usd)", spent, key)}
	case left-promised < cent:
		return 0, &job.Skip{Standing: job.Ready, Why: "the rest of the day's budget is promised to running sessions (" + key + ".usd)"}
	default:
		return min(limits.Session.USD, limits.Issue.USD-tally.USD, left-promised), nil
	}
}
