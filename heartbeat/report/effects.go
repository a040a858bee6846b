// Package report decides what follows from a job: the issue's next record, and
// the writes to GitHub that it holds as pending. It does no I/O.
package report

import (
	"slices"
	"time"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/internal/redact"
	"hb/persona"
)

// Facts are all that Effects knows.
type Facts struct {
	Run     job.Run
	Issue   job.Issue  // read after the job; zero if it has been deleted
	Record  job.Record // as it stands under the lease
	Config  *config.Config
	Team    persona.Team
	Secrets *redact.Redactor
	Now     time.Time
}

// verdict is what a job comes to, before it is put into words and writes.
type verdict struct {
	Facts
	rec     job.Record
	outcome job.Outcome
	wait    job.Wait
	card    job.CardEffect
	pull    bool
	parts   []job.PartEffect

	silent  bool   // post no comment
	note    string // hb's own account of what happened
	ask     string // what the people on the board must do
	mention bool
}

// Opening shows on GitHub that a session has begun.
func Opening(j job.Job, cfg *config.Config) []job.Effect {
	switch {
	case j.Held():
		return nil
	case j.Summons != nil:
		return []job.Effect{{React: j.Summons.Post}}
	}
	return []job.Effect{{Card: &job.CardEffect{
		Add: []string{cfg.Labels.Working}, Remove: []string{cfg.Labels.Blocked, cfg.Labels.Plan},
		From: j.Column, To: cfg.Status.InProgress,
	}}}
}

// Effects returns the record as it is to stand after the job, with the job's writes pending.
func Effects(f Facts) job.Record {
	v := &verdict{Facts: f, rec: f.Record, wait: f.Record.Wait}
	v.card.Remove = []string{f.Config.Labels.Working}
	var source job.Source
	switch j := f.Run.Job; {
	case j.Held():
		effects := v.triage()
		v.rec.Pending = &job.Delivery{Run: f.Run.ID, Source: job.FromTriage, Outcome: v.outcome, Effects: effects}
		return v.rec
	case j.Summons != nil:
		source = job.FromSummons
		v.summons()
	case j.Chore != "":
		v.chore()
	default:
		v.session()
	}
	if v.card.To != "" {
		v.rec.Column = v.card.To
	}
	v.rec.Wait = v.wait
	v.rec.Pending = &job.Delivery{Run: f.Run.ID, Source: source, Outcome: v.outcome, Branch: f.Run.Job.Branch}
	if f.Issue.ID != "" {
		v.rec.Pending.Effects = v.effects()
	}
	return v.rec
}

// effects puts the status last, so that a card never shows more than has happened.
func (v *verdict) effects() []job.Effect {
	var effects []job.Effect
	if v.pull {
		effects = append(effects, job.Effect{Pull: v.pullRequest()})
	}
	for _, part := range v.parts {
		effects = append(effects, job.Effect{Part: &part})
	}
	switch {
	case v.silent:
	case v.Run.Job.Summons != nil:
		return append(effects, v.answer())
	default:
		effects = append(effects, job.Effect{Comment: &job.CommentEffect{Key: v.Run.ID, Text: v.comment()}})
	}
	v.card.Remove = slices.DeleteFunc(v.card.Remove, func(label string) bool { return job.HasName(v.card.Add, label) })
	return append(effects, job.Effect{Card: &v.card})
}

func (v *verdict) await(what job.Awaited) { v.wait = job.Wait{For: what, Key: v.Run.ID} }

func (v *verdict) retryAt(at time.Time) { v.wait = job.Wait{For: job.Timer, Until: at} }

// block hands the issue to the people on the board.
func (v *verdict) block(ask string) {
	v.ask, v.mention, v.silent = ask, true, false
	v.card.Add = append(v.card.Add, v.Config.Labels.Blocked)
	v.card.To = v.Config.Status.InProgress
	v.rec.Asked = nil // the answer goes to the persona that does the work
	v.await(job.Answer)
}

// parkAtLimit blocks an issue that would otherwise be given a session that it may not have.
func (v *verdict) parkAtLimit() {
	if limit := v.Config.Limits.Issue.Reached(v.rec.Tally); limit != "" && (v.wait.For == "" || v.wait.For == job.Timer) {
		v.block("hb has stopped working on this issue: " + limit + ". Reply with what should change, and it carries on with its limits renewed.")
	}
}

// finish moves the card to Done. A part is always closed, because its parent waits for that.
func (v *verdict) finish() {
	_, isPart := v.Issue.SplitBy()
	v.card.To, v.card.Close = v.Config.Status.Done, v.Config.CloseOnDone || isPart
	v.await(job.Reply)
}
