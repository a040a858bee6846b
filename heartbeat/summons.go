package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/lease"
	"hb/internal/github"
)

// considerSummons finds the job that a changed issue or pull request asks for. Most ask for none, which takes one request to see.
func (s *search) considerSummons(ctx context.Context, it job.Item) (c candidate, err error) {
	c.Issue.Item, c.Source, c.Since = it, it.Source, s.notes.Since(it.Source, it.Repo, s.GitHub.Now())
	is, err := s.readNew(ctx, it)
	if err == nil && s.Summoned(is, c.Since) {
		if c.stored, err = s.record(ctx, it.Ref); err == nil {
			err = s.admit(ctx, &c)
		}
	} else if err == nil || github.Is(err, github.NotFound) {
		c.skip, err = &job.Skip{Standing: job.Foreign, Why: "nobody has summoned hb"}, nil
	}
	switch {
	case errors.Is(err, lease.ErrUnreadable):
		c.skip, err = &job.Skip{Standing: job.Stuck, Why: err.Error()}, nil
	case c.skip != nil:
		s.notes.Settle(it, *c.skip)
	case err == nil && c.job.Chore == "":
		s.holdSummons(&c)
	}
	return c, err
}

// holdSummons is hold for a person who waits for an answer: what this machine cannot do at all is declined.
func (s *search) holdSummons(c *candidate) {
	j := &c.job
	if info, _ := harness.Describe(j.Harness); j.Access == job.Untrusted && !info.Untrusted {
		j.Chore, j.Summons.Note = job.Decline, "This pull request comes from a fork, and `"+j.Harness+"` cannot read code without running what is in it. Ask `claude` instead."
		return
	}
	if s.lacks(*j) != nil {
		j.Chore, j.Summons.Note = job.Decline, "The machine that took this lacks `"+j.Harness+"`, or a tool that `"+j.Persona+"` needs. `hb doctor` there says which."
		return
	}
	s.holdLead(c)
}
