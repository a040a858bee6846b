package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
	"hb/templates"
)

// report goes where the job was asked for: on the issue, or to a summons as a comment or a review.
func (s *step) report() job.Effect {
	j := s.run.Job
	switch {
	case j.Summons == nil:
		return job.Effect{Comment: &job.CommentEffect{Key: cmp.Or(s.key, s.run.ID), Text: s.comment(), Subject: s.reportSubject()}}
	case !j.Choices.Review || s.outcome != job.Done:
		return job.Effect{Comment: &job.CommentEffect{Key: j.Summons.Key(), Text: s.comment(), Subject: j.Summons.Subject, Thread: j.Summons.Thread}}
	}
	return job.Effect{Review: s.review(j.Summons.Key())}
}

func (s *step) review(key string) *job.ReviewEffect {
	summary, footer := s.facts.Secrets.Outgoing(s.run.Result().Summary, mostReviewText), "\n\n<sub>"+s.footer()+"</sub>"
	if denied := s.run.Attempt.DeniedNote(); denied != "" {
		summary += "\n\n" + s.facts.Secrets.Outgoing(denied, 1000)
	}
	review := layOutReview(s.facts.Secrets, summary, s.run.Work.Findings)
	review.Body, review.Whole = review.Body+footer, review.Whole+footer
	review.Key, review.Commit, review.Stance = key, s.run.Work.Start, job.Commenting
	return &review
}

func (s *step) addNote(note string) { s.note = strings.TrimSpace(s.note + "\n\n" + note) }

// notes are hb's own account of the job.
func (s *step) notes() string {
	out := s.facts.Secrets.Outgoing
	notes := []string{out(s.run.Job.Note, 1000)}
	if summons := s.run.Job.Summons; summons != nil {
		notes = append(notes, summons.Note)
	}
	if s.run.VerifyFixed {
		notes = append(notes, "`verify` changed files of this work, as a formatter does, and hb committed that.")
	}
	notes = append(notes, out(s.run.Attempt.DeniedNote(), 1000), s.note, out(s.run.Work.Refused, 2000), out(s.run.Work.Note, 4000))
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "\n\n")
}

// comment is the report's text. The limits on its parts add up to less than GitHub's on the whole.
func (s *step) comment() string {
	run, out := s.run, s.facts.Secrets.Outgoing
	page := templates.Report{Outcome: string(s.outcome), Note: s.notes(), Ask: s.ask, Mention: s.mentions()}
	if run.Job.NeedsSession() {
		page.Beat, page.Purpose, page.Footer = s.rec.Beats, run.Job.Reason.Purpose(), s.footer()
		page.Trigger = s.triggerToExplain()
	}
	if run.Job.NeedsSession() && s.rec.Phase == job.PhaseRetrying && s.rec.Report == run.ID {
		page.Ask = "hb tries again after " + s.rec.Until.UTC().Format("15:04 MST") + "."
	}
	if r := run.Result(); r != nil && run.Job.NeedsSession() {
		page.Summary, page.NextSteps = out(r.Summary, 12_000), out(list(r.NextSteps), 4000)
		switch r.Outcome {
		case job.Blocked, job.Escalate:
			page.Question = out(r.Question, 4000)
		case job.Plan:
			page.Plan = out(r.Plan, 28_000)
		}
	}
	var lines []string
	for _, part := range s.parts {
		lines = append(lines, part.Title)
	}
	page.Parts = out(list(lines), 3000)

	if work := run.Work; work.Count > 0 {
		lines = nil
		for _, c := range work.Commits {
			lines = append(lines, fmt.Sprintf("%.7s %s", c.ID, c.Subject))
		}
		if more := work.Count - len(work.Commits); more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		page.Commits, page.Branch = out(list(lines), 4000), work.Target
	}
	if s.pull {
		page.Pull = job.PullLink
	}
	if run.BaseFails == nil { // the base's own output is in the note
		page.Verify = s.verified()
	}
	if len(run.RefusedHosts) > 0 {
		page.Sandbox = out(s.facts.Config.Sandbox.Refusal(run.RefusedHosts)+".", 3000)
	}
	return page.String()
}

// triggerToExplain is the word that starts a command, in the board's first report on an issue.
func (s *step) triggerToExplain() string {
	reported := slices.ContainsFunc(s.facts.Issue.Posts, func(p job.Post) bool { return p.Key != "" && !p.IsTalk() })
	if reported || s.facts.Issue.Unread > 0 || !s.run.Job.Kind.MovesCard() {
		return ""
	}
	return s.facts.Config.Summons.Trigger
}

// mentions names the people on the board, if they are to be told.
func (s *step) mentions() string {
	if !s.mention || len(s.facts.Config.Board) == 0 {
		return ""
	}
	return "@" + strings.Join(s.facts.Config.Board, " @")
}

func (s *step) verified() string {
	verify := s.run.Verify
	switch {
	case verify == nil:
		return ""
	case verify.Passed:
		return s.facts.Secrets.Outgoing("**Verify** passed: "+code(verify.Command), 1000)
	}
	return s.facts.Secrets.Outgoing("**Verify** failed: "+code(verify.Command)+"\n\n"+templates.Fence(verify.Output), 8000)
}

func (s *step) footer() string {
	j := s.run.Job
	harness := j.Harness
	if j.Model != "" {
		harness += " (" + j.Model + ")"
	}
	return fmt.Sprintf("%s · %s · %s · %s", j.Persona, harness, time.Duration(s.run.Seconds())*time.Second, s.run.Usage().Cost())
}

// verifiedAt names the commit too, since a description outlasts it.
func (s *step) verifiedAt() string {
	if verify := s.run.Verify; verify == nil || !verify.Passed {
		return ""
	}
	return fmt.Sprintf("%s at %.7s", s.verified(), s.run.Work.Head)
}

// pullRequest is a new one in full. Of an open one it has the status, and what the result renews.
func (s *step) pullRequest() *job.PullEffect {
	var title, text string
	result := s.run.Result()
	if s.pull {
		title, text = s.title(result.Title), result.Description
	}
	if s.facts.Issue.Pull == nil {
		title, text = cmp.Or(title, s.title(s.run.Job.Title)), cmp.Or(text, result.Summary)
	}
	proposal := cmp.Or(s.rec.Proposal, &job.Proposal{Author: s.run.Job.Persona, Verified: s.verifiedAt()})
	status := templates.PullStatus{BuildsOn: s.buildsOn(), Verify: proposal.Verified, Author: proposal.Author, Sessions: job.Plural(s.rec.Beats, "session"), Cost: s.rec.Spent().Cost()}
	effect := &job.PullEffect{Base: s.run.Job.Base, Draft: proposal.Draft, Title: title, Status: status.String()}
	if text != "" {
		effect.Body = fmt.Sprintf("%s\n\nCloses #%d", s.facts.Secrets.Outgoing(text, 30_000), s.facts.Issue.Number)
	}
	return effect
}

func (s *step) title(text string) string {
	return job.OneLine(s.facts.Secrets.Outgoing(job.OneLine(text), 200))
}

func code(text string) string { return "`" + strings.ReplaceAll(job.OneLine(text), "`", "'") + "`" }

func list(items []string) string {
	var b strings.Builder
	for _, item := range items {
		item = job.OneLine(item)
		if item != "" {
			b.WriteString("- " + item + "\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}
