package flow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/retry"
)

// Owed finds what is left over from earlier jobs, which is due whether or not the issue needs a session.
func Owed(f Facts) (job.Chore, *job.Skip) {
	is, rec := f.Issue, f.Record
	proposed := rec.Proposal != nil && is.Pull != nil
	switch {
	case rec.Pending != nil:
		due := rec.Touched.Add(retry.Backoff(rec.Pending.Refusals, 5*time.Minute, 24*time.Hour))
		if rec.Lease == nil && f.Now.Before(due) && !f.Forced {
			return "", job.NeedsPerson.Because("its report is parked: %s", rec.Pending.Refused).LookAgainAt(due)
		}
		return job.Resend, nil
	case rec.Lease != nil:
		return job.TakeOver, nil
	case proposed && is.Pull.Merged:
		return job.Complete, nil
	case rec.Phase == job.PhaseLanding && !is.Open && consentEvent(f) != "":
		return job.Agree, nil
	case isFollowedUp(f):
		return job.Reopen, nil
	case !is.Open:
		return "", nil
	case isLeft(f) && rec.Phase != job.PhaseLeft:
		return job.Leave, nil
	case isLeft(f):
		return "", nil
	case proposed && !is.Pull.Open:
		return job.Abandon, nil
	case resumeEvent(f) != "":
		return job.Resume, nil
	case stackEvent(f) != "":
		return job.Restack, nil
	case consentEvent(f) != "":
		return job.Agree, nil
	case isUpdateDue(f):
		return job.Update, nil
	case MayMerge(f):
		return job.Land, nil
	case needsRepair(f):
		return job.Repair, nil
	case len(strandedParts(f)) > 0:
		return job.Requeue, nil
	case checksEvent(f) != "":
		return job.Advance, nil
	case isReverifyDue(f):
		return job.Reverify, nil
	case isEpic(f) && TrialLayers(f) != nil:
		return job.Trial, nil
	case epicEvent(f) != "":
		return job.Oversee, nil
	}
	return "", nil
}

// BranchUsedUp returns the record with its next branch, if the pull request of this one ended before the record began.
func BranchUsedUp(rec job.Record, is job.Issue) (_ job.Record, usedUp bool) {
	usedUp = is.Pull != nil && !is.IsPull && !is.Pull.Open && rec.Proposal == nil && rec.Pending == nil
	if usedUp {
		rec.Generation++
	}
	return rec, usedUp
}

// Accept returns the record with the request as it is now worded, which needs nobody's word for it again.
func Accept(rec job.Record, is job.Issue) job.Record {
	rec.Accepted = is.Digest()
	return rec
}

// Wake returns the record of an issue that needs a session, in the phase queued
// and with what woke it used up, or says what the issue waits for.
func Wake(f Facts) (job.Record, *job.Skip) {
	is := f.Issue
	if !wakesInColumn(f) {
		return f.Record, job.InWrongColumn(is.Item)
	}
	events := wakers(f)
	if stop, said := lastStop(f); said && (!slices.Contains(events, Released) || stop.At.After(lastChangeByPerson(f))) {
		return f.Record, job.NeedsPerson.Because("a person said `/hb stop`; it carries on after a reply")
	}
	s := &step{facts: f, rec: f.Record}
	if len(events) > 0 {
		_ = s.apply(job.BoardJob, events[0]) // only events that have a row are left
	} else if skip := waitsFor(f); skip != nil {
		return f.Record, skip
	}
	s.rec.Phase, s.rec.Reason = job.PhaseQueued, cmp.Or(s.rec.Reason, job.New)
	if s.rec.Reason == job.Reviewing { // what people say is for the author
		return s.rec, nil
	}
	for _, p := range slices.Concat(newReplies(f), newFeedback(f)) {
		if !p.TrustedBot && s.rec.Proposal != nil {
			s.rec.Faulted = job.Later(s.rec.Faulted, p.At)
		}
	}
	return hearAll(s.rec, is), nil
}

// wakers is the news that the issue's phase has a row for.
func wakers(f Facts) []Event {
	return slices.DeleteFunc(news(f), func(e Event) bool {
		_, applies := find(job.BoardJob, PhaseOf(f.Record), e)
		return !applies
	})
}

// news lists what has happened that no session has seen, the most pressing first.
func news(f Facts) []Event {
	is, rec := f.Issue, f.Record
	if rec.Phase == job.PhaseLeft {
		return nil
	}
	replies := newReplies(f)
	pull := cmp.Or(is.Pull, &job.Pull{})
	var events []Event
	for _, c := range []struct {
		event    Event
		happened bool
	}{
		{PlanApproved, len(replies) > 0 && approves(f, replies[len(replies)-1])},
		{Replied, len(replies) > 0 && rec.Beats > 0},
		{Released, isReleased(f)},
		{Feedback, rec.Proposal != nil && len(newFeedback(f)) > 0},
		{Conflicted, pull.Conflicts && pull.Head != rec.Conflicted && rec.Stack == nil},
		{ChecksFailed, hasNewFailure(f)},
		{ReviewDue, isReviewDue(f)},
		{PartsClosed, is.OpenChildren == 0},
		{RetryDue, !f.Now.Before(rec.Until) || f.Forced},
	} {
		if c.happened {
			events = append(events, c.event)
		}
	}
	return events
}

// hearAll moves the record's cursors to now. Whatever woke it, a session is shown all that has happened.
func hearAll(rec job.Record, is job.Issue) job.Record {
	rec = seeFailures(hearPosts(rec, is), is.Pull)
	if is.Pull != nil && is.Pull.Conflicts {
		rec.Conflicted = is.Pull.Head
	}
	return rec
}

func hearPosts(rec job.Record, is job.Issue) job.Record {
	rec.Heard = rec.Heard.Past(rec.Heard.Unheard(is.Posts))
	rec.Reviewed = rec.Reviewed.Past(rec.Reviewed.Unheard(is.Pull.Feedback(nil)))
	return rec
}

// wakesInColumn keeps hb from a card that a person has put aside.
func wakesInColumn(f Facts) bool {
	column, phase := f.Issue.Status, PhaseOf(f.Record)
	switch {
	case f.Config.Status.Workable(column), isDisplaced(f):
		return true
	case phase == job.PhaseWorking || column == "":
		return false
	case phase == job.PhaseQueued: // a review has sent it back, and hb has not moved the card yet
		return f.Record.Reason == job.Mend && job.SameName(column, f.Record.Column)
	}
	return job.SameName(column, f.Record.Column) || job.SameName(column, f.Config.Status.InReview) && phase != job.PhaseRetrying
}

// isReleased reports whether a trusted person has ended a wait without a word:
// by removing the blocked label, reopening the issue or moving it back to Todo.
func isReleased(f Facts) bool {
	is, rec := f.Issue, f.Record
	label, _ := is.Last(func(c job.Change) bool {
		return (c.Kind == job.Labeled || c.Kind == job.Unlabeled) && job.SameName(c.Name, f.Config.Labels.Blocked)
	})
	reopening, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Reopened })
	move, _ := is.LastMove()
	unblocked := rec.Phase == job.PhaseAsking && label.Kind == job.Unlabeled && label.Trusted
	reopened := reopening.Trusted && reopening.At.After(rec.Touched)
	movedSince := move.At.After(rec.Touched) || !job.SameName(is.Status, rec.Column)
	return unblocked || reopened || f.Config.Status.IsTodo(is.Status) && Queues(f, move) && movedSince
}

// Queues reports whether a change is a trusted person's way of saying "work on this".
func Queues(f Facts, c job.Change) bool {
	if !isByPerson(f, c) {
		return false
	}
	switch c.Kind {
	case job.Labeled:
		return job.SameName(c.Name, f.Config.Queue.Label) || f.Team.HasLabel(c.Name)
	case job.Moved:
		// Moves are dated loosely, but they are in order, and a later one overrules this.
		last, _ := f.Issue.Last(func(c job.Change) bool { return c.Kind == job.Moved && !c.Automated })
		return f.Config.Status.Workable(c.Name) && c == last
	}
	return c.Kind == job.Assigned
}

// approves reports whether reply is `/hb approve`, written when the plan could be read as it now stands.
func approves(f Facts, reply job.Post) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(reply.Text), "\n")
	alone := strings.Contains(strings.ToLower(line), approve) && len(strings.Fields(line)) == 2
	if CommandIn(reply, f.Config.Summons) != (Command{Name: approve}) || !alone {
		return false
	}
	posts := f.Issue.Posts
	plan := slices.IndexFunc(posts, func(p job.Post) bool { return p.Key == f.Record.Report })
	return plan >= 0 && plan < slices.IndexFunc(posts, func(p job.Post) bool { return p.ID == reply.ID }) && !posts[plan].Edited.After(reply.At)
}

// lastChangeByPerson is the latest time at which a person can have released the issue.
func lastChangeByPerson(f Facts) time.Time {
	change, _ := f.Issue.Last(func(c job.Change) bool { return isByPerson(f, c) })
	return change.At
}
