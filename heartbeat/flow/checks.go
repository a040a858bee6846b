package flow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
)

// This file follows the checks of a pull request, one by one.

const (
	checksPatience = time.Hour       // for checks to start and finish
	rerunPatience  = 2 * time.Minute // for jobs to show that they run again
)

// hasNewFailure reports whether a check has failed that no session has been shown.
func hasNewFailure(f Facts) bool {
	rec, pull := f.Record, f.Issue.Pull
	return slices.ContainsFunc(pull.ChecksIn(job.CheckFailed), func(c job.Check) bool {
		named := func(seen job.SeenFailure) bool { return seen.Name == c.Name }
		return pull.Head != rec.Checked || len(rec.Failed) > 0 && !slices.ContainsFunc(rec.Failed, named)
	})
}

// seeFailures returns the record with the checks that fail now noted as shown.
func seeFailures(rec job.Record, pull *job.Pull) job.Record {
	for _, c := range pull.ChecksIn(job.CheckFailed) {
		if rec.Checked != pull.Head {
			rec.Checked, rec.Failed = pull.Head, nil
		}
		rec.Failed = slices.DeleteFunc(slices.Clone(rec.Failed), func(seen job.SeenFailure) bool { return seen.Name == c.Name })
		rec.Failed = append(rec.Failed, job.SeenFailure{Name: c.Name, ID: c.ID})
	}
	return rec
}

// checksEvent is what the checks lead to now, or "" if they lead to nothing or a session comes first.
func checksEvent(f Facts) Event {
	pull := f.Issue.Pull
	_, stopped := lastStop(f)
	if f.Record.Proposal == nil || pull == nil || !pull.Open || stopped || !wakesInColumn(f) || len(wakers(f)) > 0 {
		return ""
	}
	switch f.Record.Phase {
	case job.PhaseChecking:
		event, _ := checksStep(f)
		return event
	case job.PhaseReady, job.PhaseLanding:
		// The checks of hb's last push show first, so that those that a draft skips can be told from the others.
		p := f.Record.Proposal
		begun := len(pull.Checks) > 0 || !p.Expected.Some() || !f.Now.Before(p.Since.Add(job.Lateness))
		if p.Draft && f.Record.Stack == nil && begun && !showsOldHead(f) {
			return UndraftDue
		}
	case job.PhaseAsking:
		askedAboutThem := f.Record.Reason == job.ChecksFail && f.Record.Proposal.Rerun != ""
		if askedAboutThem && len(pull.Checks) > 0 && len(pull.ChecksIn(job.CheckFailed))+len(pull.ChecksIn(job.CheckRunning)) == 0 {
			return Recovered
		}
	}
	return ""
}

// checksStep is the next event of the phase checking, or what that waits for.
func checksStep(f Facts) (Event, *job.Skip) {
	p, pull := f.Record.Proposal, f.Issue.Pull
	if p == nil || pull == nil {
		return "", nil
	}
	wait := func(why string, until time.Time) (Event, *job.Skip) {
		return "", job.Waiting.Because("its pull request waits for its checks: %s", why).LookAgainAt(until)
	}
	deadline := p.Since.Add(checksPatience)
	patient, failed := f.Now.Before(deadline), pull.ChecksIn(job.CheckFailed)
	running, awaited := pull.ChecksIn(job.CheckRunning), awaitedChecks(f)
	switch {
	case len(running) > 0 && patient:
		return wait(describe(running, "has not finished")[0], deadline)
	case len(failed) > 0 && p.Rerun != pull.Head && slices.ContainsFunc(failed, mayRerun):
		return RerunDue, nil
	case len(failed) > 0 && p.Rerun == pull.Head && !hasRunAgain(f, failed) && f.Now.Before(p.Since.Add(rerunPatience)):
		return wait("hb has asked for the failed jobs to run again", f.Now) // a second failure looks like the first to the survey
	case len(failed) > 0:
		return StillFailing, nil
	case p.Draft && f.Record.Stack == nil:
		return UndraftDue, nil
	case len(awaited) > 0 && patient:
		return wait(awaited[0], deadline)
	case p.Expected.Drafts && f.Now.Before(p.Undrafted.Add(job.Lateness)):
		return wait("more may start now that it is no draft", p.Undrafted.Add(job.Lateness))
	}
	return ChecksPassed, nil
}

func mayRerun(c job.Check) bool { return c.MayRerun }

func hasRunAgain(f Facts, failed []job.Check) bool {
	return slices.ContainsFunc(failed, func(c job.Check) bool {
		return !slices.Contains(f.Record.Failed, job.SeenFailure{Name: c.Name, ID: c.ID})
	})
}

// awaitedChecks says what has yet to pass, apart from the checks that have failed.
func awaitedChecks(f Facts) []string {
	p, pull := f.Record.Proposal, f.Issue.Pull
	awaited := slices.Concat(describe(pull.ChecksIn(job.CheckRunning), "has not finished"), describe(pull.ChecksIn(job.CheckCancelled), "was cancelled"))
	// GitHub does not say why a check was skipped. If there are workflows and none knows of drafts, that was not the reason.
	if p.Expected.Drafts || !p.Expected.Workflows {
		skipped := slices.DeleteFunc(pull.ChecksIn(job.CheckSkipped), func(c job.Check) bool { return !slices.Contains(p.Skipped, c.ID) })
		awaited = append(awaited, describe(skipped, "was skipped while it was a draft")...)
	}
	if p.Draft && p.Expected.Drafts && f.Record.Stack != nil { // the checks that a draft does not get hold up only its landing
		return awaited
	}
	for _, name := range p.Expected.Required {
		// A check without a job's name stands for all.
		if !slices.ContainsFunc(pull.Checks, func(c job.Check) bool { return cmp.Or(c.Job, name) == name }) {
			awaited = append(awaited, code(name)+" is required, and has not started")
		}
	}
	if len(pull.Checks)+len(awaited) == 0 && p.Expected.Some() {
		awaited = append(awaited, "none has started")
	}
	return awaited
}

func describe(checks []job.Check, state string) (said []string) {
	for _, c := range checks {
		said = append(said, code(c.Name)+" "+state)
	}
	return said
}

func checksStatus(f Facts) string {
	switch awaited := awaitedChecks(f); {
	case len(awaited) > 0:
		return f.Secrets.Outgoing("**hb stopped waiting for the checks** after an hour: "+strings.Join(awaited, "; ")+".", 2000)
	case f.Record.Stack != nil && f.Record.Proposal.Expected.Drafts:
		return "No check has failed. Those that a draft does not get run when the parts below it are merged."
	case len(f.Issue.Pull.Checks) > 0:
		return "The checks have passed."
	}
	return "It has no checks."
}

// now is the facts with the record as it is becoming.
func (s *step) now() Facts {
	f := s.facts
	f.Record = s.rec
	return f
}

// followChecks takes the steps that are already due, which saves a beat for each. After a push, what was read of the checks is out of date.
func (s *step) followChecks() error {
	for s.rec.Phase == job.PhaseChecking && s.run.Job.Kind.MovesCard() && s.run.Work.Target == "" && s.facts.Issue.Open {
		event := checksEvent(s.now())
		if event == "" {
			break
		}
		if err := s.apply(job.BoardJob, event); err != nil {
			return err
		}
	}
	return nil
}

// expect notes what the job has found out about the checks to come.
func (s *step) expect() {
	expected := s.run.Expected
	expected.Earlier = s.rec.Proposal.Expected.Earlier
	s.proposal().Expected = expected
}

// countChecks remembers that a head had checks, so that the next is expected to.
func (s *step) countChecks() {
	if pull := s.facts.Issue.Pull; pull != nil && len(pull.Checks) > 0 && s.rec.Proposal != nil {
		s.proposal().Expected.Earlier = len(pull.Checks)
	}
}

func rerun(s *step) {
	p, head := s.proposal(), s.facts.Issue.Pull.Head
	p.Rerun, p.Since = head, s.facts.Now
	s.onPull = append(s.onPull, job.Effect{Rerun: head})
	s.addNote("The branch has not changed, so hb runs the failed jobs once more.")
}

func askAboutChecks(s *step) {
	f := s.now()
	failed := f.Issue.Pull.ChecksIn(job.CheckFailed)
	state := "fails, and hb could not run it again"
	if hasRunAgain(f, failed) {
		state = "has failed again"
	}
	s.proposal().Rerun = f.Issue.Pull.Head
	s.notice.Message = f.Secrets.Outgoing(strings.Join(describe(failed, state), "; "), 2000) + "."
	s.addNote("**The pull request is not ready.** The agent found nothing to change for its checks. " + s.notice.Message)
	s.block("hb carries on when they pass, or when you reply.")
}

func unblock(s *step) {
	s.card.Remove = append(s.card.Remove, s.facts.Config.Labels.Blocked)
	s.proposal().Since = s.facts.Now
}

func undraft(s *step) {
	s.markReady()
	p := s.proposal()
	p.Undrafted, p.Skipped = s.facts.Now, nil
	if len(s.facts.Issue.Pull.ChecksIn(job.CheckRunning)) == 0 { // otherwise it has waited its hour already
		p.Since = s.facts.Now
	}
	for _, c := range s.facts.Issue.Pull.ChecksIn(job.CheckSkipped) {
		p.Skipped = append(p.Skipped, c.ID)
	}
}
