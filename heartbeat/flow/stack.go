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

// This file holds the parts of an epic that are built on each other's unmerged branches.

// parts are an issue's sub-issues or its siblings, with their records.
type parts []job.Linked

func siblings(f Facts) parts { return f.Issue.Siblings }

func (all parts) find(issue int) (job.Linked, bool) {
	if i := slices.IndexFunc(all, func(l job.Linked) bool { return l.Number == issue }); i >= 0 {
		return all[i], true
	}
	return job.Linked{}, false
}

func (all parts) isMerged(l job.Layer) bool {
	part, _ := all.find(l.Issue)
	return slices.Contains(part.Merged, l.Branch) || part.Record.Landed != nil && part.Record.Landed.Branch == l.Branch
}

func (all parts) isOpen(l job.Layer) bool {
	part, _ := all.find(l.Issue)
	return part.Open && part.Record.Branch(l.Issue) == l.Branch && !all.isMerged(l)
}

// openBlockers are the siblings that a part waits for.
func (all parts) openBlockers(issue int) (open []job.Linked) {
	part, _ := all.find(issue)
	for _, number := range part.After {
		if blocker, _ := all.find(number); blocker.Open && !all.isMerged(layerOf(blocker)) {
			open = append(open, blocker)
		}
	}
	return open
}

func layerOf(part job.Linked) job.Layer {
	l := job.Layer{Issue: part.Number, Branch: part.Record.Branch(part.Number)}
	if stack := part.Record.Stack; stack != nil {
		l.From = stack.Commit
		for _, under := range stack.Layers {
			l.Under = append(l.Under, under.Issue)
		}
	}
	return l
}

// layers lists these parts and the open ones that they contain, lowest first.
func (all parts) layers(tops []job.Linked) (layers []job.Layer) {
	seen := map[int]bool{}
	var add func(job.Linked)
	add = func(part job.Linked) {
		if seen[part.Number] {
			return
		}
		seen[part.Number] = true
		for _, under := range all.openIn(part.Record.Stack) {
			add(under)
		}
		layers = append(layers, layerOf(part))
	}
	for _, top := range tops {
		add(top)
	}
	return layers
}

// openIn lists the parts of a stack that are still open. The stack may be nil.
func (all parts) openIn(stack *job.Stack) (open []job.Linked) {
	if stack == nil {
		return nil
	}
	for _, l := range stack.Layers {
		if part, _ := all.find(l.Issue); all.isOpen(l) {
			open = append(open, part)
		}
	}
	return open
}

// lacks lists a part's open blockers that its branch does not contain.
func (all parts) lacks(issue int, stack *job.Stack) []job.Linked {
	return slices.DeleteFunc(all.openBlockers(issue), func(blocker job.Linked) bool {
		l, contained := stack.Layer(blocker.Number)
		return contained && all.isOpen(l)
	})
}

// isMisfit reports whether a relative has found that a part's head does not go together with others, and hb has yet to act on that.
func (all parts) isMisfit(issue int, rec, parent job.Record) bool {
	names := func(r job.Record) bool {
		return r.Misfit != nil && r.Misfit.Issue == issue && r.Misfit.Head == rec.Proposal.Seen.Commit && r.Misfit.Head != rec.Proposal.Refitted
	}
	return names(parent) || slices.ContainsFunc(all, func(l job.Linked) bool { return names(l.Record) })
}

// isReady reports whether a part has passed its checking, on all that it must be built on.
func (all parts) isReady(part job.Linked, parent job.Record) bool {
	rec := part.Record
	passed := rec.Proposal != nil && (rec.Phase == job.PhaseReady || rec.Phase == job.PhaseLanding)
	return passed && len(all.lacks(part.Number, rec.Stack)) == 0 && !all.isMisfit(part.Number, rec, parent)
}

func isDisputed(rec job.Record) bool {
	return rec.Proposal != nil && rec.Proposal.Verdict != nil && len(rec.Proposal.Verdict.Disputed) > 0
}

// height counts a part and the longest chain of open blockers below it. Blockers can form a ring, so it stops at most.
func (all parts) height(issue, most int) int {
	level := []int{issue}
	for height := 1; ; height++ {
		var below []int
		for _, number := range level {
			for _, blocker := range all.openBlockers(number) {
				below = append(below, blocker.Number)
			}
		}
		if len(below) == 0 || height > most {
			return height
		}
		level = slices.Compact(slices.Sorted(slices.Values(below)))
	}
}

// mayStack reports whether a part may begin before its blockers are merged.
func mayStack(f Facts, all parts, issue int) bool {
	part, _ := all.find(issue)
	onlyRebase := slices.Equal(f.Issue.Home.MergeMethods, []string{"rebase"})
	return part.Outside == 0 && !onlyRebase && all.height(issue, f.Config.Limits.Stack) <= f.Config.Limits.Stack
}

func parentRecord(f Facts) job.Record {
	if f.Issue.Parent == nil {
		return job.Record{}
	}
	return f.Issue.Parent.Record
}

// Blocked says which open issues keep this one from a session, if any do.
func Blocked(f Facts) *job.Skip {
	is, all := f.Issue, siblings(f)
	blocked := job.Waiting.Because("it is blocked by %s", job.Plural(is.Blockers, "open issue"))
	self, isPart := all.find(is.Number)
	lacking := all.lacks(is.Number, f.Record.Stack)
	base, _ := BaseOf(f)
	switch {
	case is.OpenChildren > 0 && is.Blockers == 0:
		return job.Waiting.Because("it has %s", job.Plural(is.OpenChildren, "open sub-issue")).LookAgainAt(listLater(f))
	case is.Blockers == 0:
		return nil
	case !isPart, is.OpenChildren > 0, self.Outside > 0, len(lacking) > 0 && !mayStack(f, all, is.Number):
		return blocked
	}
	for _, blocker := range lacking {
		if !all.isReady(blocker, parentRecord(f)) || isDisputed(blocker.Record) || blocker.Record.Base != base {
			return blocked
		}
	}
	return nil
}

// BelowOf is what the issue's branch is to be built on, or nil if that is just the base, as it has been so far.
func BelowOf(f Facts) *job.Below {
	all, old := siblings(f), f.Record.Stack
	tops := all.openIn(old)
	if Blocked(f) == nil {
		tops = append(tops, all.openBlockers(f.Issue.Number)...)
	}
	if old == nil && len(tops) == 0 {
		return nil
	}
	below := &job.Below{Old: old, Open: all.layers(tops)}
	below.Open = slices.DeleteFunc(below.Open, func(l job.Layer) bool { return l.Issue == f.Issue.Number })
	if old != nil {
		below.Merged = slices.DeleteFunc(slices.Clone(old.Layers), func(l job.Layer) bool { return !all.isMerged(l) })
	}
	return below
}

// Follows lists the issues whose changes can give this one a job although it has not changed itself.
func Follows(f Facts) (related []job.Linked) {
	for _, part := range subIssues(f) {
		if part.Open {
			related = append(related, part)
		}
	}
	self, _ := siblings(f).find(f.Issue.Number)
	for _, other := range siblings(f) {
		_, below := f.Record.Stack.Layer(other.Number)
		_, above := other.Record.Stack.Layer(self.Number)
		mergeUnseen := len(other.Merged) > 0 && other.Record.Proposal != nil && other.Record.Phase != job.PhaseDone
		if (other.Open || mergeUnseen) && (below || above || slices.Contains(self.After, other.Number) || slices.Contains(other.After, self.Number)) {
			related = append(related, other)
		}
	}
	return related
}

func hasOpenPull(f Facts, phases ...job.Phase) bool {
	return f.Record.Proposal != nil && f.Issue.Pull != nil && f.Issue.Pull.Open && slices.Contains(phases, f.Record.Phase)
}

// isAtRest reports whether the pull request needs no session, and no person has stopped it or put it aside.
func isAtRest(f Facts) bool {
	_, stopped := lastStop(f)
	return hasOpenPull(f, job.PhaseChecking, job.PhaseReady, job.PhaseLanding) && !stopped && wakesInColumn(f) && len(wakers(f)) == 0
}

// isUpdateDue reports whether the branch is next to land, or must be put on other parts.
func isUpdateDue(f Facts) bool {
	all, rec := siblings(f), f.Record
	base, _ := BaseOf(f)
	if !isAtRest(f) || f.Now.Before(rec.Until) || f.BaseState(base).Failing || f.Issue.Pull.Head != rec.Proposal.Seen.Commit {
		return false
	}
	isNext := rec.Stack != nil && len(all.openIn(rec.Stack)) == 0
	isBehind := rec.Phase == job.PhaseLanding && rec.Stack == nil && f.Issue.Pull.MergeState == "BEHIND"
	hasNewBlocker := len(all.lacks(f.Issue.Number, rec.Stack)) > 0
	if hasNewBlocker {
		return Blocked(f) == nil
	}
	return isNext || isBehind || all.isMisfit(f.Issue.Number, rec, parentRecord(f))
}

// stackEvent is what the other parts mean for this one's pull request, or "".
func stackEvent(f Facts) Event {
	_, contained := containedIn(f)
	switch {
	case !hasOpenPull(f, job.PhaseChecking, job.PhaseReady, job.PhaseLanding):
		return ""
	case contained:
		return Contained
	case len(goneBelow(f)) > 0:
		return LowerGone
	case len(forOtherParts(f)) > 0:
		return MisplacedFeedback
	}
	return ""
}

// goneBelow are the parts in the stack that were closed without being merged.
func goneBelow(f Facts) []job.Layer {
	if f.Record.Stack == nil {
		return nil
	}
	all := siblings(f)
	return slices.DeleteFunc(slices.Clone(f.Record.Stack.Layers), func(l job.Layer) bool { return all.isOpen(l) || all.isMerged(l) })
}

// containedIn finds a merged pull request that has brought all of this one's commits with it.
func containedIn(f Facts) (pull int, found bool) {
	for _, other := range siblings(f) {
		landed := other.Record.Landed
		whole := func(l job.Layer) bool {
			pull := f.Issue.Pull
			return l.Issue == f.Issue.Number && pull != nil && (l.Head == pull.Head || l.Head == f.Record.Proposal.Own(pull.Head))
		}
		if landed != nil && slices.ContainsFunc(landed.Contained, whole) {
			return landed.Pull, true
		}
	}
	return 0, false
}

// ownerOf finds the open part below whose lines a post is about.
func ownerOf(f Facts, p job.Post) (job.Linked, job.Thread, bool) {
	if f.Record.Stack == nil || p.Thread == "" || !p.ByPerson() {
		return job.Linked{}, job.Thread{}, false
	}
	for _, t := range f.Issue.Pull.Threads {
		if t.ID == p.Thread {
			part, found := parts(siblings(f).openIn(f.Record.Stack)).find(f.Record.Stack.Inherited[t.Path])
			return part, t, found && part.Record.Proposal != nil && part.Record.Proposal.Number != 0
		}
	}
	return job.Linked{}, job.Thread{}, false
}

// forOtherParts is the new feedback that is about a lower part's lines.
func forOtherParts(f Facts) []job.Post {
	return slices.DeleteFunc(f.Record.Reviewed.Unheard(f.Issue.Pull.Feedback(nil)), func(p job.Post) bool {
		_, _, misplaced := ownerOf(f, p)
		return !misplaced || isHandledElsewhere(f, p)
	})
}

func forward(s *step) {
	for _, p := range forOtherParts(s.facts) {
		part, thread, _ := ownerOf(s.facts, p)
		pull, place := part.Record.Proposal.Number, placeOf(job.Point{File: thread.Path, Line: thread.Line})
		quoted := s.facts.Secrets.Outgoing(fmt.Sprintf("%s wrote about %s, in %s:\n\n%s", p.Author, place, p.URL, p.Text), 30_000)
		s.onPull = append(s.onPull,
			job.Effect{Comment: &job.CommentEffect{Key: job.ForwardedKey + p.ID, Pull: pull, Text: quoted}},
			job.Effect{Comment: &job.CommentEffect{
				Key: "passed-on/" + p.ID, Subject: s.facts.Issue.Pull.ID, Thread: p.Thread, Text: fmt.Sprintf("These lines belong to #%d, so hb has passed this on there.", pull),
			}})
		s.rec = s.rec.WithCall(job.Summons{Post: p.ID, At: p.At}, 0, true)
	}
}

func askAboutLower(s *step) {
	var what string
	if gone := goneBelow(s.facts); len(gone) > 0 {
		what = fmt.Sprintf("#%d was closed without being merged", gone[0].Issue)
	} else {
		what = fmt.Sprintf("#%d has been reverted", cmp.Or(s.run.Restacked, &job.Restacked{Reverted: s.run.Merge.Reverted}).Reverted)
	}
	s.proposal().Beneath = nil
	s.block("This is built on other parts, and " + what + ". Reply once that no longer blocks it, and hb carries on without that work. Or close this issue.")
}

func closeContained(s *step) {
	pull, _ := containedIn(s.facts)
	s.onPull = append(s.onPull, job.Effect{ClosePull: true})
	s.speaks, s.note = true, fmt.Sprintf("All of this work was merged with #%d, so hb closes its own pull request.", pull)
	complete(s)
	s.rec.Landed.Pull, s.card.Close = pull, true
}

// noteUpdate keeps the review and the consent, which are about the same change as before.
func noteUpdate(s *step) {
	p, work := s.proposal(), s.run.Work
	p.Refitted, p.Since = work.Head, s.facts.Now
	if below := s.run.Job.Below; below != nil {
		p.Beneath = slices.Concat(p.Beneath, below.Merged)
	}
	if work.Target == "" || s.run.VerifyFixed {
		return
	}
	p.Update = job.CleanUpdate{From: p.Own(work.Onto), To: work.Head}
	if c := s.rec.Consent; c != nil && c.Commit == work.Onto {
		s.consent().Commit = work.Head
		s.consent().Tries++
	}
}

func sendBackToMerge(s *step) {
	countRound(s)
	s.speaks, s.card.To = true, s.facts.Config.Status.InProgress
	switch {
	case s.run.Merge.Status == job.MergeFails:
		s.addNote(s.facts.Secrets.Outgoing("**Not merged.** Together with the newest base, `verify` fails:\n\n"+templates.Fence(s.run.Merge.Detail), 8000))
	case s.run.Verify != nil:
		s.addNote("Together with the newest base and the parts below it, `verify` fails. It goes back to its author.")
	default:
		s.addNote("It conflicts with the newest base or the parts below it, and goes back to its author.")
	}
}

// noteMisfit stacks a part on those that it clashes with. Its author then has to make them fit.
func (s *step) noteMisfit(all parts) {
	misfit := *s.run.Misfit
	misfit.Why = s.facts.Secrets.Outgoing(misfit.Why, 4000)
	s.rec.Misfit, s.speaks = &misfit, true
	s.addNote(misfit.Why)
	part, _ := all.find(misfit.Issue)
	block := job.BlockEffect{Issue: part.ID}
	var names []string
	for _, number := range misfit.With {
		if other, _ := all.find(number); !slices.Contains(part.After, number) && !slices.Contains(other.After, part.Number) {
			block.By, names = append(block.By, other.ID), append(names, fmt.Sprint("#", number))
		}
	}
	if len(names) > 0 {
		s.onPull = append(s.onPull, job.Effect{Block: &block})
		s.addNote(fmt.Sprintf("hb stacks #%d on %s.", part.Number, strings.Join(names, " and ")))
	}
}

func waitForLowerParts(s *step) {
	s.noteMisfit(siblings(s.facts))
	s.rec.Tally.Failures++
	s.rec.Until, s.card.To = s.facts.Now, s.run.Job.Column
}

func updateLater(s *step) {
	s.noteMisfit(siblings(s.facts))
	verifyLater(s)
}

// nextLook is when a ready pull request has something due that no change will show, or zero.
func nextLook(f Facts) time.Time {
	rec := f.Record
	switch {
	case f.Now.Before(rec.Until):
		return rec.Until
	case rec.Proposal != nil && rec.Proposal.Draft && rec.Stack == nil:
		return job.Later(rec.Proposal.Since.Add(job.Lateness), f.Now.Add(job.Lateness))
	}
	return time.Time{}
}

// buildsOn names the open parts below, and links to the part's own change.
func (s *step) buildsOn() string {
	stack := s.rec.Stack
	if stack == nil {
		return ""
	}
	var names []string
	for _, l := range stack.Layers {
		name := l.Issue
		if part, _ := siblings(s.facts).find(l.Issue); part.Record.Proposal != nil {
			name = cmp.Or(part.Record.Proposal.Number, name)
		}
		names = append(names, fmt.Sprint("#", name))
	}
	repo, _, _ := strings.Cut(s.facts.Issue.URL, "/issues/")
	return fmt.Sprintf("Built on %s, which must be merged first. [Read only its own change](%s/compare/%s...%s).", strings.Join(names, ", "), repo, stack.Commit, s.run.Job.Branch)
}
