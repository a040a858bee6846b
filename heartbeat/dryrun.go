package heartbeat

import (
	"cmp"
	"context"
	"errors"

	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/heartbeat/status"
	"hb/heartbeat/workspace"
	"hb/internal/harness"
	"hb/internal/job"
)

// Preview is what a beat would do.
type Preview struct {
	Overview status.Overview
	// Unfinished are the jobs that dead beats have left. A beat finishes them first, and what it does next depends on how they ended.
	Unfinished []status.Line
	Next       *Next  // nil if no session would run
	Paused     string // why the beat would be paused
}

// Next is the session that a beat would run.
type Next struct {
	Job    job.Job
	Limits harness.Limits
	Prompt string // what the agent would get, but for a failure of `setup`
}

// DryRun chooses work as a beat does, on a machine that is read-only. A job
// without a session is taken as done. It writes nothing, here or on GitHub.
// The prompt needs the branch to be fetched, so it is made only if asked for.
func DryRun(ctx context.Context, m *machine.Machine, only source.Only, withPrompt bool) (p Preview, err error) {
	m, release, err := m.ReadOnly()
	if err != nil {
		return p, err
	}
	defer release()
	pauses, err := m.Pauses().Active()
	if err != nil {
		return p, err
	}
	if halt, halted, _ := m.Halt(); halted { // the same file has just been read
		p.Paused = halt.String()
	}
	begun, err := status.ListUnfinished(m)
	if err != nil {
		return p, err
	}
	for _, u := range begun {
		if !u.Live {
			p.Unfinished = append(p.Unfinished, u.Line())
		}
	}
	s, err := source.Open(ctx, m, source.Options{Only: only, Pauses: pauses, Explain: true})
	if err != nil {
		return p, err
	}
	day := s.Notes().Day()
	p.Overview, err = status.Explain(ctx, m, s)
	if err != nil {
		return p, err
	}

	s.Rewind(day)
	b := newBeat(m, Options{Only: only, Sessions: 1})
	c, err := b.firstSession(ctx, s)
	switch {
	case errors.Is(err, errQuotaLow):
		p.Paused = err.Error()
		return p, nil
	case c == nil && b.rest.State == Paused && b.lacking == nil:
		p.Paused = cmp.Or(p.Paused, b.rest.Why)
		return p, err
	case c == nil:
		return p, err
	}
	p.Next, err = describe(ctx, m.In(c.Job.Ref.Repo), *c, withPrompt)
	return p, err
}

// firstSession returns the first job that needs a session, or nil.
func (b *beat) firstSession(ctx context.Context, s *source.Search) (*source.Candidate, error) {
	for b.hasRoom() {
		var chosen *source.Candidate
		err := b.choose(ctx, s, func(c *source.Candidate) error {
			chosen = c
			return nil
		})
		if chosen == nil || chosen.Job.NeedsSession() {
			return chosen, err
		}
		b.jobs++
		b.did[chore{chosen.Job.Ref, chosen.Job.Chore}] = mostRepeats
		if err := s.Assume(*chosen); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func describe(ctx context.Context, m *machine.Machine, c source.Candidate, withPrompt bool) (_ *Next, err error) {
	j := c.Job
	facts := promptFacts(m, j, c.Facts.Issue, c.Facts.Record)
	if withPrompt {
		site := m.Site(ctx, j.Ref.Repo)
		facts, err = brief(ctx, m, site, facts, func() (job.Start, error) {
			if err := site.Mirror.Fetch(ctx, workspace.Refs(j)...); err != nil {
				return job.Start{}, err
			}
			return site.Preview(ctx, j)
		})
	}
	req := request(m, facts, c.Budget)
	return &Next{Job: j, Limits: req.Limits, Prompt: harness.Input(req)}, err
}
