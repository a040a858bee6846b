package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/job"
	"hb/internal/retry"
)

// session is the outcome table of docs/architecture.md.
func (v *verdict) session() {
	run, inProgress := v.Run, v.Config.Status.InProgress
	v.card.From, v.card.To = inProgress, inProgress
	switch {
	case run.Attempt != nil && (!v.Issue.Open || run.Launched && v.Issue.MovedByPerson(inProgress)):
		v.overruled()
	case run.Work.Refused != "":
		v.outcome = job.Blocked
		v.note = v.Secrets.Outgoing(run.Work.Refused, 2000)
		v.block("Reply when that is settled, and hb carries on.")
	case run.Unavailable():
		v.unavailable()
	case run.Stop == job.Asked:
		v.outcome, v.note = job.Stopped, "A person stopped this session."
		v.block("Reply, or remove the label, and hb carries on.")
		v.mention = false
	case run.Stop != "" && run.Stop != job.Died:
		v.outcome, v.note = job.Stopped, fmt.Sprintf("The session was cut short, because %s. A later beat carries on.", run.Stop)
	case run.Result() == nil:
		v.failed()
	default:
		v.result(*run.Result())
	}
	if note := run.Work.Note; note != "" {
		v.note, v.silent = strings.TrimSpace(v.note+"\n\n"+v.Secrets.Outgoing(note, 4000)), false
	}
	v.account()
	if v.card.To != "" && v.outcome != job.Unavailable {
		v.parkAtLimit()
	}
}

// overruled leaves the card where a person has put it.
func (v *verdict) overruled() {
	cause := job.CardMoved
	if !v.Issue.Open {
		cause = job.IssueClosed
	}
	v.outcome, v.card.To, v.rec.Column = job.Stopped, "", ""
	v.note = fmt.Sprintf("hb stopped, because %s during the session.", cause)
	if refused := v.Run.Work.Refused; refused != "" {
		v.note += "\n\n" + v.Secrets.Outgoing(refused, 2000)
	}
	if v.rec.Proposed {
		v.await(job.Verdict)
	}
}

// unavailable puts the card back. The operator is told, not the issue.
func (v *verdict) unavailable() {
	v.outcome, v.silent, v.card.To = job.Unavailable, true, v.Run.Job.Column
	v.retryAt(v.Now)
}

func (v *verdict) failed() {
	v.outcome = job.Failed
	v.rec.Tally.Failures++
	v.note = v.noResult()
	v.retryAt(v.Now.Add(retry.Backoff(v.rec.Tally.Failures, 5*time.Minute, 2*time.Hour)))
	if v.Run.Stop == job.Died { // no fault of the issue, unless it keeps happening
		v.silent = true
		v.retryAt(v.Now)
	}
}

func (v *verdict) noResult() string {
	return "The session gave no result: " + v.Secrets.Outgoing(v.Run.Attempt.Detail, 2000)
}

func (v *verdict) result(r job.Result) {
	v.outcome, v.rec.Reason = r.Outcome, ""
	if verify := v.Run.Verify; r.Outcome == job.Done && verify != nil && !verify.Passed {
		v.outcome = job.Progress
	}
	switch v.outcome {
	case job.Done:
		v.done()
	case job.Progress:
		v.rec.Reason = job.Continue
		v.rec.Tally.Stalls++
	case job.Blocked:
		v.block(replyToGoOn)
	case job.Plan:
		v.rec.Approved, v.mention = false, true
		v.ask = "Reply `/hb approve` to start the work. Any other reply revises the plan."
		v.card.Add = append(v.card.Add, v.Config.Labels.Plan)
		v.await(job.Approval)
	case job.Route:
		v.route(r)
	case job.Escalate:
		v.escalate()
	case job.Split:
		v.split(r.Subtasks)
	}
}

const replyToGoOn = "Reply here, and hb carries on."

func (v *verdict) done() {
	j, changed := v.Run.Job, v.Run.Work.Changed > 0
	switch {
	case j.Reason == job.Consulted:
		v.note = "Handed back to `" + v.rec.Asked.From + "`."
		v.rec.Asked, v.rec.Reason = nil, job.Answered
	case changed && j.Access == job.Write, v.rec.Proposed:
		v.pull, v.card.To = true, v.Config.Status.Review()
		v.rec.Proposed, v.rec.Author = true, cmp.Or(v.rec.Author, j.Persona)
		v.await(job.Verdict)
	case changed || j.Access == job.Write:
		if v.card.To = v.Config.Status.Review(); !changed {
			v.note = "The session changed no files, so there is no pull request."
		}
		v.await(job.Reply)
	default:
		v.finish()
	}
}

func (v *verdict) route(r job.Result) {
	for _, p := range v.Team {
		switch {
		case p.Label == "":
		case p.Name == r.Persona:
			v.card.Add = append(v.card.Add, p.Label)
		default:
			v.card.Remove = append(v.card.Remove, p.Label)
		}
	}
	v.card.To, v.card.Priority = v.Config.Status.Todo[0], r.Priority
	v.note = "Handed to `" + r.Persona + "`."
	v.rec.Approved = false
	v.rec.Tally.Handovers++
}

func (v *verdict) escalate() {
	p, _ := v.Team.Find(v.Run.Job.Persona)
	if p.EscalatesTo == "" {
		v.outcome = job.Blocked
		v.block(replyToGoOn)
		return
	}
	ask := job.Ask{From: p.Name, To: p.EscalatesTo}
	if v.rec.Asked != nil {
		ask.From = v.rec.Asked.From
	}
	v.rec.Asked, v.note = &ask, "Asked `"+ask.To+"`."
	v.rec.Tally.Handovers++
}

func (v *verdict) split(subtasks []job.Subtask) {
	todo := v.Config.Status.Todo[0]
	for i, s := range subtasks {
		part := job.PartEffect{
			Key: job.PartKey(v.Run.ID, i+1), Title: v.title(s.Title), Body: v.Secrets.Outgoing(s.Body, 30_000),
			Assignee: v.Config.Queue.Assignee, Status: todo, Priority: cmp.Or(s.Priority, v.Issue.Priority),
		}
		p, _ := v.Team.Find(s.Persona)
		part.Labels = slices.DeleteFunc([]string{v.Config.Queue.Label, p.Label}, func(label string) bool { return label == "" })
		for _, n := range slices.Compact(slices.Sorted(slices.Values(s.After))) {
			part.After = append(part.After, job.PartKey(v.Run.ID, n))
		}
		v.parts = append(v.parts, part)
	}
	v.card.To = todo
	v.await(job.Parts)
}

// account closes the session in the record. One that never reached the model is taken back.
func (v *verdict) account() {
	s, _ := v.rec.Session(v.Run.ID)
	s.Outcome, s.Seconds, s.Usage = v.outcome, v.Run.Seconds(), v.Run.Usage()
	if v.outcome == job.Unavailable && s.Tokens == 0 && s.Dollars() == 0 {
		v.rec.Sessions = slices.DeleteFunc(slices.Clone(v.rec.Sessions), func(old job.Session) bool { return old.Run == s.Run })
		v.rec.Beats--
		v.rec.Tally.Sessions--
		return
	}
	v.rec = v.rec.With(s)
	v.rec.Tally.Charge(s.Usage)
	if v.Run.Work.Count > 0 {
		v.rec.Tally.Stalls = 0
	}
}
