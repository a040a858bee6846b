package flow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"hb/internal/job"
	"hb/internal/retry"
)

// This file holds what the board's rows do, besides changing the phase.

// renewLimits follows a person's word: the limits on an issue count only what hb does by itself.
func renewLimits(s *step) { s.rec.Tally = job.Tally{} }

func approvePlan(s *step) {
	s.rec.PlanApproved = true
	renewLimits(s)
}

func carryOn(s *step) {
	if s.rec.Beats > 0 {
		s.rec.Reason = cmp.Or(s.rec.Reason, job.Continue)
	}
	renewLimits(s)
}

func countRound(s *step) { s.rec.Tally.Rounds++ }

func countStall(s *step) { s.rec.Tally.Stalls++ }

func countSession(s *step) {
	s.rec.Tally.Sessions += counted(s.run.Job)
	s.rec.Held = nil
}

// counted is what a session adds to `limits.issue.sessions`. Reviews have a limit of their own.
func counted(j job.Job) int {
	if j.Reason == job.Reviewing {
		return 0
	}
	return 1
}

// leaveCard leaves the card where a person has put it.
func leaveCard(s *step) {
	cause := job.CardMoved
	if !s.facts.Issue.Open {
		cause = job.IssueClosed
	}
	s.card.To, s.rec.Column = "", ""
	s.note = fmt.Sprintf("hb stopped, because %s during the session.", cause)
}

// putCardBack says nothing on the issue, which is not at fault. The pause tells the operator.
func putCardBack(s *step) {
	s.speaks, s.card.To, s.rec.Until = false, s.run.Job.Column, s.facts.Now
}

// block hands the issue to the people on the board.
func (s *step) block(ask string) {
	s.ask, s.mention, s.speaks = ask, true, true
	s.card.Add = append(s.card.Add, s.facts.Config.Labels.Blocked)
	s.card.To = s.facts.Config.Status.InProgress
	s.rec.Consultation = nil // the answer goes to the persona that does the work
}

func askPeople(s *step) { s.block("Reply here, and hb carries on.") }

func askAboutPush(s *step) { s.block("Reply when that is settled, and hb carries on.") }

func waitAfterStop(s *step) {
	s.block("Reply, or remove the label, and hb carries on.")
	s.note, s.mention = "A person stopped this session.", false
}

func sayCutShort(s *step) {
	s.note = fmt.Sprintf("The session was cut short, because %s. A later beat carries on.", s.run.Stop)
}

func backOff(s *step) {
	s.rec.Tally.Failures++
	s.rec.Until = s.facts.Now.Add(retry.Backoff(s.rec.Tally.Failures, 5*time.Minute, 2*time.Hour))
	s.note = s.noResult()
}

// retryAtOnce is for a session that hb died under. That is no fault of the issue, unless it keeps happening.
func retryAtOnce(s *step) {
	backOff(s)
	s.speaks, s.rec.Until = false, s.facts.Now
}

func (s *step) noResult() string {
	return "The session gave no result: " + s.facts.Secrets.Outgoing(s.run.Attempt.Detail, 2000)
}

func askForApproval(s *step) {
	s.rec.PlanApproved, s.mention = false, true
	s.ask = "Reply `/hb approve` to start the work. Any other reply revises the plan."
	s.card.Add = append(s.card.Add, s.facts.Config.Labels.Plan)
}

func handOver(s *step) {
	result := s.run.Result()
	for _, p := range s.facts.Team {
		switch {
		case p.Label == "":
		case p.Name == result.Persona:
			s.card.Add = append(s.card.Add, p.Label)
		default:
			s.card.Remove = append(s.card.Remove, p.Label)
		}
	}
	s.card.To, s.card.Priority = s.facts.Config.Status.Todo[0], result.Priority
	s.note = "Handed to `" + result.Persona + "`."
	s.rec.PlanApproved = false
	s.rec.Tally.Handovers++
}

func consult(s *step) {
	p, _ := s.facts.Team.Find(s.run.Job.Persona)
	c := job.Consultation{From: p.Name, To: p.EscalatesTo}
	if earlier := s.rec.Consultation; earlier != nil {
		c.From = earlier.From
	}
	s.rec.Consultation, s.note = &c, "Asked `"+c.To+"`."
	s.rec.Tally.Handovers++
}

func handBack(s *step) {
	s.note = "Handed back to `" + s.rec.Consultation.From + "`."
	s.rec.Consultation = nil
}

func createParts(s *step) {
	cfg, todo := s.facts.Config, s.facts.Config.Status.Todo[0]
	for i, task := range s.run.Result().Subtasks {
		part := job.PartEffect{
			Key: job.PartKey(s.run.ID, i+1), Title: s.title(task.Title), Body: s.facts.Secrets.Outgoing(task.Body, 30_000),
			Assignee: cfg.Queue.Assignee, Status: todo, Priority: cmp.Or(task.Priority, s.facts.Issue.Priority),
		}
		p, _ := s.facts.Team.Find(task.Persona)
		part.Labels = slices.DeleteFunc([]string{cfg.Queue.Label, p.Label}, func(label string) bool { return label == "" })
		for _, n := range slices.Compact(slices.Sorted(slices.Values(task.After))) {
			part.After = append(part.After, job.PartKey(s.run.ID, n))
		}
		s.parts = append(s.parts, part)
	}
	s.card.To, s.note = todo, s.shortfall(len(s.parts))
	s.rec.Epic.Landed = false
}

func askAboutPull(s *step) {
	askAboutPush(s)
	s.rec.Proposal = nil
}

func leaveForReview(s *step) {
	s.card.To = s.facts.Config.Status.Review()
	if s.run.Work.Changed == 0 {
		s.note = "The session changed no files, so there is no pull request."
	}
}

// moveToDone always closes a part of a split, because its parent waits for that, and a parent whose parts have left nothing to do.
func moveToDone(s *step) {
	_, isPart := s.facts.Issue.SplitBy()
	partsDone := s.run.Job.Reason == job.PartsClosed || s.rec.Epic.Landed && s.facts.Issue.OpenChildren == 0
	s.card.To, s.card.Close = s.facts.Config.Status.Done, s.facts.Config.CloseOnDone || isPart || partsDone
}

func joinBoard(s *step) { s.card.Join, s.card.To = true, s.facts.Config.Status.Todo[0] }

func restoreColumn(s *step) { s.card.From, s.card.To = s.rec.Column, s.rec.Column }

func requeueParts(s *step) {
	for _, part := range strandedParts(s.facts) {
		s.parts = append(s.parts, job.PartEffect{Key: part.Body.Key, Title: part.Title, Status: s.facts.Config.Status.Todo[0]})
	}
}

func reopen(s *step) {
	s.card.Reopen, s.card.WhenClosed, s.card.To = true, true, s.facts.Config.Status.InProgress
}

func askToVouch(s *step) {
	s.speaks, s.mention, s.key = true, true, EditKey(s.rec)
	s.notice.Message = "Someone without write access has changed the title or description."
	s.ask = s.notice.Message + " Read it, and hb carries on once you move the card to " + s.facts.Config.Status.Todo[0] + " again, or add its label again."
}

// EditKey marks the one comment about an outsider's edits since hb last accepted the request.
func EditKey(rec job.Record) string { return "edited/" + rec.Accepted }

func park(s *step) {
	limit := s.facts.Config.Limits.Issue.Reached(s.rec.Tally)
	s.block("hb has stopped working on this issue: " + limit + ". Reply with what should change, and it carries on with its limits renewed.")
	s.notice.Message = limit
	if !s.run.Job.NeedsSession() {
		s.leaveIfPutAside()
	}
}

// closeDeadSession marks a session as failed whose runner has died. It may have died during a job without one.
func closeDeadSession(s *step) {
	dead, found := s.rec.Unfinished()
	if !found {
		return
	}
	dead.Outcome = job.Failed
	dead.Usage = dead.AtLeast(dead.Budget) // nobody knows what it spent after its runner was last heard from
	s.rec, s.outcome = s.rec.With(dead), job.Failed
}

// countDeadSession counts it against the issue too. The next one may start at once.
func countDeadSession(s *step) {
	closeDeadSession(s)
	s.rec.Tally.Failures++
	s.rec.Tally.Charge(s.rec.LastSession().Usage)
	s.rec.Until = s.facts.Now
}

// retireBranch makes later work start afresh, on a new branch.
func retireBranch(s *step) {
	s.card.Remove = append(s.card.Remove, s.facts.Config.Labels.Blocked, s.facts.Config.Labels.Plan)
	if pull := s.facts.Issue.Pull; pull != nil && (pull.Merged || s.rec.Phase == job.PhaseDone) {
		s.rec.Landed = &job.Landed{Pull: pull.Number, Branch: s.run.Job.Branch}
		if s.rec.Stack != nil {
			s.rec.Landed.Contained = s.rec.Stack.Layers
		}
	}
	s.rec.Generation++
	s.rec.Base, s.rec.Stack, s.rec.Misfit = "", nil, nil
	s.rec.Proposal, s.rec.PlanApproved, s.rec.Consultation, s.rec.Held = nil, false, nil, nil
	renewLimits(s)
}

func complete(s *step) {
	retireBranch(s)
	moveToDone(s)
	s.card.WhenClosed = true
	if base := s.run.Merge.VerifiedOn; base != "" {
		s.speaks, s.note = true, fmt.Sprintf("Others kept moving the base. The merge was verified with its commit %.7s, and was clean with the later ones.", base)
	}
	if is := s.facts.Issue; is.Pull != nil && is.Pull.Base != "" && is.Pull.Base != is.Home.DefaultBranch {
		s.card.Close = true // GitHub closes an issue only on a merge into the default branch
	}
	if !s.inStartedColumn() {
		s.card.From = s.rec.Column // so that a person's move stands
	}
}

func askWhatRemains(s *step) {
	retireBranch(s)
	s.block("The pull request was merged, but it no longer closes this issue. Reply with what remains and hb carries on, or close this issue.")
	s.leaveIfPutAside()
}

func askAfterClose(s *step) {
	retireBranch(s)
	s.block("The pull request was closed without being merged. Reply with what should be different and hb starts again on a new branch, or close this issue.")
	s.leaveIfPutAside()
}

func (s *step) inStartedColumn() bool {
	return job.HasName(s.facts.Config.Status.Started(), s.facts.Issue.Status)
}

func (s *step) leaveIfPutAside() {
	if !s.inStartedColumn() && !s.facts.Config.Status.IsTodo(s.facts.Issue.Status) {
		s.card.To = ""
	}
}
