package config

import (
	"fmt"
	"strconv"

	"hb/internal/job"
)

// IsTodo reports whether column is one that work is taken from.
func (s Status) IsTodo(column string) bool { return job.HasName(s.Todo, column) }

// Workable reports whether hb starts sessions for cards in that column.
func (s Status) Workable(column string) bool {
	return s.IsTodo(column) || job.SameName(column, s.InProgress)
}

// Started lists the columns of work that has begun and is not done.
func (s Status) Started() []string {
	if s.InReview == "" {
		return []string{s.InProgress}
	}
	return []string{s.InProgress, s.InReview}
}

// Review is where work waits for a review: In Progress on a board with no column for it.
func (s Status) Review() string {
	started := s.Started()
	return started[len(started)-1]
}

// Reached says which limit forbids another session on an issue, if any does.
func (l IssueLimits) Reached(t job.Tally) string {
	switch {
	case t.Failures >= l.Failures:
		return fmt.Sprintf("%d sessions ended without a result (`limits.issue.failures`)", t.Failures)
	case t.Stalls >= l.Stalls:
		return fmt.Sprintf("%d sessions in a row committed nothing (`limits.issue.stalls`)", t.Stalls)
	case t.Sessions >= l.Sessions:
		return fmt.Sprintf("it has had %d sessions (`limits.issue.sessions`)", t.Sessions)
	case t.USD >= l.USD:
		return fmt.Sprintf("it has cost %s (`limits.issue.usd`)", t.Cost())
	case t.Handovers > l.Handovers:
		return fmt.Sprintf("it has been handed over %d times (`limits.issue.handovers`)", t.Handovers)
	case t.Rounds > l.Rounds:
		return fmt.Sprintf("its pull request has had %d rounds of changes (`limits.issue.rounds`)", l.Rounds)
	}
	return ""
}

// IssueName is how lists name an issue: without its repository, when there is only one.
func (c *Config) IssueName(repo string, number int) string {
	if len(c.Repos) == 1 && c.Repos[0].Is(repo) {
		repo = ""
	}
	return repo + "#" + strconv.Itoa(number)
}
