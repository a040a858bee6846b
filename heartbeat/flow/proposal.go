package flow

import (
	"fmt"
	"slices"
	"strings"

	"hb/internal/job"
)

// This file holds the rows that take a pull request from its author, past the reviewer persona, to people.

func (s *step) openPull(draft bool) {
	s.pull, s.speaks, s.rec.Held = true, true, nil
	if s.rec.Proposal == nil {
		s.rec.Proposal = &job.Proposal{Author: s.run.Job.Persona, Draft: draft && s.facts.Issue.Pull == nil, Verified: s.verifiedAt()}
	}
}

// propose gives the work to people at once.
func propose(s *step) {
	s.openPull(s.rec.Stack != nil)
	if s.rec.Stack == nil {
		s.markReady()
	}
	s.card.To = s.facts.Config.Status.Review()
	s.requestReviewsAgain()
}

// submit has the work checked first.
func submit(s *step) {
	s.openPull(true)
	s.card.To, s.proposal().Since = s.facts.Config.Status.InProgress, s.facts.Now
}

func sendBack(s *step) {
	s.postVerdict()
	s.proposal().Verdict = nil
}

// mostFiles bounds a change that is merged on the reviewer's word.
const mostFiles = 300

func keepVerdict(s *step) {
	s.postVerdict()
	verdict := &job.Verdict{Commit: s.run.Work.Start}
	if s.facts.Config.Merge.Covers(s.run.Files) && len(s.run.Files) <= mostFiles {
		verdict.Files = s.run.Files
	}
	for _, p := range gravePoints(s.run) {
		verdict.Disputed = append(verdict.Disputed, s.facts.Secrets.Outgoing(job.OneLine(placeOf(p)+" "+p.Comment), 300))
	}
	s.proposal().Verdict = verdict
}

// postVerdict posts the review in place of a report. It raises again whatever still stands, so its earlier threads are resolved.
func (s *step) postVerdict() {
	s.speaks = false
	s.rec.Tally.Reviews++
	s.expect()
	for _, t := range s.facts.Issue.Pull.Unresolved() {
		if t.Posts[0].IsPoint() && len(t.Posts) > 1 && !slices.ContainsFunc(t.Posts, job.Post.ByPerson) {
			s.onPull = append(s.onPull, job.Effect{Resolve: t.ID})
		}
	}
	s.onPull = append(s.onPull, job.Effect{Review: s.review(s.run.ID)})
}

func gravePoints(run job.Run) []job.Point {
	return slices.DeleteFunc(slices.Clone(run.Result().Points), func(p job.Point) bool { return !p.IsGrave() })
}

// isReviewDue reports whether the reviewer persona has yet to read the pull request's head, and may.
func isReviewDue(f Facts) bool {
	return f.Config.Review != "" && f.Issue.Pull != nil && !isReviewed(f) && f.Record.Tally.Reviews < f.Config.Limits.Issue.Reviews
}

func isReviewed(f Facts) bool {
	p := f.Record.Proposal
	return p != nil && p.Verdict != nil && p.Own(p.Verdict.Commit) == p.Own(f.Issue.Pull.Head)
}

func (s *step) markReady() {
	if s.rec.Proposal.Draft {
		s.proposal().Draft = false
		s.onPull = append(s.onPull, job.Effect{Undraft: true})
	}
}

// handToPeople says on the pull request what has been checked, and what has not.
func handToPeople(s *step) {
	f, pull := s.now(), s.facts.Issue.Pull
	said := []string{"### Ready for review", reviewStatus(f), checksStatus(f)}
	text := strings.Join(slices.DeleteFunc(said, func(part string) bool { return part == "" }), "\n\n")
	s.onPull = append(s.onPull, job.Effect{Comment: &job.CommentEffect{Key: s.run.ID + "/ready", Subject: pull.ID, Text: text}})
	s.requestReviewsAgain()
	s.notice.Message = job.OneLine(reviewStatus(f) + " " + checksStatus(f))
	s.card.To, s.rec.Tally.Reviews = f.Config.Status.Review(), 0
	if s.outcome == job.Checking {
		s.outcome = job.Ready
	}
}

func reviewStatus(f Facts) string {
	reviewer, head := code(f.Config.Review), f.Record.Proposal.Own(f.Issue.Pull.Head)
	switch verdict := f.Record.Proposal.Verdict; {
	case f.Config.Review == "":
		return ""
	case !isReviewed(f):
		return fmt.Sprintf("**%s has not reviewed %.7s,** because it has reached `limits.issue.reviews`.", reviewer, head)
	case len(verdict.Disputed) > 0:
		return fmt.Sprintf("**%s and the author still disagree** after %s (`limits.issue.reviews`):\n\n%s", reviewer, job.Plural(f.Record.Tally.Reviews, "review"), list(verdict.Disputed))
	}
	return fmt.Sprintf("%s found nothing grave in %.7s.", reviewer, head)
}

// requestReviewsAgain asks the people whose last review found fault.
func (s *step) requestReviewsAgain() {
	pull := s.facts.Issue.Pull
	if pull == nil {
		return
	}
	var logins []string
	for _, r := range pull.Reviews {
		if r.Approves {
			logins = slices.DeleteFunc(logins, func(login string) bool { return login == r.Author })
		} else if r.ByPerson() && !job.SameName(r.Author, pull.Author) && !slices.Contains(logins, r.Author) {
			logins = append(logins, r.Author)
		}
	}
	if len(logins) > 0 {
		s.onPull = append(s.onPull, job.Effect{Reviewers: logins})
	}
}
