package flow

import (
	"cmp"
	"fmt"

	"hb/internal/config"
	"hb/internal/job"
)

// Budget is the dollars that session s may spend, given the day's other
// sessions, or why it may not run.
//
// It is asked again once s is in its record. Of several runners that start
// together the last then sees all, so together they never exceed the number of
// sessions. Dollars are promised to running sessions in the order they started.
// A budget is always above zero.
func Budget(s job.Session, day []job.Session, tally job.Tally, cfg *config.Config) (float64, *job.Skip) {
	allowance := AllowanceOf(s.Kind, cfg)
	var spent job.Usage
	sessions, promised, until := 0, 0.0, s.Started.Add(Day)
	for _, other := range allowance.Charged(day, s.Started) {
		if other.Run == s.Run {
			continue
		}
		sessions++
		spent = spent.Plus(other.Usage)
		until = job.Earlier(until, other.Started.Add(Day))
		if allowance.running(other, s.Started) && cmp.Or(other.Started.Compare(s.Started), cmp.Compare(other.Run, s.Run)) < 0 {
			promised += other.Budget
		}
	}
	const cent = 0.01
	key, left, leftToIssue := allowance.Key, allowance.USD-spent.Dollars(), cfg.Limits.Issue.USD-tally.USD
	switch {
	case sessions >= allowance.Sessions:
		return 0, &job.Skip{Standing: job.Runnable, Until: until, Why: fmt.Sprintf("%s ran in the last 24 hours (%s.sessions)", job.Plural(sessions, "session"), key)}
	case left < cent:
		return 0, &job.Skip{Standing: job.Runnable, Until: until, Why: fmt.Sprintf("%s was spent in the last 24 hours (%s.usd)", job.Cost(spent.Dollars(), spent.Estimated), key)}
	case left-promised < cent:
		return 0, &job.Skip{Standing: job.Runnable, Why: "the rest of the day's budget is promised to running sessions (" + key + ".usd)"}
	case leftToIssue <= 0:
		return 0, &job.Skip{Standing: job.Runnable, Why: fmt.Sprintf("it has cost %s (limits.issue.usd)", tally.Cost())}
	default:
		return min(cfg.Limits.Session.USD, leftToIssue, left-promised), nil
	}
}
