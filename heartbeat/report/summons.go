package report

import (
	"fmt"
	"strings"

	"hb/heartbeat/job"
)

// summons answers one in its own thread. The board's part of the record stays as it is.
func (v *verdict) summons() {
	run, s := v.Run, *v.Run.Job.Summons
	again := "Reply `" + v.Config.Summons.Trigger + " retry` to run it again."
	tries, result := 0, run.Result()
	switch {
	case run.Job.Chore == job.Decline:
		v.outcome = job.Declined
	case run.Work.Refused != "":
		v.outcome, v.note, v.ask = job.Blocked, v.Secrets.Outgoing(run.Work.Refused, 2000), again
	case run.Unavailable():
		v.outcome, v.silent, tries = job.Unavailable, true, -1
	case run.Stop == job.Asked || run.Stop == job.IssueClosed:
		v.outcome, v.note, v.ask = job.Stopped, fmt.Sprintf("The session ended early, because %s.", run.Stop), again
	case run.Stop != "" && result == nil: // a later beat carries on, and answers
		v.outcome, v.silent = job.Stopped, true
	case result == nil:
		v.outcome, v.note, v.ask = job.Failed, v.noResult(), again
	case run.Stop != "" && result.Outcome == job.Done && run.Job.Access == job.Write, run.Verify != nil && !run.Verify.Passed, result.Outcome == job.Progress:
		v.outcome, v.ask = job.Progress, again
	case result.Outcome == job.Blocked:
		v.outcome, v.ask = job.Blocked, "Put your answer in a new request."
	default:
		v.outcome = job.Done
		v.pull = run.Job.Pull == 0 && run.Job.Access == job.Write && run.Work.Changed > 0
	}
	v.note = strings.TrimSpace(strings.Join([]string{s.Note, v.note, v.Secrets.Outgoing(run.Work.Note, 4000)}, "\n\n"))
	if run.Job.Chore == "" {
		v.account()
	}
	v.rec = v.rec.WithCall(s, tries, !v.silent)
	v.rec.Tally = v.Record.Tally
}

// answer is the report in the place where it was asked for, or the review.
func (v *verdict) answer() job.Effect {
	j := v.Run.Job
	if !j.Choices.Review || v.outcome != job.Done {
		return job.Effect{Comment: &job.CommentEffect{Key: j.Summons.Key(), Text: v.comment(), Subject: j.Summons.Subject, Thread: j.Summons.Thread}}
	}
	review, footer := Review(v.Secrets, v.Secrets.Outgoing(v.Run.Result().Summary, mostReviewText), v.Run.Work.Findings), "\n\n<sub>"+v.footer()+"</sub>"
	review.Body, review.Whole = review.Body+footer, review.Whole+footer
	review.Key, review.Commit, review.Stance = j.Summons.Key(), v.Run.Work.Start, job.Commenting
	return job.Effect{Review: &review}
}
