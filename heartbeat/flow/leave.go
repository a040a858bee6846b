package flow

import (
	"slices"
	"strings"

	"hb/internal/job"
)

// This file holds `/hb leave`, and the `/hb retry` that has hb carry on from where it stood.

// isLeft reports whether the last `/hb leave` has had no `/hb retry` since.
func isLeft(f Facts) bool {
	for _, p := range slices.Backward(f.Issue.AllPosts()) {
		if c := CommandIn(p, f.Config.Summons); c.IsLeave() || c.IsRetry() {
			return c.IsLeave()
		}
	}
	return f.Record.Phase == job.PhaseLeft
}

func leave(s *step) {
	s.speaks, s.rec.Consultation = true, nil
	if s.rec.Held != nil {
		s.rec.Held, s.rec.Reason = nil, job.Continue
	}
	s.card.Remove = append(s.card.Remove, s.facts.Config.Labels.Blocked, s.facts.Config.Labels.Plan)
	s.ask = "hb leaves this issue to you, and answers only a request that names a persona. Say `/hb retry` to give it back."
}

// bareRetries are the new posts that say `/hb retry` and nothing else, so that there is nothing in them for the author.
func bareRetries(f Facts) []job.Post {
	return slices.DeleteFunc(slices.Concat(newReplies(f), newFeedback(f)), func(p job.Post) bool {
		return !CommandIn(p, f.Config.Summons).IsRetry() || len(strings.Fields(p.Text)) > 2
	})
}

// resumeEvent is what takes an issue up again without a word for its author, or "".
func resumeEvent(f Facts) Event {
	rec := f.Record
	reviewing := rec.Reason == job.Reviewing
	written := rec.Proposal != nil && (rec.Reason == "" || reviewing)
	_, applies := find(job.BoardJob, PhaseOf(rec), Rechecked)
	switch {
	case rec.Phase == job.PhaseLeft && written:
		return Rechecked
	case rec.Phase == job.PhaseLeft:
		return Retried
	case !applies || !written || !wakesInColumn(f):
		return ""
	case (reviewing || rec.Phase == job.PhaseChecking) && len(bareRetries(f)) > 0:
		return Rechecked
	case reviewing && f.Config.Review == "" && rec.Phase != job.PhaseAsking:
		return Rechecked
	}
	return ""
}

func resume(s *step) {
	carryOn(s)
	s.useUpRetries()
}

func recheck(s *step) {
	renewLimits(s)
	unblock(s)
	s.useUpRetries()
	s.card.To = s.facts.Config.Status.InProgress
}

// useUpRetries keeps them from counting as replies later.
func (s *step) useUpRetries() {
	for _, p := range bareRetries(s.facts) {
		s.rec = s.rec.WithCall(job.Summons{Post: p.ID, At: p.At}, 0, true)
	}
}
