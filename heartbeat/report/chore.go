package report

import (
	"slices"

	"hb/heartbeat/job"
)

// chore settles a job that needed no agent.
func (v *verdict) chore() {
	v.silent, v.card.From = true, v.Run.Job.Column
	switch v.Run.Job.Chore {
	case job.Enqueue:
		v.outcome, v.card.Join, v.card.To = job.Queued, true, v.Config.Status.Todo[0]
	case job.Repair:
		v.outcome, v.card.From, v.card.To = job.Repaired, v.rec.Column, v.rec.Column
	case job.Park:
		v.outcome = job.Blocked
		v.parkAtLimit()
	case job.Attach:
		v.outcome = job.Attached
	case job.Bury:
		v.bury()
	case job.Complete:
		v.complete()
	case job.Abandon:
		v.outcome = job.Blocked
		v.retireBranch()
		v.block("The pull request was closed without being merged. Reply with what should be different and hb starts again on a new branch, or close this issue.")
		v.leaveIfPutAside()
	}
}

// bury counts the session of a runner that died as a failure. The next one may start at once.
func (v *verdict) bury() {
	v.outcome = job.Failed
	dead := slices.IndexFunc(v.rec.Sessions, func(s job.Session) bool { return s.Outcome == "" })
	if dead < 0 {
		v.outcome = job.Repaired // it died during a chore
		return
	}
	s := v.rec.Sessions[dead]
	s.Outcome = job.Failed
	s.Usage = s.AtLeast(s.Budget)                           // nobody knows what it spent after its runner was last heard from
	if v.rec = v.rec.With(s); s.Source == job.FromSummons { // its call has counted the try
		return
	}
	v.rec.Tally.Failures++
	v.rec.Tally.Charge(s.Usage)
	v.retryAt(v.Now)
	if v.Issue.Open {
		v.parkAtLimit()
		v.leaveIfPutAside()
	}
}

func (v *verdict) complete() {
	v.outcome = job.Merged
	v.card.Remove = append(v.card.Remove, v.Config.Labels.Blocked, v.Config.Labels.Plan)
	v.retireBranch()
	reopening, _ := v.Issue.Last(func(c job.Change) bool { return c.Kind == job.Reopened })
	if v.Issue.Open && reopening.At.After(v.rec.Touched) {
		v.wait = job.Wait{} // a person wants more than was merged
		return
	}
	v.finish()
	v.card.WhenClosed = true
	if !v.inStartedColumn() {
		v.card.From = v.rec.Column // so that a person's move stands
	}
}

// retireBranch makes later work start afresh, on a new branch.
func (v *verdict) retireBranch() {
	r := &v.rec
	r.Generation++
	r.Proposed, r.Approved, r.Author, r.Reason, r.Asked, r.Tally = false, false, "", "", nil, job.Tally{}
}

func (v *verdict) inStartedColumn() bool {
	return job.HasName(v.Config.Status.Started(), v.Issue.Status)
}

func (v *verdict) leaveIfPutAside() {
	if !v.inStartedColumn() && !v.Config.Status.IsTodo(v.Issue.Status) {
		v.card.To = ""
	}
}
