// Package flow holds the life of an issue: its phases, and what each event leads
// to. Table is the one place that says so. Wake and Owed tell what has happened
// to an issue, and Start and Finish apply the table to a job. It does no I/O.
package flow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/persona"
)

// Facts are all that is known of an issue.
type Facts struct {
	Config  *config.Config
	Team    persona.Team
	Secrets *redact.Redactor // needed only by Finish
	Issue   job.Issue        // zero if it has been deleted
	Record  job.Record
	Now     time.Time
	// Forced means that a person has named the issue, so that it waits for no timer.
	Forced bool
	// Bases are those on which this machine has seen verify fail.
	Bases []job.BaseState
	Day   []job.Session // needed only by Finish, after a split
}

// A step is one job's way through the table, before it is put into words and writes.
type step struct {
	facts Facts
	run   job.Run
	rec   job.Record // as it is becoming

	outcome job.Outcome
	notice  job.Notice

	card   job.CardEffect
	pull   bool // the result proposes the work
	parts  []job.PartEffect
	onPull []job.Effect // the other writes to the pull request
	draft  *job.Draft

	key     string // of the report, if that is not the run's
	speaks  bool   // there is a report
	note    string // hb's own account of what happened
	ask     string // what people must do
	mention bool   // the people on the board
}

// PhaseOf is the phase of an issue, also of one that has no record yet.
func PhaseOf(rec job.Record) job.Phase { return cmp.Or(rec.Phase, job.PhaseQueued) }

func find(kind job.Kind, phase job.Phase, event Event) (Row, bool) {
	for _, row := range Table(kind) {
		if row.On == event && (row.From == nil || slices.Contains(row.From, phase)) {
			return row, true
		}
	}
	return Row{}, false
}

// apply follows the table's row for an event.
func (s *step) apply(kind job.Kind, event Event) error {
	row, found := find(kind, PhaseOf(s.rec), event)
	if !found {
		return fmt.Errorf("hb has no rule for the event %q in the phase %q of a %s job; please report this", event, PhaseOf(s.rec), kind)
	}
	wasLanding := s.rec.Phase == job.PhaseLanding
	if row.To != "" {
		s.rec.Phase, s.rec.Report, s.rec.Until = row.To, s.run.ID, time.Time{}
	}
	switch row.Reason {
	case "":
	case fulfilled:
		s.rec.Reason = ""
	default:
		s.rec.Reason = row.Reason
	}
	s.outcome = cmp.Or(s.outcome, row.Outcome) // a limit that follows a session does not change how that ended
	s.notice.Kind = row.Notice
	if row.do != nil {
		row.do(s)
	}
	if wasLanding && s.rec.Phase != job.PhaseLanding {
		s.endConsent()
	}
	return nil
}

// Start returns the record as it stands once a job has the lease. Taking the
// lease counts a session, so that one that dies unreported still counts.
func Start(rec job.Record, run job.Run, budget float64) (job.Record, error) {
	j := run.Job
	if !j.NeedsSession() {
		return rec, nil
	}
	s := &step{run: run, rec: rec.With(job.Session{Run: run.ID, Kind: j.Kind, Reason: j.Reason, Persona: j.Persona, Harness: j.Harness, Started: run.Started, Budget: budget})}
	s.rec.Beats++
	err := s.apply(j.Kind, SessionStarted)
	return s.rec, err
}

// Opening shows on GitHub that a session has begun.
func Opening(j job.Job, cfg *config.Config) []job.Effect {
	switch {
	case j.Kind.MovesCard():
		return []job.Effect{{Card: &job.CardEffect{
			Add: []string{cfg.Labels.Working}, Remove: []string{cfg.Labels.Blocked, cfg.Labels.Plan},
			From: j.Column, To: cfg.Status.InProgress,
		}}}
	case j.Summons != nil:
		return []job.Effect{{React: j.Summons.Post}}
	}
	return nil
}

// Spent returns the record with what a running session has used so far.
func Spent(rec job.Record, run string, used job.Usage) job.Record {
	session, counted := rec.Session(run)
	if !counted {
		return rec
	}
	session.Usage = used
	return rec.With(session)
}

// Finish returns the record as it is to stand after a job, with the job's writes
// pending. The facts hold the issue as read after the job, and the record under its lease.
func Finish(f Facts, run job.Run) (job.Record, error) {
	j := run.Job
	s := &step{facts: f, run: run, rec: f.Record}
	s.card = job.CardEffect{From: j.Column, Remove: []string{f.Config.Labels.Working}}
	if j.NeedsSession() && j.Kind.MovesCard() {
		s.card.From, s.card.To, s.speaks = f.Config.Status.InProgress, f.Config.Status.InProgress, true
	}
	if heard := run.Heard; heard != nil {
		s.rec.Heard, s.rec.Reviewed = heard.Issue, heard.Pull
	}
	s.reply()
	s.noteStack()
	if err := s.apply(j.Kind, endingOf(f, run)); err != nil {
		return f.Record, err
	}
	if j.NeedsSession() {
		s.account()
	}
	s.notePush()
	s.countChecks()
	if err := s.followChecks(); err != nil {
		return f.Record, err
	}
	if s.wouldPassLimit() {
		if err := s.apply(j.Kind, LimitReached); err != nil {
			return f.Record, err
		}
	}
	if s.notice.Kind == job.NoticePull && j.Kind.MovesCard() && parentRecord(f).Phase == job.PhaseSplit {
		s.notice = job.Notice{} // the parent tells of all its parts at once
	}
	if !j.NeedsSession() && s.notice.Kind != "" {
		s.notice.Message = cmp.Or(s.notice.Message, s.ask)
	}
	if s.card.To != "" {
		s.rec.Column = s.card.To
	}
	s.rec.Pending = &job.Delivery{Run: run.ID, Kind: j.Kind, Outcome: s.outcome, Branch: j.Branch}
	if f.Issue.ID != "" {
		s.rec.Pending.Effects, s.rec.Pending.Notice = s.effects(), s.notice
	}
	return s.rec, nil
}

// wouldPassLimit reports whether the issue is in line for a session that it may not have.
// A card that a person has put aside is left alone, and a model's outage is no reason to block.
func (s *step) wouldPassLimit() bool {
	j := s.run.Job
	_, inLine := find(j.Kind, PhaseOf(s.rec), LimitReached)
	counted := j.NeedsSession() && s.card.To != "" && (s.outcome != job.Unavailable || s.run.Misfit != nil) || s.outcome == job.Failed && s.facts.Issue.Open
	return inLine && counted && s.facts.Config.Limits.Issue.Reached(s.rec.Tally) != ""
}

// account closes the session in the record. One that never reached the model is taken back.
// A summons is a person's own request, so it does not count against the issue's limits.
func (s *step) account() {
	session, _ := s.rec.Session(s.run.ID)
	session.Outcome, session.Seconds, session.Usage = s.outcome, s.run.Seconds(), s.run.Usage()
	tally := s.rec.Tally
	if s.outcome == job.Unavailable && session.Tokens == 0 && session.Dollars() == 0 {
		s.rec.Sessions = slices.DeleteFunc(slices.Clone(s.rec.Sessions), func(old job.Session) bool { return old.Run == session.Run })
		s.rec.Beats--
		tally.Sessions -= counted(s.run.Job)
	} else {
		s.rec = s.rec.With(session)
		tally.Charge(session.Usage)
	}
	if s.run.Work.Count > 0 {
		tally.Stalls = 0
	}
	if s.run.Job.Summons == nil {
		s.rec.Tally = tally
	}
}

// notePush keeps what the record says of the issue's branch true.
func (s *step) notePush() {
	j, work := s.run.Job, s.run.Work
	pushed := work.Target == s.rec.Branch(j.Ref.Number)
	if pushed {
		s.rec.Base = j.Base
	}
	if s.rec.Proposal == nil || !pushed && !s.pull {
		return
	}
	p := s.proposal()
	p.Stacked = p.Stacked || s.rec.Stack != nil
	if pushed || s.run.Verify != nil {
		p.Verified = s.verifiedAt()
	}
	if j.Access == job.Write && p.Seen.Commit != work.Head && (j.Chore != job.Update || p.Update.To != work.Head) {
		s.outdateAsks()
		p.Seen = job.Sighting{Commit: work.Head, Was: work.Onto}
	} else if j.Access == job.Write && pushed { // a clean update is the same change, so consent on its way still covers it
		p.Seen.Commit, p.Seen.Was = work.Head, work.Onto
	}
}

// noteStack records what the branch is built on, once that is so on GitHub.
func (s *step) noteStack() {
	run := s.run
	if run.Restacked != nil && run.Launched && run.Work.Refused == "" {
		s.rec.Stack, s.rec.Misfit = run.Restacked.Stack, nil
	}
}

// proposal returns the record's for changing. The facts keep theirs.
func (s *step) proposal() *job.Proposal {
	s.rec.Proposal = new(*s.rec.Proposal)
	return s.rec.Proposal
}

// effects puts the card last, so that it never shows more than has happened.
func (s *step) effects() []job.Effect {
	j := s.run.Job
	var effects []job.Effect
	if s.draft != nil {
		effects = append(effects, job.Effect{Draft: s.draft})
	}
	if s.pull || s.rec.Proposal != nil && s.facts.Issue.Pull != nil && s.run.Launched && j.Branch == s.rec.Branch(j.Ref.Number) {
		effects = append(effects, job.Effect{Pull: s.pullRequest()})
	}
	effects = append(effects, s.onPull...)
	for _, part := range s.parts {
		effects = append(effects, job.Effect{Part: &part})
	}
	// Work that no push can carry must be named, even where there is nothing else to say.
	if s.speaks || j.NeedsSession() && j.Kind.MovesCard() && s.run.Work.Note != "" {
		effects = append(effects, s.report())
	}
	if j.Kind.MovesCard() {
		s.card.Remove = slices.DeleteFunc(s.card.Remove, func(label string) bool { return job.HasName(s.card.Add, label) })
		effects = append(effects, job.Effect{Card: &s.card})
	}
	return effects
}

// Delivered returns the record once its pending effects have been made, or GitHub
// has refused one of them. The issue is as those effects left it.
func Delivered(rec job.Record, is job.Issue, refusal error, now time.Time) job.Record {
	pending := *rec.Pending
	rec.Pending, rec.Lease = nil, nil
	if refusal != nil {
		pending.Refusals++
		pending.Refused = refusal.Error()
		rec.Pending = &pending
	}
	// Other jobs leave the card alone, so what people did to it meanwhile is still news.
	if pending.Kind.MovesCard() || refusal != nil {
		rec.Touched = now
	}
	if rec.Proposal != nil && is.Pull != nil && !is.IsPull {
		rec.Proposal = new(*rec.Proposal)
		rec.Proposal.ID, rec.Proposal.Number = is.Pull.ID, is.Pull.Number
		if seen := &rec.Proposal.Seen; seen.At.IsZero() && seen.Commit != "" {
			seen.At = now
		}
	}
	return rec
}
