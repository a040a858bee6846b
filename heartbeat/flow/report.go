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
		return job.Effect{Comment: &job.CommentEffect{Key: cmp.Or(s.key, s.run.ID), Text: s.comment()}}
	case !j.Choices.Review || s.outcome != job.Done:
		return job.Effect{Comment: &job.CommentEffect{Key: j.Summons.Key(), Text: s.comment(), Subject: j.Summons.Subject, Thread: j.Summons.Thread}}
	}
	summary, footer := s.facts.Secrets.Outgoing(s.run.Result().Summary, mostReviewText), "\n\n<sub>"+s.footer()+"</sub>"
	review := layOutReview(s.facts.Secrets, summary, s.run.Work.Findings)
	review.Body, review.Whole = review.Body+footer, review.Whole+footer
	review.Key, review.Commit, review.Stance = j.Summons.Key(), s.run.Work.Start, job.Commenting
	return job.Effect{Review: &review}
}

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
	if !run.Job.NeedsSession() {
		return page.String()
	}

	page.Beat, page.Footer = s.rec.Beats, s.footer()
	if s.rec.Phase == job.PhaseRetrying && s.rec.Report == run.ID {
		page.Ask = "hb tries again after " + s.rec.Until.UTC().Format("15:04 MST") + "."
	}
	if r := run.Result(); r != nil {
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
	page.Verify = s.verified()
	if len(run.RefusedHosts) > 0 {
		page.Sandbox = out(s.facts.Config.Sandbox.Refusal(run.RefusedHosts)+".", 3000)
	}
	return page.String()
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

func (s *step) pullRequest() *job.PullEffect {
	r := s.run.Result()
	page := templates.Pull{Summary: s.facts.Secrets.Outgoing(r.Summary, 30_000), Verify: s.verified(), Issue: s.facts.Issue.Number, Footer: s.footer()}
	return &job.PullEffect{Base: s.run.Job.Base, Title: cmp.Or(s.title(r.Title), s.title(s.run.Job.Title)), Body: page.String()}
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
