package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/redact"
)

// MostReply is the longest reply in bytes, which leaves room for a review's points.
const MostReply = 30_000

// RenewTriage returns a triage record with its limits renewed, if a trusted person has written since the last draft.
func RenewTriage(rec job.Record, is job.Issue) job.Record {
	if _, trusted := is.LastWords(); len(rec.Sessions) > 0 && !trusted.At.Before(rec.LastSession().Started.Truncate(time.Second)) {
		rec.Tally = job.Tally{}
	}
	rec.Pending = nil // only this machine writes the record, and its outbox has no such job
	return rec
}

func draft(s *step) { s.makeCard(*s.run.Result()) }

func draftNothing(s *step) {
	s.makeCard(job.Result{Action: job.Nothing, Summary: "Read this one yourself. " + s.noResult()})
}

// makeCard makes the job's only effect, which goes to the inbox.
func (s *step) makeCard(result job.Result) {
	run, is, out := s.run, s.facts.Issue, s.facts.Secrets.Outgoing
	s.rec.DraftedFor = run.Job.Revision.Version()
	latest, _ := is.LastWords()
	d := job.Draft{
		ID: fmt.Sprint(is.Number, run.ID[strings.LastIndexByte(run.ID, '-'):]), Run: run.ID, Created: s.facts.Now, Notified: s.facts.Now, Stage: job.Undecided,
		Ref: run.Job.Ref, IsPull: is.IsPull, Title: is.Title, Author: cmp.Or(latest.Author, is.Body.Author), URL: is.URL, Seen: *run.Job.Revision,
		Latest: fmt.Sprintf("%.2000s", redact.Visible(latest.Text)), Similar: run.Similar,
		Action: result.Action, Actions: run.Job.Choices.Actions, Labels: result.Labels,
		Reason: out(result.Summary, 4000), Reply: out(result.Reply, mostReviewText), Translation: out(result.Translation, MostReply),
	}
	for _, f := range run.Work.Findings {
		f.File, f.Comment, f.Evidence = s.facts.Secrets.String(f.File), out(f.Comment, 5000), out(f.Evidence, 2500)
		d.Points = append(d.Points, f)
	}
	d.Stale = d.Outdated(is)
	s.draft = &d
}

// Approved is what a card writes to GitHub, with the points that it still holds. The reply has been through Outgoing or is the maintainer's own.
func Approved(d job.Draft, cfg *config.Config, secrets *redact.Redactor) (effects []job.Effect, err error) {
	// Another machine's card on the same version has the same key.
	key, reply := "triage/"+d.Seen.Version(), strings.TrimSpace(secrets.String(d.Reply))
	stance, isVerdict := map[job.Action]job.Stance{job.Approve: job.Approving, job.RequestChanges: job.Objecting}[d.Action]
	switch {
	case d.Action == job.Nothing:
		return nil, errors.New("it proposes nothing to send; ignore it, or write a reply")
	case d.Action == job.RequestChanges && reply == "" && len(d.Points) == 0:
		return nil, errors.New("a request for changes needs a reply or a point")
	case isVerdict || len(d.Points) > 0:
		review := layOutReview(secrets, reply, d.Points)
		review.Key, review.Commit, review.Stance = key, d.Seen.Head, cmp.Or(stance, job.Commenting)
		effects = append(effects, job.Effect{Review: &review})
	case reply != "":
		effects = append(effects, job.Effect{Comment: &job.CommentEffect{Key: key, Text: reply}})
	}
	card := job.CardEffect{Add: slices.Clone(d.Labels)}
	if d.Action == job.Queue {
		card.Join, card.To = true, cfg.Status.Todo[0]
		card.Add = slices.DeleteFunc(append(card.Add, cfg.Queue.Label), func(label string) bool { return label == "" })
	}
	if card.Join || len(card.Add) > 0 {
		effects = append(effects, job.Effect{Card: &card})
	}
	if d.Action == job.Close {
		effects = append(effects, job.Effect{Close: true})
	}
	if len(effects) == 0 {
		return nil, errors.New("it has nothing to send; ignore it, or write a reply")
	}
	return effects, nil
}
