package queue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/job"
)

// wake checks that the issue has what its record waits for. It returns the
// record with that cause used up, so that nothing wakes an issue twice.
func (r Rules) wake(is job.Issue, rec job.Record, now time.Time) (job.Record, *job.Skip) {
	if !r.wakesIn(is.Status, rec) {
		return rec, r.wrongColumn(is.Item)
	}
	aside := r.aside(rec)
	replies := slices.DeleteFunc(rec.Heard.Unheard(is.Posts), aside)
	var reason job.Reason
	switch wait := rec.Wait; {
	case r.halted(is, rec) && !r.released(is, rec):
		return rec, &job.Skip{Standing: job.Stuck, Why: "a person said `/hb stop`; it carries on after a reply"}
	case len(replies) > 0 && wait.For == job.Approval:
		reason = job.Revise
		if r.approves(is, wait, replies[len(replies)-1]) {
			reason, rec.Approved = job.Approved, true
		}
		rec.Tally = job.Tally{}
	case len(replies) > 0 && rec.Beats > 0:
		reason, rec.Tally = job.Replied, job.Tally{}
	case r.released(is, rec):
		reason, rec.Tally = cmp.Or(rec.Reason, job.Continue), job.Tally{}
	case wait.For == job.Verdict:
		if reason = pullNews(is.Pull, rec, aside); reason == "" {
			return rec, waiting("its pull request awaits review")
		}
		rec.Tally.Rounds++
	case wait.For == job.Parts:
		reason = job.PartsClosed
	case wait.For == job.Timer && now.Before(wait.Until) && r.Issue.Number == 0:
		return rec, &job.Skip{Standing: job.Waiting, Why: "its last session gave no result", Until: wait.Until}
	case wait.For == job.Answer:
		return rec, &job.Skip{Standing: job.Stuck, Why: "it needs an answer on the issue"}
	case wait.For == job.Approval:
		return rec, &job.Skip{Standing: job.Stuck, Why: "its plan awaits `/hb approve`"}
	case wait.For == job.Reply:
		return rec, waiting("it is finished, unless someone replies")
	}

	rec.Reason, rec.Wait, rec.Heard = cmp.Or(reason, rec.Reason, job.New), job.Wait{}, rec.Heard.Past(rec.Heard.Unheard(is.Posts))
	// Whatever woke it, the session is shown all that has happened on the pull request.
	if pull := is.Pull; pull != nil {
		rec.Reviewed = rec.Reviewed.Past(rec.Reviewed.Unheard(pull.Feedback(nil)))
		if pull.ChecksFailed {
			rec.Checked = pull.Head
		}
		if pull.Conflicts {
			rec.Conflicted = pull.Head
		}
	}
	return rec, nil
}

// wakesIn keeps hb from a card that a person has put aside.
func (r Rules) wakesIn(column string, rec job.Record) bool {
	switch {
	case r.workable(column):
		return true
	case rec.Wait.For == "" || column == "":
		return false
	}
	return job.SameName(column, rec.Column) || job.SameName(column, r.Status.InReview) && rec.Wait.For != job.Timer
}

// released reports whether a trusted person has ended the wait without a word:
// by removing the blocked label, reopening the issue or moving it back to Todo.
func (r Rules) released(is job.Issue, rec job.Record) bool {
	if !slices.Contains([]job.Awaited{job.Answer, job.Reply, job.Verdict}, rec.Wait.For) {
		return false
	}
	label, _ := is.Last(func(c job.Change) bool {
		return (c.Kind == job.Labeled || c.Kind == job.Unlabeled) && job.SameName(c.Name, r.Labels.Blocked)
	})
	reopening, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Reopened })
	move, _ := is.LastMove()
	return rec.Wait.For == job.Answer && label.Kind == job.Unlabeled && label.Trusted ||
		reopening.Trusted && reopening.At.After(rec.Touched) ||
		r.Status.IsTodo(is.Status) && r.queues(move) && (move.At.After(rec.Touched) || !job.SameName(is.Status, rec.Column))
}

// approves reports whether reply is `/hb approve`, written when the plan could be read as it now stands.
func (r Rules) approves(is job.Issue, wait job.Wait, reply job.Post) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(reply.Text), "\n")
	if r.order(reply) != (order{name: approve}) || !strings.Contains(strings.ToLower(line), approve) || len(strings.Fields(line)) != 2 {
		return false
	}
	plan := slices.IndexFunc(is.Posts, func(p job.Post) bool { return p.Key == wait.Key })
	return plan >= 0 && plan < slices.IndexFunc(is.Posts, func(p job.Post) bool { return p.ID == reply.ID }) &&
		!is.Posts[plan].Edited.After(reply.At)
}

// pullNews is what has happened on the pull request that no session has seen.
func pullNews(pull *job.Pull, rec job.Record, aside func(job.Post) bool) job.Reason {
	switch {
	case pull == nil:
		return ""
	case len(rec.Reviewed.Unheard(pull.Feedback(aside))) > 0:
		return job.Feedback
	case pull.Conflicts && pull.Head != rec.Conflicted:
		return job.Conflict
	case pull.ChecksFailed && pull.Head != rec.Checked:
		return job.ChecksFail
	}
	return ""
}
