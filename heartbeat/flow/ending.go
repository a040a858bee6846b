package flow

import (
	"cmp"

	"hb/internal/job"
)

// endingOf tells how a job ended, in the same way for every kind.
func endingOf(f Facts, run job.Run) Event {
	j, result := run.Job, run.Result()
	switch overruled := isOverruled(f, run); {
	case j.Updates():
		return updateEvent(f, run)
	case j.Chore == job.Land:
		return landEvent(f, run)
	case j.Chore == job.Trial && run.Tried != nil:
		return PartsTried
	case !j.NeedsSession():
		return choreEvent(f, j.Chore)
	case overruled && j.Kind.MovesCard() && f.Record.Proposal != nil && !f.Record.Proposal.Draft:
		return SetAside
	case overruled:
		return Overruled
	case j.Kind.MovesCard() && isLeft(f):
		return LeaveAsked
	case run.Work.Refused != "":
		return PushRefused
	case run.Misfit != nil:
		return LowerMisfit
	case run.Unavailable():
		return Unavailable
	case run.Stop == job.Asked:
		return Stopped
	case result == nil && run.Stop == job.Died:
		return Died
	case result == nil && run.Stop != "":
		return Interrupted
	case result == nil:
		return Failed
	case run.Stop != "" && run.Stop != job.Died && j.Access == job.Write:
		return Unverified
	}
	return resultEvent(f, run, *result)
}

// isOverruled reports whether a person has closed the issue, or put its card aside, during the session.
func isOverruled(f Facts, run job.Run) bool {
	switch {
	case run.Attempt == nil:
		return false
	case run.Job.Kind.MovesCard():
		return !f.Issue.Open || run.Launched && f.Issue.MovedByPerson(f.Config.Status.InProgress)
	}
	return run.Stop == job.IssueClosed && run.Work.Refused == ""
}

func choreEvent(f Facts, chore job.Chore) Event {
	// These look at the issue again, since it may have changed while its lease was being taken.
	lookAgain := map[job.Chore]func(Facts) Event{
		job.Advance: checksEvent, job.Resume: resumeEvent, job.Restack: stackEvent, job.Agree: consentEvent, job.Oversee: epicEvent,
	}
	if event, found := lookAgain[chore]; found {
		return cmp.Or(event(f), Unchanged)
	}
	reopening, _ := f.Issue.Last(func(c job.Change) bool { return c.Kind == job.Reopened })
	if chore == job.Complete && f.Issue.Open && reopening.At.After(f.Record.Touched) {
		return MoreWanted
	}
	if chore == job.Complete && f.Issue.Open && f.Issue.Pull != nil && !f.Issue.Pull.Closes(f.Issue) {
		return PartlyMerged
	}
	return map[job.Chore]Event{
		job.Enqueue: Labelled, job.Repair: CardDisplaced, job.Park: LimitReached, job.TakeOver: RunnerDied,
		job.Complete: PullMerged, job.Abandon: PullClosed, job.Attach: PersonLeft, job.Decline: SummonsRefused,
		job.Requeue: PartsDisplaced, job.Reopen: FollowedUp, job.Distrust: OutsiderEdited, job.Leave: LeaveAsked, job.Trial: Unchanged,
	}[chore]
}

// updateEvent is how a job has ended that merged the base without a session.
func updateEvent(f Facts, run job.Run) Event {
	proposed := run.Job.Chore == job.Update
	switch {
	case run.Work.Refused != "":
		return PushRefused
	case proposed && run.Restacked != nil && run.Restacked.Reverted != 0:
		return LowerGone
	case proposed && run.Misfit != nil:
		return LowerMisfit
	case run.Conflicts:
		return Unmergeable
	case run.Result() == nil, run.Stop != "" && run.Stop != job.Died:
		return Interrupted
	case !proposed:
		return doneEvent(f, run, *run.Result())
	case run.Verify != nil && !run.Verify.Passed && run.BaseFails == nil:
		return Clashed
	}
	return Updated // on a base that fails, the merge waits for that
}

func resultEvent(f Facts, run job.Run, result job.Result) Event {
	switch result.Outcome {
	case job.Progress:
		return Progressed
	case job.Blocked:
		return Asked
	case job.Plan:
		return Planned
	case job.Route:
		return Routed
	case job.Split:
		return Split
	case job.Escalate:
		if p, _ := f.Team.Find(run.Job.Persona); p.EscalatesTo == "" {
			return Asked
		}
		return Escalated
	}
	return doneEvent(f, run, result)
}

func doneEvent(f Facts, run job.Run, result job.Result) Event {
	j, changed := run.Job, run.Work.Changed > 0
	switch writes := j.Access == job.Write; {
	case run.Verify != nil && !run.Verify.Passed && run.BaseFails != nil:
		return BaseFailed
	case run.Verify != nil && !run.Verify.Passed:
		return Progressed
	case result.Action == job.Nothing:
		return NoReplyNeeded
	case result.Action != "":
		return Drafted
	case j.Choices.Review:
		return reviewEvent(f, run)
	case j.Reason == job.Consulted:
		return Advised
	case j.Kind.MovesCard() && (f.Record.Proposal != nil || changed && writes) && needsChecking(f, run):
		return Submitted
	case j.Kind.MovesCard() && f.Record.Proposal != nil:
		return Revised
	case changed && writes && j.Pull == 0:
		return Proposed
	case changed || writes && j.Reason != job.PartsClosed:
		return ChangedNone
	}
	return Answered
}

// needsChecking reports whether finished work is not yet for people: a reviewer comes first, or its checks have failed on this very commit.
func needsChecking(f Facts, run job.Run) bool {
	return f.Config.Review != "" || run.Work.Target == "" && len(f.Issue.Pull.ChecksIn(job.CheckFailed)) > 0
}

func reviewEvent(f Facts, run job.Run) Event {
	j, grave := run.Job, len(gravePoints(run)) > 0
	switch {
	case j.Summons == nil && grave && f.Record.Tally.Reviews+1 < f.Config.Limits.Issue.Reviews:
		return Objected
	case j.Summons == nil:
		return Judged
	case grave && f.Record.Proposal != nil && j.Branch == f.Record.Branch(j.Ref.Number):
		return Objected
	}
	return Answered
}
