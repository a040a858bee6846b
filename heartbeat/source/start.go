package source

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"hb/heartbeat/flow"
	"hb/heartbeat/pause"
	"hb/heartbeat/workspace"
	"hb/internal/github"
	"hb/internal/job"
)

// guess says which facts about a session have not been confirmed by its record.
type guess struct{ persona, day bool }

// checkStart keeps back a session that may not start on this machine now, and gives any other its budget.
func (s *Search) checkStart(c *Candidate, g guess) {
	j, cfg := c.Job, s.machine.Config
	if s.only.Persona != "" && j.Persona != s.only.Persona {
		c.Skip = job.Runnable.Because("it is for %s", j.Persona)
		return
	}
	quiet, isQuiet := s.machine.QuietHours()
	if isQuiet && cfg.Quiet.Readers && !g.persona && s.machine.Team.Get(j.Persona).Access == job.Write {
		c.Skip, c.Postponed = job.Runnable.Because("%s", quiet), true
		return // a reader's item may be further down
	}
	p, paused := pause.Find(s.pauses, pause.Harness(j.Harness), pause.Repo(j.Ref.Repo))
	if isQuiet && !cfg.Quiet.Readers {
		p, paused = quiet, true
	}
	if !paused {
		c.Lacks = s.machine.Lacks(j)
	}
	switch {
	case paused:
		c.Skip = job.Runnable.Because("%s", p)
	case c.Lacks != nil:
		c.Skip = job.Runnable.Because("%v", c.Lacks)
	default:
		c.Budget, c.Skip = s.budget(j, c.Record.Tally)
		if g.day && c.Skip != nil && c.Skip.Until.IsZero() { // running sessions may have ended since
			c.Skip = nil
		}
	}
	if c.Skip != nil {
		c.Postponed = true
		s.Enough(j.Kind)
	}
}

// budget is for a session that starts now, behind every one that has begun.
func (s *Search) budget(j job.Job, tally job.Tally) (float64, *job.Skip) {
	return s.budgetOf(job.Session{Run: "~", Kind: j.Kind, Started: s.now()}, j, tally)
}

func (s *Search) budgetOf(session job.Session, j job.Job, tally job.Tally) (float64, *job.Skip) {
	if j.Summons != nil { // a person's own request starts afresh
		tally = job.Tally{}
	}
	return flow.Budget(session, s.notes.Day(), tally, s.machine.Config)
}

// Recheck reads a candidate again under its lease, and returns it as it then
// stands. Its Skip is set unless the same session is still due, and within the
// day's budget. Meanwhile it fetches what the workspace needs.
func (s *Search) Recheck(ctx context.Context, c Candidate, session job.Session) (Candidate, error) {
	repo := c.Job.Ref.Repo
	var fetching sync.WaitGroup
	fetching.Go(func() { s.Fetch(ctx, repo, workspace.Refs(c.Job)...) })
	is, err := s.machine.GitHub.Issue(ctx, s.Reading(c.Facts.Issue.Item, c.Facts.Record))
	fetching.Wait()
	if github.Is(err, github.NotFound) {
		c.Skip = noSuchIssue()
		return c, nil
	}
	if err := errors.Join(err, s.fetched[repo]); err != nil {
		return c, err
	}
	is, err = s.machine.Records(job.BoardJob, repo).WithRelatives(ctx, is)
	if err != nil {
		return c, err
	}
	again := c
	again.Facts.Issue, again.Facts.Now = is, s.now()
	again.decide()
	if again.Skip == nil && !sameSession(c.Job, again.Job) {
		again.Skip = job.Runnable.Because("it changed just as it was taken")
	}
	if again.Skip != nil {
		return again, nil
	}
	again.Budget, again.Skip = s.budgetOf(session, again.Job, again.Record.Tally)
	again.Budget = min(again.Budget, c.Budget)
	if again.Skip != nil {
		again.Postponed = true
		s.Enough(c.Job.Kind)
	}
	return again, nil
}

func sameSession(a, b job.Job) bool {
	return b.NeedsSession() && a.Persona == b.Persona && a.MayRun == b.MayRun && a.Access == b.Access && a.Column == b.Column && a.Branch == b.Branch && a.Base == b.Base &&
		reflect.DeepEqual(a.Below, b.Below) && reflect.DeepEqual(a.Summons, b.Summons) && reflect.DeepEqual(a.Revision, b.Revision)
}
