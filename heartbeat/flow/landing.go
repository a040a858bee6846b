package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

// This file holds the way from consent to the merge.

const (
	mostTries    = 10
	landingRetry = 5 * time.Minute
)

// wait is what a merge waits for. It is zero if that is nothing.
type wait struct {
	what        string
	needsPerson bool      // it does not pass by itself, so people are told
	until       time.Time // when to look again
}

func landingWait(f Facts) wait {
	rec, pull, c := f.Record, f.Issue.Pull, f.Record.Consent
	p, later := rec.Proposal, f.Now.Add(landingRetry)
	below := siblings(f).openIn(rec.Stack)
	unpassed := slices.Concat(describe(pull.ChecksIn(job.CheckFailed), "has failed"), awaitedChecks(f))
	overdue := !f.Now.Before(p.Since.Add(checksPatience))
	starting := job.Later(p.Seen.At, p.Undrafted).Add(job.Lateness)
	switch {
	case len(below) > 0 && (c.OnParent || below[0].Record.Phase == job.PhaseLanding):
		return wait{what: fmt.Sprintf("#%d below it", below[0].Number)}
	case len(below) > 0:
		return wait{what: fmt.Sprintf("#%d below it, which needs consent of its own", below[0].Number)}
	case f.Issue.Blockers > 0:
		return wait{what: job.Plural(f.Issue.Blockers, "open blocker")}
	case f.BaseState(pull.Base).Failing:
		return wait{what: "`verify` to pass on its base", needsPerson: true}
	case rec.Stack != nil, pull.MergeState == "BEHIND", pull.Head != c.Commit:
		return wait{what: "its branch to be brought up to date", until: job.Later(rec.Until, f.Now)}
	case pull.Queued:
		return wait{what: "the merge queue", until: later}
	case len(unpassed) > 0 && overdue:
		return wait{what: "its checks: " + strings.Join(unpassed, "; "), needsPerson: true}
	case len(unpassed) > 0:
		return wait{what: "its checks: " + unpassed[0], until: p.Since.Add(checksPatience)}
	case pull.Draft, f.Now.Before(starting) && (p.Expected.Drafts || len(pull.Checks) < p.Expected.Earlier):
		return wait{what: "the rest of its checks to start", until: job.Later(starting, f.Now)}
	case pull.Decision == "REVIEW_REQUIRED", pull.Decision == "CHANGES_REQUESTED":
		return wait{what: "an approval, which a rule of the repository asks for", needsPerson: true, until: later}
	case pull.MergeState == "BLOCKED" && !pull.HasQueue:
		return wait{what: "a rule of the repository to be met; the pull request's page says which", needsPerson: true, until: later}
	case f.Now.Before(c.Retry):
		return wait{what: cmp.Or(c.Waits, "GitHub"), until: c.Retry}
	}
	return wait{}
}

func landingSkip(f Facts) *job.Skip {
	if !hasOpenPull(f, job.PhaseLanding) {
		return job.Waiting.Because("it is being merged")
	}
	w, standing := landingWait(f), job.Waiting
	if w.needsPerson {
		standing = job.NeedsPerson
	}
	return &job.Skip{Standing: standing, Why: "its merge waits for " + cmp.Or(w.what, "hb"), Until: w.until, Soon: !w.needsPerson && !w.until.IsZero()}
}

// MayMerge reports whether everything permits the merge of the pull request's head now.
func MayMerge(f Facts) bool {
	return hasOpenPull(f, job.PhaseLanding) && whyEnded(f, *f.Record.Consent) == "" && !isLeft(f) && landingWait(f).what == ""
}

// MergeMethod is the configured one, or else the first that is allowed. It is "" if there is none.
// A branch that has been stacked holds the lower parts' old commits, which a rebase would bring back.
func MergeMethod(f Facts, forbidden []string) string {
	suits := func(method string) bool { return method != "rebase" || !f.Record.Proposal.Stacked }
	chosen := f.Config.Merge.Method
	anyWillDo := chosen == "" || !suits(chosen)
	for _, method := range config.AllowedMethods(f.Issue.Home.MergeMethods, forbidden) {
		if suits(method) && (anyWillDo || method == chosen) {
			return method
		}
	}
	return ""
}

func landEvent(f Facts, run job.Run) Event {
	if f.Issue.Pull != nil && f.Issue.Pull.Merged {
		return choreEvent(f, job.Complete)
	}
	switch run.Merge.Status {
	case "":
		return Unchanged
	case job.MergeWithdrawn:
		return ConsentEnded
	case job.MergeUnfounded:
		return LowerGone
	case job.MergeConflicts:
		return Unmergeable
	case job.MergeFails:
		return Clashed
	}
	return MergeDelayed
}

func delayMerge(s *step) {
	attempt, c := s.run.Merge, s.consent()
	c.Retry = s.facts.Now.Add(landingRetry)
	what := c.Waits
	switch attempt.Status {
	case job.MergeEnqueued:
		c.Enqueued = true
	case job.MergePending, job.MergeMade:
		c.Retry = s.facts.Now.Add(job.Lateness)
		c.Tries++
	case job.MergeBaseFails:
		c.Retry = time.Time{}
	default:
		what = "GitHub, which says: " + s.facts.Secrets.Outgoing(job.OneLine(attempt.Detail), 500)
		c.Tries++
	}
	// A commit that came in between is the reason, and the end of the consent says so.
	if pull := s.facts.Issue.Pull; what != c.Waits && pull != nil && pull.Head == c.Commit {
		c.Waits, s.speaks, s.note = what, true, "The merge waits for "+what
	}
}

func sayWait(s *step) {
	for _, ask := range mergeAsks(s.facts) {
		s.useUp(ask.ID)
	}
	w := landingWait(s.facts)
	s.consent().Waits = w.what
	s.notice.Message = "The merge waits for " + s.facts.Secrets.Outgoing(cmp.Or(w.what, "nothing more"), 2000) + "."
	s.speaks, s.note = true, s.notice.Message
	if !w.needsPerson {
		s.notice = job.Notice{}
	}
}
