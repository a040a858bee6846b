package flow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

// This file holds consent to merge: what gives it, and what ends it.

// consent returns the record's for changing. The facts keep theirs.
func (s *step) consent() *job.Consent {
	s.rec.Consent = new(*s.rec.Consent)
	return s.rec.Consent
}

// useUp keeps a post from giving consent again.
func (s *step) useUp(post string) {
	const most = 50
	if used := s.rec.Consents; !slices.Contains(used, post) {
		s.rec.Consents = append(slices.Clone(used[max(len(used)-most, 0):]), post)
	}
}

// mergeAsks are the comments that say `/hb merge`, and that hb has yet to answer.
func mergeAsks(f Facts) []job.Post {
	return slices.DeleteFunc(f.Issue.AllPosts(), func(p job.Post) bool {
		answered := slices.Contains(f.Record.Consents, p.ID) || f.Record.Call(p.ID).Post != "" || f.Now.Sub(p.At) > job.SummonsLife
		return !CommandIn(p, f.Config.Summons).IsMerge() || p.ID == f.Issue.Body.ID || answered
	})
}

// whyNoAsk says why a post that has said `/hb merge` is no consent to anything, if it is not.
func whyNoAsk(f Facts, p job.Post) string {
	line, _, _ := strings.Cut(strings.TrimSpace(p.Text), "\n")
	words := strings.Fields(strings.ToLower(line))
	switch {
	case !CommandIn(p, f.Config.Summons).IsMerge() || !p.Edited.IsZero():
		return "the comment that asked for it has been edited or deleted"
	case len(words) != 2 || strings.TrimRight(words[1], ".!") != merge:
		return "`/hb merge` must stand alone on the comment's first line"
	}
	return ""
}

// objection finds what a person has said since the consent. hb cannot tell praise from doubt, so anything but an approval ends it.
func objection(f Facts, posts []job.Post, c job.Consent) (job.Post, bool) {
	given := slices.IndexFunc(posts, func(p job.Post) bool { return p.ID == c.Post })
	for i, p := range posts {
		later := p.At.After(c.At) || given >= 0 && i > given
		if later && p.ByPerson() && !CommandIn(p, f.Config.Summons).IsMerge() {
			return p, true
		}
	}
	return job.Post{}, false
}

// whyAskEnded says why consent that was given among these posts no longer stands, if it does not.
func whyAskEnded(f Facts, posts []job.Post, c job.Consent) string {
	var ask job.Post
	if i := slices.IndexFunc(posts, func(p job.Post) bool { return p.ID == c.Post }); i >= 0 {
		ask = posts[i]
	}
	if why := whyNoAsk(f, ask); why != "" {
		return why
	}
	if p, objected := objection(f, posts, c); objected {
		return p.Author + " has commented since"
	}
	return ""
}

// said is all that was written on the issue and its pull request, without approvals.
func said(is job.Issue) []job.Post {
	posts := slices.Concat(is.Posts, is.Pull.Feedback(nil))
	slices.SortStableFunc(posts, job.Post.Compare)
	return posts
}

// whyEnded says why hb may not merge on this consent, or returns "" if it stands.
func whyEnded(f Facts, c job.Consent) string {
	is, pull, p := f.Issue, f.Issue.Pull, f.Record.Proposal
	objecting, objected := objection(f, said(is), c)
	asReady := f
	asReady.Record.Phase = job.PhaseReady
	news := wakers(asReady)
	switch {
	case !is.Open:
		return "the issue was closed"
	case !wakesInColumn(f):
		return "its card was moved"
	case pull.Head != c.Commit && !showsOldHead(f):
		return "the pull request has another commit now"
	case pull.Base != c.Base:
		return "the pull request has another base now"
	case pull.Draft && !p.Draft:
		return "the pull request was made a draft"
	case objected:
		return objecting.Author + " has commented since"
	case len(news) > 0:
		return "its author has more to do (" + string(news[0]) + ")"
	case c.Enqueued && !pull.Queued:
		return "it was taken out of the merge queue"
	case c.Tries >= mostTries:
		return "hb has tried too often, and it still waits for " + cmp.Or(c.Waits, "a base that stays still")
	}
	if lower, faulted := faultedBelow(f, c); faulted {
		return fmt.Sprintf("#%d, which it is built on, has had feedback since", lower)
	}
	return whySourceEnded(f, c)
}

// ConsentEnd says why the consent on the record no longer stands, if it does not.
func ConsentEnd(f Facts) string {
	if !hasOpenPull(f, job.PhaseLanding) {
		return ""
	}
	return whyEnded(f, *f.Record.Consent)
}

// whyParentsEnded checks consent that was given on the parent. Its comments and its card are known only just before a merge.
func whyParentsEnded(f Facts, c job.Consent) string {
	parent, columns := f.Issue.Parent, f.Config.Status
	switch {
	case parent == nil || !parent.Open:
		return "the parent issue was closed"
	case parent.Record.Phase != job.PhaseSplit || parent.Record.Consent == nil || parent.Record.Consent.Post != c.Post:
		return "it was taken back on the parent issue"
	case f.Issue.ParentPosts == nil:
		return ""
	case !columns.Workable(parent.Status) && !job.HasName([]string{parent.Record.Column, columns.Review()}, parent.Status):
		return "the parent issue's card was moved"
	}
	return whyAskEnded(f, f.Issue.ParentPosts, c)
}

// whySourceEnded checks what the consent rests on.
func whySourceEnded(f Facts, c job.Consent) string {
	approval, approved := approvalOf(f)
	stops := func(p job.Post) bool { return !p.At.Before(c.At) && CommandIn(p, f.Config.Summons).IsStop() }
	switch {
	case c.OnParent:
		return whyParentsEnded(f, c)
	case slices.ContainsFunc(f.Issue.ParentPosts, stops):
		return "`/hb stop` was said on the parent issue"
	case c.Post == "" && !isClearedByReview(f):
		return "the review no longer permits it"
	case c.Post == "", approved && approval.ID == c.Post:
		return ""
	case approved && slices.ContainsFunc(f.Issue.Pull.Reviews, func(r job.Review) bool { return r.ID == c.Post && r.Approves }):
		return ""
	}
	return whyAskEnded(f, slices.DeleteFunc(f.Issue.AllPosts(), func(p job.Post) bool { return p.ID != c.Post }), c)
}

// showsOldHead reports whether GitHub has yet to show hb's last push.
func showsOldHead(f Facts) bool {
	return f.Issue.Pull.Head == f.Record.Proposal.Seen.Was && f.Now.Sub(f.Record.Touched) < job.Lateness
}

// faultedBelow finds a part below this one that a person has found fault with since the consent.
func faultedBelow(f Facts, c job.Consent) (issue int, found bool) {
	all := siblings(f)
	self, _ := all.find(f.Issue.Number)
	below := slices.Clone(self.After)
	for _, part := range all.openIn(f.Record.Stack) {
		below = append(below, part.Number)
	}
	for i := 0; i < len(below); i++ {
		part, _ := all.find(below[i])
		if !part.Record.Faulted.Before(c.At) {
			return part.Number, true
		}
		below = append(below, slices.DeleteFunc(slices.Clone(part.After), func(n int) bool { return slices.Contains(below, n) })...)
	}
	return 0, false
}

// isObjectedTo reports whether a person's last verdict requests changes.
func isObjectedTo(pull *job.Pull) bool {
	objects := map[string]bool{}
	for _, r := range pull.Reviews {
		if r.ByPerson() && (r.Approves || r.Objects) {
			objects[r.Author] = r.Objects
		}
	}
	return slices.Contains(slices.Collect(maps.Values(objects)), true)
}

// approvalOf finds the newest approval of this very change, where the config takes that for consent.
func approvalOf(f Facts) (job.Review, bool) {
	pull, p := f.Issue.Pull, f.Record.Proposal
	if f.Config.Merge.When == config.MergeAsked || isObjectedTo(pull) {
		return job.Review{}, false
	}
	for _, r := range slices.Backward(pull.Reviews) {
		if r.Approves && r.ByPerson() && p.Own(r.Commit) == p.Own(pull.Head) {
			return r, true
		}
	}
	return job.Review{}, false
}

// isClearedByReview reports whether the reviewer persona's word is enough for this change.
func isClearedByReview(f Facts) bool {
	is := f.Issue
	fromInside := is.Body.Trusted && (is.Parent == nil || is.Parent.Body.Trusted)
	return isReviewed(f) && !isDisputed(f.Record) && fromInside && !isObjectedTo(is.Pull) && f.Config.Merge.Covers(f.Record.Proposal.Verdict.Files)
}

// offer is consent that has yet to be taken or turned down.
type offer struct {
	job.Consent
	id      string
	refusal string
}

// newOffer finds the next.
func newOffer(f Facts) (o offer, found bool) {
	rec, pull := f.Record, f.Issue.Pull
	proposed := hasOpenPull(f, job.PhaseChecking, job.PhaseReady)
	if asks := mergeAsks(f); len(asks) > 0 {
		ask := asks[0]
		o = offer{Consent: job.Consent{Post: ask.ID, By: ask.Author, At: ask.At}, id: ask.ID}
		switch {
		case !proposed:
			o.refusal = "it has no pull request that is ready"
		case pull.Head != rec.Proposal.Seen.Commit || ask.At.Before(rec.Proposal.Seen.At.Truncate(time.Second)):
			o.refusal = fmt.Sprintf("hb had not seen its commit %.7s when that was asked", pull.Head)
		}
		return judged(f, o), true
	}
	if !proposed || !isAtRest(f) || pull.Head != rec.Proposal.Seen.Commit {
		return o, false
	}
	own := rec.Proposal.Own(pull.Head)
	var offers []offer
	if c := parentRecord(f).Consent; c != nil && c.Parts[f.Issue.Number] == own {
		offers = append(offers, offer{Consent: job.Consent{Post: c.Post, By: c.By, At: c.At, OnParent: true}, id: c.Post})
	}
	if r, approved := approvalOf(f); approved {
		offers = append(offers, offer{Consent: job.Consent{Post: r.ID, By: r.Author, At: r.At}, id: r.ID})
	}
	if rec.Phase == job.PhaseReady && isClearedByReview(f) {
		offers = append(offers, offer{Consent: job.Consent{By: f.Config.Review, At: rec.Proposal.Seen.At.Truncate(time.Second)}, id: "verdict/" + own})
	}
	i := slices.IndexFunc(offers, func(o offer) bool { return !slices.Contains(rec.Consents, o.id) })
	if i < 0 {
		return o, false
	}
	o = offers[i]
	if o.OnParent && !rec.Faulted.Before(o.At) {
		o.refusal = "it has had feedback since"
	}
	return judged(f, o), true
}

// judged turns an offer down for anything that would end it at once.
func judged(f Facts, o offer) offer {
	if o.refusal == "" {
		o.Commit, o.Base = f.Issue.Pull.Head, f.Issue.Pull.Base
		o.refusal = whyEnded(f, o.Consent)
	}
	return o
}

// consentEvent is what has happened to the consent to merge, or "".
func consentEvent(f Facts) Event {
	if isEpic(f) {
		return epicConsentEvent(f)
	}
	if hasOpenPull(f, job.PhaseLanding) {
		return landingConsentEvent(f)
	}
	o, offered := newOffer(f)
	switch {
	case !f.Issue.Open:
		return ""
	case offered && o.refusal == "":
		return ConsentGiven
	case offered:
		return ConsentRefused
	case isAtRest(f) && f.Issue.Pull.Head != f.Record.Proposal.Seen.Commit && !showsOldHead(f):
		return HeadSeen
	}
	return ""
}

func landingConsentEvent(f Facts) Event {
	c := *f.Record.Consent
	switch wait := landingWait(f); {
	case whyEnded(f, c) != "":
		return ConsentEnded
	case len(mergeAsks(f)) > 0, wait.needsPerson && wait.what != c.Waits:
		return WaitChanged
	}
	return ""
}

func takeConsent(s *step) {
	o, _ := newOffer(s.facts)
	s.useUp(o.id)
	s.rec.Consent = &o.Consent
	s.proposal().Since = s.facts.Now
	s.expect()
	s.card.To = s.facts.Config.Status.Review()
	wait := landingWait(s.now())
	s.consent().Waits = wait.what
	s.speaks = !o.OnParent || wait.needsPerson
	s.note = fmt.Sprintf("hb will merge %.7s, on the word of %s. Another commit, or any comment, ends that.", o.Commit, code(o.By))
	if wait.what != "" {
		s.addNote("It waits for " + s.facts.Secrets.Outgoing(wait.what, 2000) + ".")
	}
}

func refuseConsent(s *step) {
	o, _ := newOffer(s.facts)
	s.useUp(o.id)
	s.speaks, s.ask = true, "hb does not merge this, because "+o.refusal+". Say `/hb merge` when it is as you want it."
	if isAtRest(s.facts) && !showsOldHead(s.facts) {
		seeHead(s)
	}
}

// seeHead notes a commit that someone else has pushed. Only consent that is given from now on covers it.
func seeHead(s *step) {
	if head := s.facts.Issue.Pull.Head; head != s.rec.Proposal.Seen.Commit {
		p := s.proposal()
		p.Seen, p.Update, p.Verified, p.Beneath = job.Sighting{Commit: head}, job.CleanUpdate{}, "", nil
		if c := parentRecord(s.facts).Consent; c != nil {
			s.useUp(c.Post)
		}
	}
}

func withdraw(s *step) {
	f, c := s.facts, *s.facts.Record.Consent
	s.notice.Message = "hb will not merge it, because " + f.Secrets.Outgoing(cmp.Or(s.run.Merge.Detail, whyEnded(f, c)), 2000) + "."
	s.note = s.notice.Message
	if p, objected := objection(f, said(f.Issue), c); objected {
		s.rec.Faulted, s.notice = p.At, job.Notice{} // that person knows
	}
	if !showsOldHead(f) {
		seeHead(s)
	}
}

// endConsent goes with every way out of the phase landing.
func (s *step) endConsent() {
	s.rec.Consent = nil
	if pull := s.facts.Issue.Pull; pull != nil && pull.Open && s.rec.Phase != job.PhaseDone {
		s.onPull = append([]job.Effect{{Dequeue: true}}, s.onPull...)
		s.speaks = true
		s.addNote("The consent to merge has ended. Say `/hb merge` again when it is ready.")
	}
}

// outdateAsks answers those that were made while the work was being changed.
func (s *step) outdateAsks() {
	for _, ask := range mergeAsks(s.now()) {
		s.useUp(ask.ID)
		s.speaks = true
		s.addNote(ask.Author + "'s `/hb merge` came before this work was pushed, so it does not cover it.")
	}
}
