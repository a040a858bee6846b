package flow

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
)

// This file holds what a parent issue does while it has open parts: it lists them, has them verified together, and takes consent for them.

const listKey = "parts"

func subIssues(f Facts) parts {
	return slices.DeleteFunc(slices.Clone(f.Issue.SubIssues), func(l job.Linked) bool { return !f.Issue.Repo.Is(l.Repo.String()) })
}

// isEpic reports whether hb has split the issue, or has begun on a sub-issue that people made.
func isEpic(f Facts) bool {
	rec := f.Record
	begun := slices.ContainsFunc(subIssues(f), func(l job.Linked) bool { return l.Record.Phase != "" })
	adopted := PhaseOf(rec) == job.PhaseQueued && rec.Proposal == nil && f.Issue.OpenChildren > 0 && f.Issue.Body.Trusted && begun
	return f.Issue.Open && (rec.Phase == job.PhaseSplit || adopted)
}

// readyParts returns the heads of the parts that are ready, and whether hb can do no more on the others until some are merged.
func readyParts(f Facts) (heads map[int]string, settled bool) {
	all := subIssues(f)
	heads, settled = map[int]string{}, true
	later := map[int]bool{}
	var comesLater func(job.Linked) bool
	comesLater = func(part job.Linked) bool {
		if answer, known := later[part.Number]; known {
			return answer
		}
		later[part.Number] = true // blockers can form a ring
		blockers := all.openBlockers(part.Number)
		withPeople := slices.Contains([]job.Phase{job.PhaseLeft, job.PhaseAsking, job.PhasePlanned}, part.Record.Phase)
		notHbs := withPeople || part.Record.Phase == "" && !f.Config.Status.Workable(part.Status)
		waits := part.Outside > 0 || len(blockers) > 0 && !mayStack(f, all, part.Number)
		later[part.Number] = notHbs || waits || slices.ContainsFunc(blockers, func(b job.Linked) bool {
			return isDisputed(b.Record) || !all.isReady(b, f.Record) && comesLater(b)
		})
		return later[part.Number]
	}
	for _, part := range all {
		switch {
		case !part.Open || all.isMerged(layerOf(part)):
		case all.isReady(part, f.Record):
			heads[part.Number] = part.Record.Proposal.Seen.Commit
		case !comesLater(part):
			settled = false
		}
	}
	return heads, settled
}

// ownCommits is readyParts by the commits that consent refers to.
func ownCommits(f Facts) map[int]string {
	heads, _ := readyParts(f)
	for number, head := range heads {
		part, _ := subIssues(f).find(number)
		heads[number] = part.Record.Proposal.Own(head)
	}
	return heads
}

func covers(known, commits map[int]string) bool {
	for number, commit := range commits {
		if known[number] != commit {
			return false
		}
	}
	return true
}

// isNews reports whether the parts are ready in a form that people have neither been told of nor agreed to.
func isNews(f Facts) bool {
	_, settled := readyParts(f)
	own := ownCommits(f)
	maps.DeleteFunc(own, func(number int, commit string) bool {
		part, _ := subIssues(f).find(number)
		return part.Record.Phase == job.PhaseLanding || f.Record.Consent != nil && f.Record.Consent.Parts[number] == commit
	})
	return settled && !covers(f.Record.Epic.Announced, own)
}

// TrialLayers are the parts to verify together before the epic is called ready, or nil if that is not due.
func TrialLayers(f Facts) []job.Layer {
	all, epic := subIssues(f), f.Record.Epic
	heads, _ := readyParts(f)
	base, _ := BaseOf(f)
	ready := slices.DeleteFunc(slices.Clone(all), func(l job.Linked) bool { return heads[l.Number] == "" || l.Record.Base != base })
	if f.Record.Phase != job.PhaseSplit || !isNews(f) || len(ready) < 2 || covers(epic.Tried, heads) || epic.Misfits >= 2*len(all) {
		return nil
	}
	return all.layers(ready)
}

func hasLanded(f Facts) bool {
	merged := slices.ContainsFunc(subIssues(f), func(l job.Linked) bool { return l.Record.Landed != nil || len(l.Merged) > 0 })
	return f.Issue.OpenChildren == 0 && merged && !f.Record.Epic.Landed
}

func epicEvent(f Facts) Event {
	switch {
	case !isEpic(f) || !wakesInColumn(f):
		return ""
	case f.Record.Phase != job.PhaseSplit:
		return PartsBegun
	case hasLanded(f):
		return PartsLanded
	case isNews(f) && TrialLayers(f) == nil:
		return PartsReady
	case f.Issue.OpenChildren > 0 && listLater(f).IsZero() && digestOf(listing(f)) != f.Record.Epic.Listed:
		return PartsChanged
	}
	return ""
}

// listLater is when to renew the list, if parts are landing one after another and would outdate it at once. Otherwise it is zero.
func listLater(f Facts) (at time.Time) {
	for _, part := range subIssues(f) {
		moving := part.Record.Phase == job.PhaseLanding || part.Record.Phase == job.PhaseDone
		if still := part.Record.Touched.Add(job.Lateness); moving && f.Record.Consent != nil && f.Now.Before(still) {
			at = job.Later(at, still)
		}
	}
	return at
}

func digestOf(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// listing is the comment that shows each part with its pull request, phase and cost.
func listing(f Facts) string {
	lines := []string{"### Parts", "", "| Part | Pull request | Phase | Cost |", "|---|---|---|---|"}
	total, shown := f.Record.Spent(), ownCommits(f)
	for _, part := range f.Issue.SubIssues {
		rec := part.Record
		name, pull, phase, cost := fmt.Sprint("#", part.Number), "", string(PhaseOf(rec)), ""
		switch {
		case !f.Issue.Repo.Is(part.Repo.String()):
			name, phase = part.String(), "open"
		case rec.Proposal != nil && rec.Proposal.Number != 0:
			pull = fmt.Sprint("#", rec.Proposal.Number)
		case rec.Landed != nil:
			pull = fmt.Sprint("#", rec.Landed.Pull)
		}
		if commit := shown[part.Number]; commit != "" && f.Issue.Repo.Is(part.Repo.String()) {
			phase += fmt.Sprintf(" at %.7s", commit)
		}
		if isDisputed(rec) {
			phase += ", disputed"
		}
		if !part.Open && rec.Phase != job.PhaseDone {
			phase = "closed"
		}
		if rec.Beats > 0 {
			cost, total = rec.Spent().Cost(), total.Plus(rec.Spent())
		}
		lines = append(lines, "| "+strings.Join([]string{name, pull, phase, cost}, " | ")+" |")
	}
	last := "In all: " + total.Cost() + "."
	if f.Issue.OpenChildren > 0 {
		last += " Once hb has said that the parts are ready, `/hb merge` here lands them in order."
	}
	return strings.Join(append(lines, "", last), "\n")
}

func listParts(s *step) {
	text := listing(s.facts)
	s.rec.Epic.Listed = digestOf(text)
	s.onPull = append(s.onPull, job.Effect{Comment: &job.CommentEffect{Key: listKey, Text: text, Renew: true}})
}

func adoptParts(s *step) {
	s.rec = Accept(s.rec, s.facts.Issue)
	s.rec.Column, s.rec.ChosenBase = s.facts.Issue.Status, chosenBase(s.facts)
	listParts(s)
}

func announceParts(s *step) {
	listParts(s)
	f := s.facts
	heads, _ := readyParts(f)
	s.rec.Epic.Announced = ownCommits(f)
	s.notice.Message = job.Plural(len(heads), "pull request") + " to review."
	switch {
	case f.Record.Misfit != nil || len(heads) > 1 && f.Record.Epic.Misfits >= 2*len(subIssues(f)):
		s.notice.Message += " hb could not get them to pass together."
	case len(heads) > 1 && covers(f.Record.Epic.Tried, heads):
		s.notice.Message += " They merge cleanly together."
	}
	if later := f.Issue.OpenChildren - len(heads); later > 0 {
		s.notice.Message += fmt.Sprintf(" That leaves %s for later.", job.Plural(later, "part"))
	}
	for _, part := range subIssues(f) {
		if was, now := f.Record.Epic.Announced[part.Number], s.rec.Epic.Announced[part.Number]; was != "" && now != "" && was != now {
			s.notice.Message += fmt.Sprintf(" #%d has changed since it was last ready.", part.Number)
		}
	}
	s.speaks, s.mention, s.note = true, true, s.notice.Message
	s.ask = "Say `/hb merge` here to land them in order, or on single pull requests."
}

func noteTrial(s *step) {
	s.rec.Epic.Tried, _ = readyParts(s.facts)
	for _, l := range s.run.Tried {
		s.rec.Epic.Tried[l.Issue] = l.Head
	}
	s.rec.Misfit = nil
	if s.run.Misfit != nil {
		s.rec.Epic.Misfits++
		s.noteMisfit(subIssues(s.facts))
	}
}

func sayLanded(s *step) {
	listParts(s)
	s.rec.Epic.Landed, s.rec.Consent, s.rec.Misfit = true, nil, nil
	s.notice.Message = "All its parts are merged or closed. hb now checks that nothing is missing."
}

func epicConsentEvent(f Facts) Event {
	c := f.Record.Consent
	switch {
	case f.Record.Phase != job.PhaseSplit:
		return ""
	case c != nil && f.Issue.OpenChildren > 0 && whyAskEnded(f, f.Issue.Posts, *c) != "":
		return ConsentEnded
	case len(mergeAsks(f)) > 0:
		return ConsentGiven
	}
	return ""
}

// takeEpicConsent covers the parts at the commits that were announced before it was given.
func takeEpicConsent(s *step) {
	f, ask := s.facts, mergeAsks(s.facts)[0]
	s.useUp(ask.ID)
	s.speaks = true
	c := job.Consent{Post: ask.ID, By: ask.Author, At: ask.At, Parts: map[int]string{}}
	if why := whyAskEnded(f, f.Issue.Posts, c); why != "" {
		s.outcome, s.ask = job.Declined, "hb merges nothing, because "+why+"."
		return
	}
	var covered, left []string
	now := ownCommits(f)
	for _, part := range f.Issue.SubIssues {
		here := f.Issue.Repo.Is(part.Repo.String())
		switch commit := now[part.Number]; {
		case !part.Open:
		case !here:
			left = append(left, part.String()+" is in another repository")
		case commit == "":
			left = append(left, fmt.Sprintf("#%d is not ready", part.Number))
		case commit != f.Record.Epic.Announced[part.Number]:
			left = append(left, fmt.Sprintf("#%d had not been announced as ready at its present commit", part.Number))
		default:
			c.Parts[part.Number] = commit
			line := fmt.Sprintf("#%d at %.7s", part.Number, commit)
			if isDisputed(part.Record) {
				line += ", although the reviewer still objects to it"
			}
			covered = append(covered, line)
		}
	}
	s.rec.Consent = &c
	s.note = "hb lands these in order, on the word of " + code(ask.Author) + ". Any comment here ends that.\n\n" + list(covered)
	if len(covered) == 0 {
		s.outcome, s.note = job.Declined, "hb merges nothing yet. Single parts take `/hb merge` on their pull requests."
	}
	if len(left) > 0 {
		s.addNote("Left out:\n\n" + list(left))
	}
}

func withdrawEpicConsent(s *step) {
	why := whyAskEnded(s.facts, s.facts.Issue.Posts, *s.rec.Consent)
	s.rec.Consent = nil
	s.speaks, s.ask = true, "hb merges no more parts, because "+why+". Say `/hb merge` again to go on."
}

// shortfall warns that the day's limits will most likely stop a split before its parts are done.
func (s *step) shortfall(parts int) string {
	cfg := s.facts.Config
	each := 1
	if cfg.Review != "" {
		each = 3 // a review, and for every other part a mend and another review
	}
	var spent job.Usage
	day := AllowanceOf(job.BoardJob, cfg).Charged(s.facts.Day, s.facts.Now)
	for _, session := range day {
		spent = spent.Plus(session.Usage)
	}
	spent = spent.Plus(s.run.Usage())
	needed, sessionsLeft := parts*each, cfg.Limits.Day.Sessions-len(day)
	dollars, dollarsLeft := float64(needed)*spent.Dollars()/float64(max(len(day), 1)), cfg.Limits.Day.USD-spent.Dollars()
	const warning = "**The day's limits are unlikely to cover this.** It may take about %s, and %s leaves %s. The rest then waits until the limit allows it."
	switch {
	case needed > sessionsLeft:
		return fmt.Sprintf(warning, job.Plural(needed, "session"), "`limits.day.sessions`", fmt.Sprint(max(sessionsLeft, 0)))
	case dollars > dollarsLeft:
		return fmt.Sprintf(warning, job.Dollars(dollars), "`limits.day.usd`", job.Dollars(max(dollarsLeft, 0)))
	}
	return ""
}
