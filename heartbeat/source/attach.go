package source

import (
	"context"
	"fmt"

	"hb/heartbeat/workspace"
	"hb/internal/job"
)

// ForPerson is the job in which a person opens the session that an issue's workspace remembers.
// Its Skip is set if another machine has the issue.
func (s *Search) ForPerson(ctx context.Context, ref job.Ref, m workspace.Memory) (Candidate, error) {
	stored, err := s.record(ctx, job.AttachJob, ref)
	if err != nil {
		return Candidate{}, err
	}
	rec := stored.Record
	is, err := s.readOnce(ctx, s.Reading(job.Item{Ref: ref}, rec))
	if err != nil {
		return Candidate{}, err
	}
	c := Candidate{Source: board{}, Item: is.Item, Facts: s.facts(job.AttachJob, is), Stored: stored, Record: rec, Skip: leased(rec, s.now())}
	c.Facts.Record = rec
	switch {
	case c.Skip != nil:
	case rec.Lease != nil || rec.Pending != nil:
		return c, fmt.Errorf("%s has a job that is not fully reported; run `hb beat --issue %d` first", ref, ref.Number)
	case rec.Branch(ref.Number) != m.Branch || rec.Proposal != nil && is.Pull != nil && !is.Pull.Open:
		return c, fmt.Errorf("the pull request of %s has ended, and its branch with it; reply on the issue to start new work", ref)
	}
	c.Job = c.Facts.newJob(job.AttachJob)
	c.Job.Chore, c.Job.Persona, c.Job.Harness, c.Job.Access = job.Attach, m.Persona, m.Harness, m.Access
	return c, nil
}
