package hub

import (
	"slices"
	"strings"
)

func defineMerging(s *schema) {
	define(s, "Repository", fields[*repo]{
		"mergeCommitAllowed":  func(r *repo, _ *call) any { return allowsMethod(r.mergeMethods, "merge") },
		"squashMergeAllowed":  func(r *repo, _ *call) any { return allowsMethod(r.mergeMethods, "squash") },
		"rebaseMergeAllowed":  func(r *repo, _ *call) any { return allowsMethod(r.mergeMethods, "rebase") },
		"deleteBranchOnMerge": func(r *repo, _ *call) any { return r.deleteBranchOnMerge },
	})
	s.constant("Repository", false, "autoMergeAllowed")
	define(s, "PullRequest", fields[*issue]{
		"mergeStateStatus":    func(pr *issue, c *call) any { return either(c.mergeState(pr)) },
		"reviewDecision":      following(func(pr *issue) any { return orNull(reviewDecision(pr)) }),
		"mergedBy: Actor":     func(pr *issue, _ *call) any { return pr.pull.mergedBy },
		"isMergeQueueEnabled": func(pr *issue, _ *call) any { return pr.rules().Queue != "" },
		"isInMergeQueue":      following(func(pr *issue) any { return pr.queueEntry() != nil }),

		"mergeQueueEntry: MergeQueueEntry":   following(func(pr *issue) any { return pr.queueEntry() }),
		"viewerMergeHeadlineText(mergeType)": func(pr *issue, c *call) any { return mergeHeadline(pr, c.args.method("mergeType")) },
		"viewerMergeBodyText(mergeType)":     func(pr *issue, c *call) any { return either(mergeBody(pr, c.args.method("mergeType"))) },
		"latestOpinionatedReviews(writersOnly): PullRequestReviewConnection": func(pr *issue, c *call) any {
			return verdicts(pr, c.args.flag("writersOnly"))
		},
	})
	define(s, "MergeQueueEntry", fields[*queueEntry]{
		"id":                       func(e *queueEntry, _ *call) any { return e.id },
		"position":                 func(e *queueEntry, _ *call) any { return len(e.upToHere()) },
		"enqueuedAt":               func(e *queueEntry, _ *call) any { return e.at },
		"enqueuer: Actor":          func(e *queueEntry, _ *call) any { return e.by },
		"pullRequest: PullRequest": func(e *queueEntry, _ *call) any { return e.pr },
	})
	s.constant("MergeQueueEntry", "AWAITING_CHECKS", "state")
	define(s, "CheckRun StatusContext", fields[*check]{"isRequired(pullRequestId pullRequestNumber)": isRequired})
}

func (a args) method(name string) string { return strings.ToLower(a.textOr(name, "MERGE")) }

func isRequired(k *check, c *call) any {
	pr := find(k.commit.repo.pulls, func(pr *issue) bool {
		return pr.id == c.args.text("pullRequestId") || pr.number == c.args.number("pullRequestNumber")
	})
	if pr == nil {
		return unprocessable("A pull request ID or pull request number is required.")
	}
	return slices.Contains(pr.rules().Checks, k.name)
}

func defineMergeMutations(s *schema) {
	const merged, entry = "pullRequest: PullRequest, actor: Actor", "mergeQueueEntry: MergeQueueEntry"
	const how = "(pullRequestId mergeMethod expectedHeadOid commitHeadline commitBody authorEmail)"
	s.mutation("mergePullRequest"+how, merged, func(c *call, in input) (values, error) {
		err := c.merge(in.pull(), mergeRequest{
			method: in.method("mergeMethod"), expectedHead: in.text("expectedHeadOid"),
			headline: in.text("commitHeadline"), body: in.optionalText("commitBody"), bypass: true,
		})
		return values{"pullRequest": in.pull(), "actor": c.by}, err
	})
	// gh joins a merge queue this way. Auto-merge itself is not simulated.
	s.mutation("enablePullRequestAutoMerge"+how, merged, func(c *call, in input) (values, error) {
		pr := in.pull()
		if pr.rules().Queue == "" {
			return nil, unprocessable("Auto merge is not allowed for this repository")
		}
		return values{"pullRequest": pr, "actor": c.by}, c.enqueue(pr, in.text("expectedHeadOid"))
	})
	s.mutation("enqueuePullRequest(pullRequestId expectedHeadOid)", entry, func(c *call, in input) (values, error) {
		err := c.enqueue(in.pull(), in.text("expectedHeadOid"))
		return values{"mergeQueueEntry": in.pull().queueEntry()}, err
	})
	s.mutation("dequeuePullRequest(id)", entry, func(c *call, in input) (values, error) {
		pr := in.issue("id", "PullRequest")
		left := pr.queueEntry()
		return values{"mergeQueueEntry": left}, c.dequeue(pr)
	})
}
