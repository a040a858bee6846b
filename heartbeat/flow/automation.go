package flow

import (
	"slices"

	"hb/internal/job"
)

// This file tells what the Project's own workflows have done. They act seconds late, and so overwrite what hb has just set.

// isDisplaced reports whether a workflow has moved the card from where hb left it.
func isDisplaced(f Facts) bool {
	is, column := f.Issue, f.Record.Column
	return column != "" && !job.SameName(is.Status, column) && !is.MovedByPerson(column)
}

// needsRepair reports whether a displaced card misleads people or hides the issue, and no session is about to move it anyway.
func needsRepair(f Facts) bool {
	phase := PhaseOf(f.Record)
	if _, applies := find(job.BoardJob, phase, CardDisplaced); !applies || !isDisplaced(f) {
		return false
	}
	hidden := !f.Config.Status.Workable(f.Issue.Status)
	if phase == job.PhaseQueued {
		return hidden
	}
	return (hidden || phase == job.PhaseReady || phase == job.PhaseLanding) && len(wakers(f)) == 0
}

// strandedParts are the sub-issues that hb has queued, and a workflow has put where hb takes no work from.
func strandedParts(f Facts) []job.Linked {
	status := f.Config.Status
	return slices.DeleteFunc(slices.Clone(f.Issue.SubIssues), func(part job.Linked) bool {
		column := part.AutomatedStatus
		stranded := column != "" && !status.Workable(column) && !job.HasName([]string{status.InReview, status.Done}, column)
		return !stranded || part.Body.Key == "" || f.Record.Phase != job.PhaseSplit
	})
}

// MayStrandParts reports whether a split is so new that a workflow may yet move its sub-issues. The issue itself would not show that.
func MayStrandParts(f Facts) bool {
	someNew := slices.ContainsFunc(f.Issue.SubIssues, func(l job.Linked) bool { return l.Record.Phase == "" })
	return f.Record.Phase == job.PhaseSplit && someNew && f.Now.Sub(f.Record.Touched) < job.Lateness
}

// isFollowedUp reports whether a person has replied to an answer that a workflow closed because hb moved it to Done.
func isFollowedUp(f Facts) bool {
	closing, _ := f.Issue.Last(func(c job.Change) bool { return c.Kind == job.Closed })
	autoClosed := !f.Issue.Open && closing.Automated && !f.Issue.MovedByPerson(f.Record.Column)
	return f.Record.Phase == job.PhaseAnswered && autoClosed && len(newReplies(f)) > 0
}

// isByPerson reports whether a trusted person made a change. hb often shares their
// account, and its own move can be dated later than the write that the record remembers.
func isByPerson(f Facts, c job.Change) bool {
	hbsColumn := job.HasName([]string{f.Record.Column, f.Config.Status.InProgress}, c.Name)
	hbsMove := c.Kind == job.Moved && c.Self && hbsColumn && c.At.Before(f.Record.Touched.Add(job.Lateness))
	return c.Trusted && !c.Automated && !hbsMove
}
